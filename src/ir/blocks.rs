//! Ops that move blocks of cells between the spatial axes and the channels or the batch.

use super::{
    Dims, OpFault, Operand, Operation,
    operand::push,
    operation::{no_parameters, parameters},
    rearrange::{Course, Rearrange, Viewer},
};
use crate::DType;

parameters! {
    /// How the channels of one cell hold a block of cells.
    pub enum BlockLayout {
        /// As `[row, column, channel]`.
        CellByCell = 0,
        /// As `[channel, row, column]`.
        ChannelByChannel = 1,
    }
}

parameters! {
    /// `[batch, height, width, channels]`, with each cell spread over a square block of cells.
    pub struct DepthToSpace {
        /// The side of a block.
        pub size: u32,
        /// Where in the channels its cells come from.
        pub layout: BlockLayout,
    }
}

parameters! {
    /// `[batch, height, width, channels]`, with each square block gathered into the channels of one
    /// cell, [cell by cell](BlockLayout::CellByCell).
    pub struct SpaceToDepth {
        /// The side of a block.
        pub size: u32,
    }
}

no_parameters! {
    /// `[batch, spatial.., rest..]`, cut into blocks whose sides the second input lists. Each place
    /// in a block gives a batch of smaller images, and those batches are joined.
    pub struct SpaceToBatch;
}

no_parameters! {
    /// Undoes a [`SpaceToBatch`] with the same second input.
    pub struct BatchToSpace;
}

fn divided(dim: i64, side: i64) -> Result<i64, OpFault> {
    let quotient = dim.checked_div(side).filter(|&quotient| side > 0 && quotient * side == dim);
    quotient.ok_or(OpFault::Shapes("dims that a block with cells divides"))
}

fn multiplied(dim: i64, side: i64) -> Result<i64, OpFault> {
    dim.checked_mul(side).ok_or(OpFault::Shapes("dims below 2^63"))
}

fn images(inputs: &[Operand<'_>]) -> Result<(DType, [i64; 4]), OpFault> {
    let [x] = inputs else { return Err(OpFault::Malformed) };
    Ok((x.dtype, x.dims.try_into().map_err(|_| OpFault::Shapes("an input of rank 4"))?))
}

impl Operation for DepthToSpace {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let ((dtype, [batch, height, width, depth]), side) = (images(inputs)?, self.size.into());
        let channels = divided(divided(depth, side)?, side)?;
        push(dims, &[batch, multiplied(height, side)?, multiplied(width, side)?, channels])?;
        Ok(dtype)
    }
}

impl Rearrange for DepthToSpace {
    fn describe(&self, inputs: &[Operand<'_>], viewer: &mut dyn Viewer) -> Result<(), OpFault> {
        let ((_, [batch, height, width, depth]), side) = (images(inputs)?, self.size.into());
        let channels = divided(divided(depth, side)?, side)?;
        let (per_cell, per_channel) = match self.layout {
            BlockLayout::CellByCell => (channels, 1),
            BlockLayout::ChannelByChannel => (1, multiplied(side, side)?),
        };
        let courses = [
            Course::along(0, batch),
            Course::along(1, height),
            Course { dim: side, axis: 3, step: side * per_cell },
            Course::along(2, width),
            Course { dim: side, axis: 3, step: per_cell },
            Course { dim: channels, axis: 3, step: per_channel },
        ];
        courses.into_iter().try_for_each(|course| viewer.axis(course))
    }
}

impl Operation for SpaceToDepth {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let ((dtype, [batch, height, width, channels]), side) = (images(inputs)?, self.size.into());
        let depth = multiplied(multiplied(channels, side)?, side)?;
        push(dims, &[batch, divided(height, side)?, divided(width, side)?, depth]).map(|()| dtype)
    }
}

impl Rearrange for SpaceToDepth {
    fn describe(&self, inputs: &[Operand<'_>], viewer: &mut dyn Viewer) -> Result<(), OpFault> {
        let ((_, [batch, height, width, channels]), side) = (images(inputs)?, self.size.into());
        let courses = [
            Course::along(0, batch),
            Course { dim: divided(height, side)?, axis: 1, step: side },
            Course { dim: divided(width, side)?, axis: 2, step: side },
            Course::along(1, side),
            Course::along(2, side),
            Course::along(3, channels),
        ];
        courses.into_iter().try_for_each(|course| viewer.axis(course))
    }
}

/// The operands of the ops that move blocks to or from the batch.
struct Blocked<'a> {
    dtype: DType,
    batch: i64,
    spatial: &'a [i64],
    rest: &'a [i64],
    sides: &'a [i64],
    /// The number of cells in a block.
    cells: i64,
}

impl<'a> Blocked<'a> {
    fn of(inputs: &[Operand<'a>]) -> Result<Self, OpFault> {
        const MISFIT: OpFault = OpFault::Shapes("a batch, and an axis for each side of a block");
        let [x, sides] = inputs else { return Err(OpFault::Malformed) };
        let (sides, (&batch, others)) = (sides.ints()?, x.dims.split_first().ok_or(MISFIT)?);
        let (spatial, rest) = others.split_at_checked(sides.len()).ok_or(MISFIT)?;
        let cells = sides.iter().try_fold(1, |cells, &value| match value {
            1.. => multiplied(cells, value),
            _ => {
                Err(OpFault::Argument { name: "a side of a block", value, expected: "at least 1" })
            }
        })?;
        Ok(Self { dtype: x.dtype, batch, spatial, rest, sides, cells })
    }

    /// The place, the dim and the block's side for each spatial axis.
    fn axes(&self) -> impl Iterator<Item = (usize, i64, i64)> {
        let pairs = (1..).zip(self.spatial.iter().zip(self.sides));
        pairs.map(|(axis, (&dim, &side))| (axis, dim, side))
    }

    fn describe_rest(&self, viewer: &mut dyn Viewer) -> Result<(), OpFault> {
        let mut rest = (1 + self.spatial.len()..).zip(self.rest);
        rest.try_for_each(|(axis, &dim)| viewer.axis(Course::along(axis, dim)))
    }
}

impl Operation for SpaceToBatch {
    const PLANNED_FROM: usize = 1;

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let x = Blocked::of(inputs)?;
        push(dims, &[multiplied(x.batch, x.cells)?])?;
        x.axes().try_for_each(|(_, dim, side)| push(dims, &[divided(dim, side)?]))?;
        push(dims, x.rest).map(|()| x.dtype)
    }
}

impl Rearrange for SpaceToBatch {
    fn describe(&self, inputs: &[Operand<'_>], viewer: &mut dyn Viewer) -> Result<(), OpFault> {
        let x = Blocked::of(inputs)?;
        x.axes().try_for_each(|(axis, _, side)| viewer.axis(Course::along(axis, side)))?;
        viewer.axis(Course::along(0, x.batch))?;
        for (axis, dim, side) in x.axes() {
            viewer.axis(Course { dim: divided(dim, side)?, axis, step: side })?;
        }
        x.describe_rest(viewer)
    }
}

impl Operation for BatchToSpace {
    const PLANNED_FROM: usize = 1;

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let x = Blocked::of(inputs)?;
        push(dims, &[divided(x.batch, x.cells)?])?;
        x.axes().try_for_each(|(_, dim, side)| push(dims, &[multiplied(dim, side)?]))?;
        push(dims, x.rest).map(|()| x.dtype)
    }
}

impl Rearrange for BatchToSpace {
    fn describe(&self, inputs: &[Operand<'_>], viewer: &mut dyn Viewer) -> Result<(), OpFault> {
        let x = Blocked::of(inputs)?;
        viewer.axis(Course::along(0, divided(x.batch, x.cells)?))?;
        let mut step = x.batch;
        for (axis, dim, side) in x.axes() {
            step = divided(step, side)?;
            viewer.axis(Course::along(axis, dim))?;
            viewer.axis(Course { dim: side, axis: 0, step })?;
        }
        x.describe_rest(viewer)
    }
}
