//! The typed ops that cost a plan no step.

use super::{Job, Perform, list};
use crate::{
    NdArray,
    ir::{
        BatchToSpace, Broadcast, Course, Crop, DepthToSpace, Dims, ExpandDims, Flatten, OpFault,
        Rearrange, Repeat, Reshape, ShapeOf, SpaceToBatch, SpaceToDepth, Split, Squeeze,
        StridedSlice, Transpose, Viewer,
    },
    ops::{OpError, Program, Tensor},
};

/// A view of a tensor that has strides of its own.
struct StridedView<'a> {
    source: &'a [i64],
    shift: i64,
    dims: Dims,
    strides: Dims,
}

impl StridedView<'_> {
    fn distance(&self, axis: usize, cells: i64) -> i64 {
        self.source.get(axis).map_or(0, |stride| stride * cells)
    }
}

impl Viewer for StridedView<'_> {
    fn axis(&mut self, course: Course) -> Result<(), OpFault> {
        self.dims.axis(course)?;
        self.strides.axis(Course { dim: self.distance(course.axis, course.step), ..course })
    }

    fn start(&mut self, axis: usize, index: i64) {
        self.shift += self.distance(axis, index);
    }
}

fn view(op: &dyn Rearrange, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
    if job.dims.contains(&0) {
        return Ok(NdArray::zeros(job.dtype, job.dims)?.into());
    }
    let x = job.inputs[0];
    let (dims, strides) = Default::default();
    let mut view = StridedView { source: x.window().strides(), shift: 0, dims, strides };
    op.describe(job.operands, &mut view)?;
    let viewed = x.viewed(&|window| window.restrided(view.shift, &view.dims, &view.strides))?;
    if viewed.dims() == job.dims { Ok(viewed) } else { program.reshape(&viewed, job.dims) }
}

macro_rules! performed {
    ($($op:ty),* => |$self:ident, $program:ident, $job:ident| $body:expr) => {$(
        impl Perform for $op {
            fn perform(&$self, $program: &mut Program<'_>, $job: &Job<'_>) -> Result<Tensor, OpError> {
                $body
            }
        }
    )*};
}

performed!(Transpose, Broadcast, Repeat, StridedSlice, Crop, Split
    => |self, program, job| view(self, program, job));

performed!(DepthToSpace, SpaceToDepth, SpaceToBatch, BatchToSpace
    => |self, program, job| view(self, program, job));

performed!(Reshape, Flatten, Squeeze, ExpandDims
    => |self, program, job| program.reshape(job.inputs[0], job.dims));

performed!(ShapeOf => |self, _program, job| list(job.inputs[0].dims()));
