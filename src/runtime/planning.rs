//! Making a [plan](super::plan): shape rules, arithmetic on shapes, and placement.

use core::mem;

use super::{
    Image, ImageError,
    format::{ALIGN, MAX_BYTES, Step, Value},
    image::StepParts,
    plan::{Extent, Operands, Plan, byte_len},
};
use crate::ir::{
    Destination, Dims, Frame, Kernel, MAX_OUTPUTS,
    OpFault::{self, Malformed},
};

/// The scratch, in cells, that a step of arithmetic on shapes can have. It is on the stack.
const SCRATCH_CELLS: usize = 8;

/// In place of a buffer's start until it has one: it is to share the bytes of a step's input.
const SHARED: u32 = u32::MAX;

/// Fills `cells`, which are zeros, with the plan for inputs whose changing axes have these dims.
#[inline(never)]
pub(crate) fn plan(
    image: &Image<'_>,
    kernels: &[&Kernel],
    changing: &[u32],
    cells: &mut [u64],
) -> Result<(), ImageError> {
    let [total, cells @ ..] = cells else { return Err(ImageError::Damaged) };
    let (extents, cells) =
        cells.split_at_mut_checked(image.header.buffers as usize).unwrap_or_default();
    let mut planner = Planner { image, extents: bytemuck::cast_slice_mut(extents), cells };
    planner.inputs(changing).ok_or(ImageError::Damaged)?;
    for (index, step) in image.steps.iter().enumerate() {
        planner.step(step, kernels).map_err(|fault| ImageError::of_step(index, fault))?;
    }
    *total = planner.place().ok_or(ImageError::Damaged)?.into();
    if *total <= MAX_BYTES.into() { Ok(()) } else { Err(ImageError::TooLarge) }
}

struct Planner<'a> {
    image: &'a Image<'a>,
    extents: &'a mut [Extent],
    cells: &'a mut [u64],
}

/// Takes the first `len` cells.
#[inline(always)]
fn take<'a>(cells: &mut &'a mut [u64], len: usize) -> Result<&'a mut [u64], OpFault> {
    let taken;
    (taken, *cells) = mem::take(cells).split_at_mut_checked(len).ok_or(Malformed)?;
    Ok(taken)
}

impl Planner<'_> {
    /// Writes the dims and the size of each input.
    fn inputs(&mut self, changing: &[u32]) -> Option<()> {
        let mut changing = changing.iter();
        for port in self.image.inputs() {
            let (value, ranges) = (self.image.value(port.value())?, port.ranges());
            let dims = self.cells.get_mut(value.dims as usize..)?.get_mut(..ranges.len())?;
            for (dim, range) in dims.iter_mut().zip(ranges) {
                *dim = if range.is_fixed() { range.least } else { *changing.next()? }.into();
            }
            // One that is too large makes the workspace so, if no step finds that first.
            let bytes = byte_len(value.dtype()?, bytemuck::cast_slice(dims));
            let bytes = bytes.unwrap_or(MAX_BYTES);
            self.extents.get_mut(value.start as usize)?.bytes = bytes;
        }
        Some(())
    }

    /// Applies the shape rule of a step, and runs it if it is arithmetic on shapes.
    #[inline(never)]
    fn step(&mut self, step: &Step, kernels: &[&Kernel]) -> Result<(), OpFault> {
        let Self { image, extents, .. } = self;
        let StepParts { kernel, parameters, read, written } =
            image.parts_of(step, kernels).ok_or(Malformed)?;
        let start = written.first().map_or(0, |value| value.dims as usize);
        let (earlier, mut cells) = self.cells.split_at_mut_checked(start).ok_or(Malformed)?;
        let mut inputs = Operands::new();
        let plan = Plan { image, extents: &[], cells: earlier };
        // Unless the image is forged, only an input of the model can fail here, by its size.
        plan.operands(read, &[], &mut inputs).ok_or(OpFault::TooLarge)?;

        let mut outputs = heapless::Vec::<Destination<'_>, MAX_OUTPUTS>::new();
        let (mut inferred, mut has_elements) = (Dims::new(), false);
        for (output, value) in written.iter().enumerate() {
            let dtype = kernel.infer(parameters, &inputs, output, &mut inferred)?;
            if (dtype.code(), inferred.len()) != (value.dtype.into(), value.rank.into()) {
                return Err(Malformed);
            }
            let dims: &mut [i64] = bytemuck::cast_slice_mut(take(&mut cells, inferred.len())?);
            for (to, &dim) in dims.iter_mut().zip(&inferred) {
                *to = u32::try_from(dim).or(Err(OpFault::TooLarge))?.into();
            }
            let bytes = byte_len(dtype, dims).ok_or(OpFault::TooLarge)?;
            has_elements |= bytes != 0;
            match step.mode {
                Step::VIEW => return Ok(()),
                Step::ONTO => {}
                Step::PLAN if bytes != value.bytes => {
                    return Err(OpFault::Shapes("a list of dims whose length stays the same"));
                }
                Step::PLAN => {
                    let room = take(&mut cells, (bytes as usize).div_ceil(ALIGN))?;
                    let bytes = bytemuck::cast_slice_mut(room).get_mut(..bytes as usize);
                    let output = Destination { dims, bytes: bytes.unwrap_or_default() };
                    outputs.push(output).or(Err(Malformed))?;
                }
                mode => {
                    // It can replace an input if none but constants is stretched by broadcasting.
                    let is_shared = mode == Step::IN_PLACE
                        && inputs.iter().all(|input| {
                            !input.bytes.is_empty() || byte_len(dtype, input.dims) == Some(bytes)
                        });
                    let start = if is_shared { SHARED } else { 0 };
                    *extents.get_mut(value.start as usize).ok_or(Malformed)? =
                        Extent { start, bytes };
                }
            }
        }

        let scratch = if has_elements { kernel.scratch(parameters, &inputs)? } else { 0 };
        if step.mode == Step::PLAN {
            let mut cells = [0_u64; SCRATCH_CELLS];
            let scratch = bytemuck::bytes_of_mut(&mut cells).get_mut(..scratch);
            let scratch = scratch.ok_or(OpFault::TooLarge)?;
            return kernel
                .run(parameters, Frame { inputs: &inputs, outputs: &mut outputs, scratch });
        } else if scratch != 0 {
            let bytes = scratch.min(MAX_BYTES as usize) as u32;
            // Several steps may have one buffer.
            let extent = extents.get_mut(step.scratch as usize).ok_or(Malformed)?;
            extent.bytes = extent.bytes.max(bytes);
        }
        Ok(())
    }

    /// Puts each buffer on top of those that the image lists for it, and gives the height of all.
    fn place(&mut self) -> Option<u32> {
        let Self { image, extents, .. } = self;
        let floor = image.header.state_bytes;
        let top = |extent: &Extent| match extent.start {
            SHARED => floor,
            start => start.saturating_add(extent.bytes.wrapping_add(7) & !7),
        };
        let (mut total, mut start, mut buffer) = (floor, floor, 0);
        for &below in image.stacking {
            if let Some(below) = extents.get(below as usize) {
                start = start.max(top(below));
                continue;
            }
            let own = extents.get_mut(buffer)?;
            if own.start != SHARED {
                own.start = start;
                total = total.max(top(own));
            }
            (start, buffer) = (floor, buffer + 1);
        }
        for step in image.steps.iter().filter(|step| step.mode == Step::IN_PLACE) {
            let [replaced, own]: [&Value; 2] = image.replaced_and_output(step)?;
            let start = extents.get(replaced.start as usize)?.start;
            let own = extents.get_mut(own.start as usize)?;
            if own.start == SHARED {
                own.start = start;
            }
        }
        Some(total)
    }
}
