//! Ops whose result is a strided view of their input. A host keeps the view, and a board copies it.

use bytemuck::Pod;

use super::{
    Dims, Frame, OpFault, Operand, Operation,
    elementwise::whole,
    operand::{count, elements_mut, push},
    operation::{no_parameters, parameters},
};
use crate::{
    DType, ShapeError,
    kernels::{
        runs::{copy, copy_strided, part, rows_mut},
        walk::Walk,
    },
    shape::MAX_RANK,
};

/// One axis of a view: its dim, the axis of the input that it runs along, and its step there. With
/// a step of 0 that axis does not matter.
#[derive(Clone, Copy)]
pub(crate) struct Course {
    pub dim: i64,
    pub axis: usize,
    pub step: i64,
}

impl Course {
    pub(super) const fn along(axis: usize, dim: i64) -> Self {
        Self { dim, axis, step: 1 }
    }

    pub(super) const fn still(dim: i64) -> Self {
        Self { dim, axis: 0, step: 0 }
    }
}

/// Takes the description of a view.
pub(crate) trait Viewer {
    /// The next axis of the view.
    fn axis(&mut self, course: Course) -> Result<(), OpFault>;

    /// The view starts at this index of an axis of the input, and not at 0.
    fn start(&mut self, _axis: usize, _index: i64) {}
}

/// An op that picks elements of its first input at regular steps.
pub(crate) trait Rearrange {
    /// Checks the inputs, and describes the view whose elements are the result's.
    fn describe(&self, inputs: &[Operand<'_>], viewer: &mut dyn Viewer) -> Result<(), OpFault>;
}

impl Viewer for Dims {
    fn axis(&mut self, course: Course) -> Result<(), OpFault> {
        push(self, &[course.dim])
    }
}

/// The shape rule of an op whose result has the axes of its view.
pub(super) fn infer_view(
    op: &dyn Rearrange,
    inputs: &[Operand<'_>],
    dims: &mut Dims,
) -> Result<DType, OpFault> {
    op.describe(inputs, dims)?;
    inputs.first().map(|x| x.dtype).ok_or(OpFault::Malformed)
}

/// A view of a dense input.
struct DenseView<'a> {
    dims: &'a [i64],
    start: usize,
    walk: Walk<1>,
}

impl DenseView<'_> {
    fn distance(&self, axis: usize, cells: i64) -> usize {
        count(self.dims.get(axis + 1..).unwrap_or_default()).wrapping_mul(cells as usize)
    }

    fn copy<T: Pod>(&self, x: &Operand<'_>, y: &mut [u8]) -> Result<(), OpFault> {
        let (x, inner) = (x.elements::<T>()?, self.walk.inner);
        for (line, run) in rows_mut(elements_mut(y)?, inner.len).enumerate() {
            let [at] = self.walk.line([self.start], line);
            if inner.steps == [1] {
                copy(run, part(x, at, inner.len));
            } else if !copy_strided(run, x, (at, inner.steps[0])) {
                return Err(OpFault::Malformed);
            }
        }
        Ok(())
    }
}

impl Viewer for DenseView<'_> {
    fn axis(&mut self, Course { dim, axis, step }: Course) -> Result<(), OpFault> {
        self.walk.nest(dim as usize, [self.distance(axis, step)]);
        Ok(())
    }

    fn start(&mut self, axis: usize, index: i64) {
        self.start = self.start.wrapping_add(self.distance(axis, index));
    }
}

/// The kernel of all these ops.
pub(super) fn rearrange(op: &dyn Rearrange, frame: Frame<'_, '_>) -> Result<(), OpFault> {
    let inputs @ [x, ..] = frame.inputs else { return Err(OpFault::Malformed) };
    let mut view = DenseView { dims: x.dims, start: 0, walk: Walk::new() };
    op.describe(inputs, &mut view)?;
    view.walk = whole(view.walk)?;
    let y = frame.output()?;
    match x.dtype.size() {
        1 => view.copy::<u8>(x, y),
        2 => view.copy::<u16>(x, y),
        4 => view.copy::<u32>(x, y),
        _ => view.copy::<u64>(x, y),
    }
}

parameters! {
    /// The input with its axes in another order.
    pub struct Transpose {
        /// For each axis of the result, the input's. Those beyond the rank are not used.
        pub order: [u8; MAX_RANK],
    }
}

no_parameters! {
    /// The first input, stretched under NumPy's rules to the dims that the second lists.
    pub struct Broadcast;
}

parameters! {
    /// The first input, repeated along each axis as often as the second lists.
    pub enum Repeat {
        /// As a whole, one copy after another.
        Whole = 0,
        /// Element by element, each beside its copies.
        Elements = 1,
    }
}

impl Transpose {
    /// The op that takes the input's axes in this order.
    pub fn new(order: impl IntoIterator<Item = usize>) -> Self {
        let mut all = [0; MAX_RANK];
        all.iter_mut().zip(order).for_each(|(to, axis)| *to = axis.min(u8::MAX.into()) as u8);
        Self { order: all }
    }
}

impl Rearrange for Transpose {
    fn describe(&self, inputs: &[Operand<'_>], viewer: &mut dyn Viewer) -> Result<(), OpFault> {
        let [x] = inputs else { return Err(OpFault::Malformed) };
        let mut taken = 0_u32;
        for &axis in self.order.iter().take(x.dims.len()) {
            let (dim, bit) = (x.dim(axis.into())?, 1_u32.wrapping_shl(axis.into()));
            if taken & bit != 0 {
                return Err(ShapeError::RepeatedAxis { axis: axis.into() }.into());
            }
            taken |= bit;
            viewer.axis(Course::along(axis.into(), dim))?;
        }
        Ok(())
    }
}

impl Operation for Transpose {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        infer_view(self, inputs, dims)
    }
}

impl Rearrange for Broadcast {
    fn describe(&self, inputs: &[Operand<'_>], viewer: &mut dyn Viewer) -> Result<(), OpFault> {
        const MISFIT: OpFault = OpFault::Shapes("dims that the input can be broadcast to");
        let [x, listed] = inputs else { return Err(OpFault::Malformed) };
        let listed = listed.ints()?;
        let added = listed.len().checked_sub(x.dims.len()).ok_or(MISFIT)?;
        for (place, &dim) in listed.iter().enumerate() {
            let axis = place.wrapping_sub(added);
            viewer.axis(match x.dims.get(axis) {
                Some(&own) if own == dim => Course::along(axis, dim),
                None | Some(1) => Course::still(dim),
                Some(_) => return Err(MISFIT),
            })?;
        }
        Ok(())
    }
}

impl Operation for Broadcast {
    const PLANNED_FROM: usize = 1;

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        infer_view(self, inputs, dims)
    }
}

/// Each repeat is an axis of its own. Dims of 1 are left out, to keep the rank low.
impl Rearrange for Repeat {
    fn describe(&self, inputs: &[Operand<'_>], viewer: &mut dyn Viewer) -> Result<(), OpFault> {
        let [x, repeats] = inputs else { return Err(OpFault::Malformed) };
        for (axis, (&dim, &times)) in x.dims.iter().zip(repeats.ints()?).enumerate() {
            let (own, copies) = (Course::along(axis, dim), Course::still(times));
            let pair = if *self == Self::Whole { [copies, own] } else { [own, copies] };
            pair.into_iter().filter(|it| it.dim != 1).try_for_each(|it| viewer.axis(it))?;
        }
        Ok(())
    }
}

impl Operation for Repeat {
    const PLANNED_FROM: usize = 1;

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [x, repeats] = inputs else { return Err(OpFault::Malformed) };
        let repeats = repeats.ints()?;
        if repeats.len() != x.dims.len() {
            return Err(OpFault::Shapes("a count of repeats for each axis"));
        }
        for (&dim, &value) in x.dims.iter().zip(repeats) {
            let expected = "at least 0, and give a dim below 2^63";
            let wrong = OpFault::Argument { name: "a count of repeats", value, expected };
            push(dims, &[dim.checked_mul(value).filter(|_| value >= 0).ok_or(wrong)?])?;
        }
        Ok(x.dtype)
    }
}
