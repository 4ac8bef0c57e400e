//! Ops that take a part of their input.

use super::{
    Dims, OpFault, Operand, Operation,
    operation::{no_parameters, parameters},
    rearrange::{Course, Rearrange, Viewer, infer_view},
};
use crate::{
    DType,
    kernels::runs::divide,
    shape::axes::{resolve_index, resolve_range},
};

parameters! {
    /// NumPy's square brackets. The inputs after the first list the start, the end and the step of
    /// each *entry*. Positions count from the end if negative, and those of a range are clamped.
    ///
    /// Bit `n` of each field is about entry `n`. The axes that no entry reaches are taken whole.
    #[derive(Default)]
    pub struct StridedSlice {
        /// The entry that stands for all the axes that the others leave, if there is one.
        pub ellipsis: u64,
        /// Of the others, those that add an axis of dim 1.
        pub new_axes: u64,
        /// Of the others, those that pick the position at their start and drop their axis.
        pub indices: u64,
        /// The ranges that start at the end which their step leads away from.
        pub open_starts: u64,
        /// The ranges that go on as far as they can.
        pub open_ends: u64,
    }
}

no_parameters! {
    /// A block of the first input. The second lists where it starts along each axis, and the third
    /// its dims, in which -1 stands for all the rest.
    pub struct Crop;
}

parameters! {
    /// One of the equal parts that the input is cut into.
    pub struct Split {
        /// The axis that is cut.
        pub axis: u32,
        /// The number of parts, which must divide its dim.
        pub parts: u32,
        /// Which of them is the result.
        pub index: u32,
    }
}

impl Rearrange for StridedSlice {
    fn describe(&self, inputs: &[Operand<'_>], viewer: &mut dyn Viewer) -> Result<(), OpFault> {
        let [x, starts, ends, steps] = inputs else { return Err(OpFault::Malformed) };
        let (starts, ends, steps) = (starts.ints()?, ends.ints()?, steps.ints()?);
        if ends.len() != starts.len() || steps.len() != starts.len() {
            return Err(OpFault::Shapes("as many begins as ends and strides"));
        }
        let has = |mask: u64, entry: usize| entry < 64 && mask >> entry & 1 == 1;
        let takes_axis = |&entry: &usize| !has(self.ellipsis | self.new_axes, entry);
        let too_many = OpFault::Shapes("no more entries than axes");
        let spare = x.dims.len().checked_sub((0..starts.len()).filter(takes_axis).count());
        let (mut spare, mut axes) = (spare.ok_or(too_many)?, x.dims.iter().copied().enumerate());
        for (entry, ((&start, &end), &step)) in starts.iter().zip(ends).zip(steps).enumerate() {
            if has(self.ellipsis, entry) {
                let mut whole = axes.by_ref().take(core::mem::take(&mut spare));
                whole.try_for_each(|(axis, dim)| viewer.axis(Course::along(axis, dim)))?;
                continue;
            } else if has(self.new_axes, entry) {
                viewer.axis(Course::still(1))?;
                continue;
            }
            let (axis, dim) = axes.next().ok_or(too_many)?;
            if has(self.indices, entry) {
                let outside = OpFault::Index { index: start, dim };
                viewer.start(axis, resolve_index(start, dim).ok_or(outside)?);
            } else if step == 0 {
                return Err(OpFault::Argument {
                    name: "a step",
                    value: 0,
                    expected: "other than 0",
                });
            } else {
                let start = (!has(self.open_starts, entry)).then_some(start);
                let end = (!has(self.open_ends, entry)).then_some(end);
                let (first, dim) = resolve_range(start, end, step, dim);
                viewer.start(axis, first);
                // A step that is never taken may be large enough to overflow.
                viewer.axis(Course { dim, axis, step: if dim > 1 { step } else { 1 } })?;
            }
        }
        axes.try_for_each(|(axis, dim)| viewer.axis(Course::along(axis, dim)))
    }
}

impl Operation for StridedSlice {
    const PLANNED_FROM: usize = 1;

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        infer_view(self, inputs, dims)
    }
}

impl Rearrange for Crop {
    fn describe(&self, inputs: &[Operand<'_>], viewer: &mut dyn Viewer) -> Result<(), OpFault> {
        const OUTSIDE: OpFault = OpFault::Shapes("a range within each axis");
        let [x, starts, sizes] = inputs else { return Err(OpFault::Malformed) };
        let (starts, sizes) = (starts.ints()?, sizes.ints()?);
        if starts.len() != x.dims.len() || sizes.len() != x.dims.len() {
            return Err(OUTSIDE);
        }
        for (axis, ((&dim, &start), &size)) in x.dims.iter().zip(starts).zip(sizes).enumerate() {
            if !(0..=dim).contains(&start) || !(-1..=dim - start).contains(&size) {
                return Err(OUTSIDE);
            }
            viewer.start(axis, start);
            viewer.axis(Course::along(axis, if size == -1 { dim - start } else { size }))?;
        }
        Ok(())
    }
}

impl Operation for Crop {
    const PLANNED_FROM: usize = 1;

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        infer_view(self, inputs, dims)
    }
}

impl Rearrange for Split {
    fn describe(&self, inputs: &[Operand<'_>], viewer: &mut dyn Viewer) -> Result<(), OpFault> {
        let [x] = inputs else { return Err(OpFault::Malformed) };
        let len = usize::try_from(x.dim(self.axis)?).map_err(|_| OpFault::TooLarge)?;
        let (size, rest) = divide(len, self.parts as usize);
        if rest != 0 || self.index >= self.parts {
            return Err(OpFault::Shapes("a dim that the number of parts divides"));
        }
        viewer.start(self.axis as usize, (size * self.index as usize) as i64);
        x.dims.iter().enumerate().try_for_each(|(axis, &dim)| {
            let is_cut = axis == self.axis as usize;
            viewer.axis(Course::along(axis, if is_cut { size as i64 } else { dim }))
        })
    }
}

impl Operation for Split {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        infer_view(self, inputs, dims)
    }
}
