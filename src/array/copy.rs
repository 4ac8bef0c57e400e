//! Copying and converting elements.

use core::ops::Range;

use super::{
    Array, ArrayError, Backing, BackingMut, Element, NdArray, SPECIALISED, View,
    engine::{self, Cost, Sink, Source, Written},
    layout::Layout,
};
use crate::{DType, Order, match_dtype};

impl<S: Backing> Array<S> {
    /// A contiguous copy in a buffer of its own.
    ///
    /// # Errors
    /// [`ArrayError::OutOfMemory`] if that cannot be had.
    pub fn to_contiguous(&self, order: Order) -> Result<NdArray, ArrayError> {
        converted(self.source(), self.dtype(), order)
    }

    /// A copy with each element [converted](Element::cast). It is row-major, unless this array is
    /// contiguous in column-major order only.
    ///
    /// ```
    /// # use shapetrie::{DType, NdArray};
    /// let levels = NdArray::from_slice(&[3], &[-1.5_f32, 2.9, 1e9])?;
    /// assert_eq!(levels.cast(DType::I8)?.as_slice::<i8>()?, [-1, 2, 127]);
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// If `dtype` is a string, or the copy is too large to allocate.
    pub fn cast(&self, dtype: DType) -> Result<NdArray, ArrayError> {
        converted(self.source(), dtype, self.layout().nearest_order())
    }
}

impl<S: BackingMut> Array<S> {
    /// Overwrites every element from `source`, which is broadcast and [converted](Element::cast).
    ///
    /// To assign from an [`NdArray`]'s own elements, pass a clone: they are read as they were.
    ///
    /// ```
    /// let mut square = shapetrie::NdArray::from_slice(&[2, 2], &[1, 2, 3, 4])?;
    /// square.assign(&square.clone().transpose())?;
    /// assert_eq!(square.as_slice::<i32>()?, [1, 3, 2, 4]);
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// If `source` cannot be broadcast to this array's dims, or as [`view_mut`](Self::view_mut).
    #[inline]
    pub fn assign(&mut self, source: &Array<impl Backing>) -> Result<(), ArrayError> {
        convert(self.target()?.into(), source.source()).map(drop)
    }

    /// Sets every element to `value`, [converted](Element::cast) to the array's dtype.
    ///
    /// # Errors
    /// As [`view_mut`](Self::view_mut).
    pub fn fill<T: Element>(&mut self, value: T) -> Result<(), ArrayError> {
        self.assign(&View::from_slice(&[], &[value])?)
    }

    /// Copies the elements `from` of `source` to this array, starting at `to`: libnd4j's
    /// `copyBuffer`. Both arrays must be contiguous, and positions follow their memory order.
    /// Elements are [converted](Element::cast) if the dtypes differ.
    ///
    /// ```
    /// # use shapetrie::{DType, NdArray};
    /// let mut line = NdArray::zeros(DType::I32, &[5])?;
    /// line.copy_buffer(&NdArray::from_slice(&[4], &[1, 2, 3, 4])?, 1..4, 0)?;
    /// line.copy_buffer_within(0..3, 2)?;
    /// assert_eq!(line.as_slice::<i32>()?, [2, 3, 2, 3, 4]);
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// If either array is not contiguous or too short, or as [`view_mut`](Self::view_mut).
    pub fn copy_buffer(
        &mut self,
        source: &Array<impl Backing>,
        from: Range<usize>,
        to: usize,
    ) -> Result<(), ArrayError> {
        let source = source.view().memory_range(from)?;
        let to = to..to.saturating_add(source.len());
        // This is checked first, because writing replaces a shared array by a copy, which is always
        // contiguous.
        self.check_memory_range(&to)?;
        self.view_mut()?.memory_range(to)?.assign(&source)
    }

    /// As [`copy_buffer`](Self::copy_buffer) within one array. The ranges may overlap.
    ///
    /// # Errors
    /// As [`copy_buffer`](Self::copy_buffer).
    pub fn copy_buffer_within(&mut self, from: Range<usize>, to: usize) -> Result<(), ArrayError> {
        self.check_memory_range(&from)?;
        self.check_memory_range(&(to..to.saturating_add(from.len())))?;
        let dtype = self.dtype();
        let target = self.target()?;
        match_dtype!(dtype, T => target.into_run::<T>()?.copy_within(from, to), _ => {});
        Ok(())
    }
}

impl<S: Backing> Array<S> {
    fn check_memory_range(&self, range: &Range<usize>) -> Result<(), ArrayError> {
        self.run(self.layout().nearest_order())?;
        if range.start > range.end || range.end > self.len() {
            return Err(ArrayError::out_of_bounds(range.start, range.len(), self.len()));
        }
        Ok(())
    }

    /// Some elements of a contiguous array, in memory order, as a vector.
    fn memory_range(self, range: Range<usize>) -> Result<Self, ArrayError> {
        self.check_memory_range(&range)?;
        let vector = Layout::dense(self.dtype(), Order::RowMajor, &[range.len() as i64])?;
        Ok(self.relaid(vector, range.start as i64))
    }
}

fn converted(source: Source<'_>, dtype: DType, order: Order) -> Result<NdArray, ArrayError> {
    NdArray::written_by(source.layout().to_dense(dtype, order)?, |target| convert(target, source))
}

pub(crate) fn convert(target: Sink<'_>, source: Source<'_>) -> Result<Written, ArrayError> {
    let (from, to) = (source.layout().dtype(), target.layout().dtype());
    if from == to {
        return engine::copy(target, source);
    } else if !SPECIALISED {
        return engine::convert(target, source);
    }
    match_dtype!(from, A => match_dtype!(to, B => {
        engine::map(target, source, Cost::Light, A::cast::<B>)
    }, _ => Err(ArrayError::Strings { dtype: to })), _ => Err(ArrayError::Strings { dtype: from }))
}
