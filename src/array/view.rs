//! Other layouts over the same memory. Up to rank 4, none of these allocates.

use super::{
    Aliasable, Array, ArrayError, Slice, Storage,
    layout::{Kind, Layout, check_rank, check_size, count_elements},
    slice::{resolve_index, resolve_range},
};
use crate::{
    Order,
    shape::axes::{self, AxisSet},
};

impl<S: Storage> Array<S> {
    /// Takes part of each axis, as NumPy's basic indexing does. Axes left over are kept whole.
    ///
    /// ```
    /// use shapetrie::array::{NdArray, Slice};
    ///
    /// let grid = NdArray::from_fn(&[3, 4], |place| place as i32)?;
    /// let picked = grid.view().slice(&[Slice::from(-1), Slice::ALL.step_by(-2)])?;
    /// assert_eq!(picked.to_vec::<i32>()?, [11, 9]);
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// If there are more slices than axes, an index is out of range, a step is 0, or new axes
    /// take the rank above 32.
    #[inline]
    pub fn slice(self, slices: &[Slice]) -> Result<Self, ArrayError> {
        let (layout, shift) = self.layout().sliced(0, slices)?;
        Ok(self.relaid(layout, shift))
    }

    /// Takes part of one axis.
    ///
    /// # Errors
    /// If the axis is out of range, or as [`slice`](Self::slice).
    #[inline]
    pub fn slice_axis(self, axis: i64, slice: impl Into<Slice>) -> Result<Self, ArrayError> {
        let axis = axes::position(axis, self.rank())?;
        let (layout, shift) = self.layout().sliced(axis, &[slice.into()])?;
        Ok(self.relaid(layout, shift))
    }

    /// Fixes the index along one axis, which is dropped.
    ///
    /// # Errors
    /// If the axis or the index is out of range.
    #[inline]
    pub fn index_axis(self, axis: i64, index: i64) -> Result<Self, ArrayError> {
        self.slice_axis(axis, index)
    }

    /// Reorders the axes: the new axis `i` is the old `axes[i]`.
    ///
    /// # Errors
    /// Unless every axis is listed once.
    #[inline]
    pub fn permute(self, axes: &[i64]) -> Result<Self, ArrayError> {
        let rank = self.rank();
        if axes.len() != rank {
            return Err(ArrayError::RankMismatch { given: axes.len(), rank });
        }
        AxisSet::distinct(axes, rank)?;
        let old = |new: usize| (axes[new] + if axes[new] < 0 { rank as i64 } else { 0 }) as usize;
        let layout = self.layout().picked(rank, old);
        Ok(self.relaid(layout, 0))
    }

    /// Reverses the sequence of the axes.
    #[inline]
    #[must_use]
    pub fn transpose(self) -> Self {
        let rank = self.rank();
        let layout = self.layout().picked(rank, |new| rank - 1 - new);
        self.relaid(layout, 0)
    }

    /// The same elements, in the same row-major sequence, under other dims.
    ///
    /// ```
    /// # use shapetrie::{ArrayError, DType, NdArray, Order};
    /// let columns = NdArray::zeros(DType::F32, &[4, 6])?.transpose();
    /// assert_eq!(columns.view().reshape(&[2, 3, 4])?.strides(), [3, 1, 6]);
    /// assert_eq!(columns.view().reshape(&[24]), Err(ArrayError::NeedsCopy { axis: 0 }));
    /// assert!(columns.to_contiguous(Order::RowMajor)?.reshape(&[24]).is_ok());
    /// # Ok::<(), ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// If the dims are invalid or hold another number of elements, or no strides would do.
    #[inline]
    pub fn reshape(self, dims: &[i64]) -> Result<Self, ArrayError> {
        let layout = self.layout().reshaped(dims)?;
        Ok(self.relaid(layout, 0))
    }
}

impl<S: Aliasable> Array<S> {
    /// Repeats the array along new leading axes and along axes of dim 1, as NumPy does.
    ///
    /// # Errors
    /// If the dims are invalid, too large, or not ones that the array's can be stretched to.
    #[inline]
    pub fn broadcast(self, dims: &[i64]) -> Result<Self, ArrayError> {
        let layout = self.layout().broadcast(dims)?;
        Ok(self.relaid(layout, 0))
    }
}

impl Layout {
    /// The layout after applying `slices` from axis `skipped` on, and how far its start moves.
    #[inline]
    fn sliced(&self, skipped: usize, slices: &[Slice]) -> Result<(Self, i64), ArrayError> {
        let added = slices.iter().filter(|slice| matches!(slice, Slice::NewAxis)).count();
        let dropped = slices.iter().filter(|slice| matches!(slice, Slice::Index(_))).count();
        let given = skipped + slices.len() - added;
        if given > self.rank() {
            return Err(ArrayError::RankMismatch { given, rank: self.rank() });
        }
        let rank = self.rank() + added - dropped;
        check_rank(rank)?;

        let (old_dims, old_strides) = (self.dims(), self.strides());
        let (mut shift, mut outcome) = (0, Ok(()));
        let layout = Self::derive(rank, self.kind(), |dims, strides| {
            let (mut axis, mut new) = (0, 0);
            for entry in 0..self.rank() + added {
                let slice = slices.get(entry.wrapping_sub(skipped));
                if let Some(Slice::NewAxis) = slice {
                    dims[new] = 1;
                    new += 1;
                    continue;
                }
                let (mut dim, mut stride) = (old_dims[axis], old_strides[axis]);
                axis += 1;
                match slice {
                    Some(&Slice::Index(index)) => {
                        match resolve_index(axis - 1, index, dim) {
                            Ok(position) => shift += position * stride,
                            Err(error) => return outcome = Err(error),
                        }
                        continue;
                    }
                    Some(Slice::Range { step: 0, .. }) => {
                        return outcome = Err(ArrayError::ZeroStep { axis: axis - 1 });
                    }
                    Some(&Slice::Range { start, end, step }) => {
                        let (first, count) = resolve_range(start, end, step, dim);
                        shift += first * stride;
                        // A step that is never taken may be large enough to overflow.
                        (dim, stride) = (count, if count > 1 { stride * step } else { stride });
                    }
                    _ => {}
                }
                (dims[new], strides[new]) = (dim, stride);
                new += 1;
            }
        });
        outcome.map(|()| (layout, shift))
    }

    /// The layout of `rank` distinct axes, of which the `new`th is this one's `old(new)`.
    #[inline(always)]
    fn picked(&self, rank: usize, old: impl Fn(usize) -> usize) -> Self {
        let (old_dims, old_strides) = (self.dims(), self.strides());
        Self::derive(rank, self.kind(), |dims, strides| {
            for (new, (dim, stride)) in dims.iter_mut().zip(strides).enumerate() {
                (*dim, *stride) = (old_dims[old(new)], old_strides[old(new)]);
            }
        })
    }

    #[inline]
    fn reshaped(&self, new_dims: &[i64]) -> Result<Self, ArrayError> {
        let (expected, found) = (count_elements(new_dims)? as u64, self.len() as u64);
        if expected != found {
            return Err(ArrayError::ElementCount { expected, found });
        }
        let kind = Kind { dtype: self.dtype(), order: Order::RowMajor, hollow: false };
        if found == 0 {
            return Self::dense_of(kind, new_dims);
        }
        let mut outcome = Ok(());
        let layout = Self::derive(new_dims.len(), kind, |dims, strides| {
            // From the inside out, new axes use up runs of old axes that have a single step.
            let mut old = self.axes().rev().filter(|&(dim, _)| dim != 1);
            let (mut run, mut used, mut step) = (1, 1, 1_i64);
            for (axis, &dim) in new_dims.iter().enumerate().rev() {
                while used * dim > run {
                    match old.next() {
                        Some((more, stride)) if used == run => {
                            (run, used, step) = (more, 1, stride)
                        }
                        Some((more, stride)) if step.checked_mul(run) == Some(stride) => {
                            run *= more
                        }
                        _ => return outcome = Err(ArrayError::NeedsCopy { axis }),
                    }
                }
                (dims[axis], strides[axis]) = (dim, step.saturating_mul(used));
                used *= dim;
            }
        });
        outcome.map(|()| layout)
    }

    #[inline]
    fn broadcast(&self, new_dims: &[i64]) -> Result<Self, ArrayError> {
        let kind = self.kind();
        let len = count_elements(new_dims)? * i64::from(!kind.hollow);
        check_size(kind.dtype, len)?;
        self.check_broadcast(new_dims, len as usize)?;
        Ok(Self::derive(new_dims.len(), kind, |dims, strides| {
            let mut old = self.axes().rev();
            for (axis, &to) in new_dims.iter().enumerate().rev() {
                let kept = old.next().filter(|&(dim, _)| dim == to);
                (dims[axis], strides[axis]) = kept.unwrap_or((to, 0));
            }
        }))
    }
}
