//! Other layouts over the same memory. Up to rank 4, none of these allocates.

use super::{
    Aliasable, Array, ArrayError, Backing, BriefDims, MAX_BYTES, Slice,
    layout::{Inherited, Layout, check_rank, check_size, count_elements},
    slice::resolve_index,
};
use crate::{
    Order,
    shape::axes::{self, AxisSet},
};

impl<S: Backing> Array<S> {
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
        let axis = axes::position(axis, self.rank())?;
        let shift = resolve_index(axis, index, self.dims()[axis])? * self.strides()[axis];
        let layout = self.layout().picked(self.rank() - 1, |new| new + usize::from(new >= axis));
        Ok(self.relaid(layout, shift))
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
        let layout = self.layout().transposed();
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
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn sliced(&self, skipped: usize, slices: &[Slice]) -> Result<(Self, i64), ArrayError> {
        let (old_dims, old_strides) = (self.dims(), self.strides());
        let added = slices.iter().filter(|slice| matches!(slice, Slice::NewAxis)).count();
        let given = skipped + slices.len() - added;
        if given > self.rank() {
            return Err(ArrayError::RankMismatch { given, rank: self.rank() });
        }
        let (mut rank, mut shift) = (self.rank() + added, 0);
        let on_axes = slices.iter().filter(|slice| !matches!(slice, Slice::NewAxis));
        for (axis, slice) in (skipped..).zip(on_axes) {
            match *slice {
                Slice::Index(index) => {
                    shift += resolve_index(axis, index, old_dims[axis])? * old_strides[axis];
                    rank -= 1;
                }
                Slice::Range { step: 0, .. } => return Err(ArrayError::ZeroStep { axis }),
                _ => {}
            }
        }
        check_rank(rank)?;

        let layout = Self::derive(
            rank,
            self.kind(),
            #[inline(always)]
            |dims, strides| {
                let (mut entry, mut axis) = (skipped.wrapping_neg(), 0);
                for (dim, stride) in dims.iter_mut().zip(strides) {
                    while let Some(Slice::Index(_)) = slices.get(entry) {
                        (entry, axis) = (entry + 1, axis + 1);
                    }
                    (*dim, *stride) = match slices.get(entry) {
                        Some(Slice::NewAxis) => (1, 0),
                        Some(&Slice::Range { start, end, step }) => {
                            let (first, count) =
                                axes::resolve_range(start, end, step, old_dims[axis]);
                            shift += first * old_strides[axis];
                            // A step that is never taken may be large enough to overflow.
                            (count, old_strides[axis] * if count > 1 { step } else { 1 })
                        }
                        _ => (old_dims[axis], old_strides[axis]),
                    };
                    axis += usize::from(!matches!(slices.get(entry), Some(Slice::NewAxis)));
                    entry = entry.wrapping_add(1);
                }
            },
        );
        Ok((layout, shift))
    }

    /// The layout of `rank` distinct axes, whose axis `new` is axis `old(new)` of this layout.
    #[inline(always)]
    fn picked(&self, rank: usize, old: impl Fn(usize) -> usize) -> Self {
        let (old_dims, old_strides) = (self.dims(), self.strides());
        Self::derive(
            rank,
            self.kind(),
            #[inline(always)]
            |dims, strides| {
                for (new, (dim, stride)) in dims.iter_mut().zip(strides).enumerate() {
                    (*dim, *stride) = (old_dims[old(new)], old_strides[old(new)]);
                }
            },
        )
    }

    #[inline(always)]
    fn reshaped(&self, new_dims: &[i64]) -> Result<Self, ArrayError> {
        if count_elements(new_dims)? as u64 != self.len() as u64 {
            let (from, to) = (BriefDims::new(self.dims()), BriefDims::new(new_dims));
            return Err(ArrayError::Reshape { from, to });
        }
        let kind = Inherited { dtype: self.dtype(), order: Order::RowMajor, hollow: false };
        if self.len() == 0 {
            return Self::dense_of(kind, new_dims);
        }
        if self.is_contiguous(Order::RowMajor) {
            return Ok(Self::packed(kind.dtype, kind.order, new_dims, self.len()));
        }
        self.restrided(new_dims, kind)
    }

    /// The layout that gives other dims to the same elements, when those are not contiguous.
    fn restrided(&self, new_dims: &[i64], kind: Inherited) -> Result<Self, ArrayError> {
        let mut outcome = Ok(());
        let layout = Self::derive(
            new_dims.len(),
            kind,
            #[inline(always)]
            |dims, strides| {
                // From the inside out, new axes use up runs of old axes that have a single step.
                let mut old = self.axes().rev().filter(|&(dim, _)| dim != 1);
                let (mut run, mut used, mut step) = (1, 1, 1_i64);
                for (axis, &dim) in new_dims[..dims.len()].iter().enumerate().rev() {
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
            },
        );
        outcome.map(|()| layout)
    }

    #[inline(always)]
    fn broadcast(&self, new_dims: &[i64]) -> Result<Self, ArrayError> {
        let kind = self.kind();
        let len = count_elements(new_dims)? * i64::from(!kind.hollow);
        // No element has more than eight bytes, so most sizes pass without a look at the dtype.
        if len as u64 > (MAX_BYTES / size_of::<u64>()) as u64 {
            check_size(kind.dtype, len)?;
        }
        self.check_broadcast(new_dims, len as usize)?;
        let (old_dims, old_strides) = (self.dims(), self.strides());
        let added = new_dims.len() - old_dims.len();
        Ok(Self::derive(
            new_dims.len(),
            kind,
            #[inline(always)]
            |dims, strides| {
                dims.copy_from_slice(new_dims);
                for (axis, (dim, stride)) in dims.iter().zip(strides).enumerate() {
                    let old = axis.wrapping_sub(added);
                    *stride = if old_dims.get(old) == Some(dim) { old_strides[old] } else { 0 };
                }
            },
        ))
    }
}
