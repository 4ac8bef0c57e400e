//! Running a caller's function over arrays, vectorised and on several threads.

use super::{
    Array, ArrayError, Backing, BackingMut, Element, NdArray,
    engine::{self, Cost},
    layout::{Inherited, Layout},
};
use crate::{DType, Order, shape::MAX_RANK};

impl<S: Backing> Array<S> {
    /// A new array of what `f` makes of each element. The calls come in no fixed sequence.
    ///
    /// ```
    /// let scores = shapetrie::NdArray::from_slice(&[3], &[0.2_f32, 0.7, 0.9])?;
    /// let passed = scores.map(|score: f32| score > 0.5)?;
    /// assert_eq!(passed.as_slice::<bool>()?, [false, true, true]);
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// If `A` is not the array's type, or the result is too large to allocate.
    pub fn map<A: Element, T: Element>(
        &self,
        f: impl Fn(A) -> T + Sync,
    ) -> Result<NdArray, ArrayError> {
        let layout = self.layout().to_dense(T::DTYPE, self.layout().nearest_order())?;
        NdArray::written_by(layout, |target| engine::map(target, self.source(), Cost::Full, f))
    }

    /// A new array of what `f` makes of each pair of elements, with both arrays broadcast.
    ///
    /// # Errors
    /// As [`map`](Self::map), or if the dims cannot be broadcast together.
    pub fn zip_map<A: Element, B: Element, T: Element>(
        &self,
        other: &Array<impl Backing>,
        f: impl Fn(A, B) -> T + Sync,
    ) -> Result<NdArray, ArrayError> {
        NdArray::written_by(self.layout().joined(other.layout(), T::DTYPE)?, |target| {
            engine::zip(target, [self.source(), other.source()], Cost::Full, f)
        })
    }
}

impl<S: BackingMut> Array<S> {
    /// Replaces each element with what `f` makes of it and of the broadcast `other`'s.
    ///
    /// # Errors
    /// If a type is not its array's, or as [`assign`](Self::assign).
    pub fn zip_assign<T: Element, A: Element>(
        &mut self,
        other: &Array<impl Backing>,
        f: impl Fn(T, A) -> T + Sync,
    ) -> Result<(), ArrayError> {
        engine::update(self.target()?, other.source(), Cost::Full, f)
    }

    /// Hands every element to `fill` once, in runs that are consecutive in row-major sequence,
    /// each with the place of its first element in that sequence. A run holds the current values.
    ///
    /// How the runs are cut depends on the strides and the threads. If each value depends only on
    /// its place, the result depends on neither.
    ///
    /// ```
    /// # use shapetrie::{DType, NdArray};
    /// let mut counted = NdArray::zeros(DType::U64, &[3, 2])?.transpose();
    /// counted.fill_indexed(|first, run: &mut [u64]| {
    ///     (first..).zip(run).for_each(|(place, element)| *element = place);
    /// })?;
    /// assert_eq!(counted.to_vec::<u64>()?, [0, 1, 2, 3, 4, 5]);
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// If `T` is not the array's type, or as [`view_mut`](Self::view_mut).
    pub fn fill_indexed<T: Element>(
        &mut self,
        fill: impl Fn(u64, &mut [T]) + Sync,
    ) -> Result<(), ArrayError> {
        engine::fill_indexed(self.target()?, fill)
    }
}

impl Layout {
    /// The dense layout that both are broadcast to.
    pub(super) fn joined(&self, other: &Self, dtype: DType) -> Result<Self, ArrayError> {
        if self.runs_with(other) && self.len() != 0 {
            return self.to_dense(dtype, self.nearest_order());
        }
        let (long, short) = if self.rank() >= other.rank() { (self, other) } else { (other, self) };
        let mut dims: heapless::Vec<i64, MAX_RANK> = long.dims().iter().copied().collect();
        for (dim, &other) in dims.iter_mut().rev().zip(short.dims().iter().rev()) {
            *dim = if *dim == 1 { other } else { *dim };
        }
        short
            .check_broadcast(&dims, 0)
            .map_err(|_| ArrayError::broadcast(short.dims(), long.dims()))?;
        let hollow = self.kind().hollow || other.kind().hollow;
        Self::dense_of(Inherited { dtype, order: Order::RowMajor, hollow }, &dims)
    }
}
