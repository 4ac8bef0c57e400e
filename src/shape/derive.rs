//! Shapes derived from other shapes.
//!
//! All but the cast keep only the dtype of the options word, and keep an empty shape empty.

use core::iter;

use super::{
    DType, Flags, MAX_RANK, Order, Shape, ShapeBuf, ShapeError,
    axes::{self, AxisSet},
    inline::Tail,
    try_gather,
};

/// The dim and stride of an axis that was added for broadcasting.
const BROADCAST_AXIS: (i64, i64) = (1, 0);

impl Shape {
    /// The same layout and flags with another dtype.
    pub fn cast(&self, dtype: DType) -> ShapeBuf {
        self.to_buf().with_dtype(dtype)
    }

    /// The shape of a fresh array with the same dims: dense strides, and no flag but
    /// [`Flags::EMPTY`].
    pub fn to_dense(&self, dtype: DType, order: Order) -> ShapeBuf {
        ShapeBuf::dense_unchecked(dtype, order, self.dims()).with_flags(self.emptiness())
    }

    /// Raises the shape to `rank` with unit axes of stride 0, ready to be broadcast.
    ///
    /// With no `axes`, the new axes go in front, as in NumPy, and every unit axis gets stride 0.
    /// Otherwise `axes` lists, ascending, where the shape's own axes go; unit axes may be left
    /// out of the list.
    ///
    /// ```
    /// # use shapetrie::{DType, ShapeBuf};
    /// let bias = ShapeBuf::vector(DType::F32, 3)?;
    /// assert_eq!(bias.broadcast_to_rank(3, &[])?.dims(), [1, 1, 3]);
    /// assert_eq!(bias.broadcast_to_rank(3, &[1])?.strides(), [0, 1, 0]);
    /// # Ok::<(), shapetrie::ShapeError>(())
    /// ```
    ///
    /// # Errors
    /// If `rank` is above 32, `axes` is not an ascending list of axes of that rank, or the
    /// shape's own axes do not fit the places given.
    pub fn broadcast_to_rank(&self, rank: usize, axes: &[i64]) -> Result<ShapeBuf, ShapeError> {
        if rank > MAX_RANK {
            return Err(ShapeError::RankTooLarge { rank, max: MAX_RANK });
        }
        let mismatch = |places| ShapeError::BroadcastMismatch { rank: self.rank(), places };
        if axes.is_empty() {
            let added = rank.checked_sub(self.rank()).ok_or(mismatch(rank))?;
            let own = self.axes().map(|axis| if axis.0 == 1 { BROADCAST_AXIS } else { axis });
            return Ok(self.with_axes(iter::repeat_n(BROADCAST_AXIS, added).chain(own)));
        }

        let listed = AxisSet::ascending(axes, rank)?;
        let mut own = self.axes().peekable();
        let placed = (0..rank).map(|axis| {
            if listed.contains(axis) {
                return own.next().ok_or(mismatch(listed.len()));
            }
            own.next_if(|&(dim, _)| dim == 1 && listed.len() != self.rank());
            Ok(BROADCAST_AXIS)
        });
        let placed = try_gather(placed)?;
        if own.any(|(dim, _)| dim != 1) {
            return Err(mismatch(listed.len()));
        }
        Ok(self.with_axes(placed.iter().copied()))
    }

    /// Removes the unit axes that a reduction left behind.
    ///
    /// As in libnd4j, listing nothing but the shape's only non-unit axis keeps that axis and
    /// removes the others.
    ///
    /// ```
    /// # use shapetrie::{DType, ShapeBuf};
    /// let reduced = ShapeBuf::new(DType::F32, &[4, 1, 5])?;
    /// assert_eq!(reduced.remove_unit_axes(&[1])?.dims(), [4, 5]);
    /// # Ok::<(), shapetrie::ShapeError>(())
    /// ```
    ///
    /// # Errors
    /// If an axis is out of range, repeated or not of dim 1.
    pub fn remove_unit_axes(&self, axes: &[i64]) -> Result<ShapeBuf, ShapeError> {
        let listed = AxisSet::distinct(axes, self.rank())?;
        let numbered = self.axes().enumerate();
        let non_units = numbered.clone().filter(|&(_, (dim, _))| dim != 1);
        match non_units.clone().find(|&(axis, _)| listed.contains(axis)) {
            Some((_, only)) if listed.len() == 1 && non_units.count() == 1 => {
                Ok(self.with_axes(iter::once(only)))
            }
            Some((axis, (dim, _))) => Err(ShapeError::NotUnitAxis { axis, dim }),
            None if listed.len() == self.rank() => Ok(self.with_axes(iter::empty()).normalized()),
            None => {
                let kept = numbered.filter(|&(axis, _)| !listed.contains(axis));
                Ok(self.with_axes(kept.map(|(_, axis)| axis)))
            }
        }
    }

    /// The shape made of the listed axes, in the listed sequence. Listing all of them permutes.
    ///
    /// # Errors
    /// If an axis is out of range or repeated.
    pub fn sub_array(&self, axes: &[i64]) -> Result<ShapeBuf, ShapeError> {
        AxisSet::distinct(axes, self.rank())?;
        let chosen = axes
            .iter()
            .filter_map(|&axis| self.axes().nth(axes::position(axis, self.rank()).ok()?));
        Ok(self.with_axes(chosen).normalized())
    }

    /// A shape over some of this one's axes and any added unit axes. It keeps the dtype, ews, order
    /// and emptiness.
    pub(super) fn with_axes(&self, axes: impl Iterator<Item = (i64, i64)> + Clone) -> ShapeBuf {
        let options = self.dtype().option_bits() | self.emptiness().bits();
        ShapeBuf::assemble(axes, Tail { options, ews: self.ews(), order: self.order() })
    }

    fn emptiness(&self) -> Flags {
        if self.is_empty() { Flags::EMPTY } else { Flags::NONE }
    }
}
