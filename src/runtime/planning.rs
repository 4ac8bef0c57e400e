//! Making a [plan](super::plan): shape rules, arithmetic on shapes, and placement.

use core::mem;

use super::{
    Image, ImageError,
    format::{ALIGN, MAX_BYTES, Step, Value},
    plan::{Extent, Operands, Plan, byte_len, kernel_of},
};
use crate::ir::{Dims, Fault, Frame, Kernel, MAX_OUTPUTS, Output};

/// The scratch, in cells, that a step of arithmetic on shapes can have. It is on the stack.
const SCRATCH_CELLS: usize = 8;

/// In place of a buffer's start until it has one: it is to share the bytes of a step's input.
const SHARED: u32 = u32::MAX;

/// Fills `cells` with the plan for inputs of these dims, which have the ranks that the image asks.
pub(crate) fn plan<D: AsRef<[i64]>>(
    image: &Image<'_>,
    kernels: &[&Kernel],
    inputs: &[D],
    cells: &mut [u64],
) -> Result<(), ImageError> {
    let [total, cells @ ..] = cells else { return Err(ImageError::Damaged) };
    let (extents, cells) =
        cells.split_at_mut_checked(image.buffers.len()).ok_or(ImageError::Damaged)?;
    extents.fill(0);
    let mut planner = Planner { image, extents: bytemuck::cast_slice_mut(extents), cells };
    for (port, dims) in image.input_ports.iter().zip(inputs) {
        planner.input(image.value(port.value)?, dims.as_ref())?;
    }
    for (index, step) in image.steps.iter().enumerate() {
        planner.step(index, step, kernel_of(kernels, index, step)?)?;
    }
    *total = planner.place()?.into();
    Ok(())
}

struct Planner<'a> {
    image: &'a Image<'a>,
    extents: &'a mut [Extent],
    cells: &'a mut [u64],
}

/// Takes the first `len` cells.
fn take<'a>(cells: &mut &'a mut [u64], len: usize) -> Result<&'a mut [u64], ImageError> {
    let taken;
    (taken, *cells) = mem::take(cells).split_at_mut_checked(len).ok_or(ImageError::Damaged)?;
    Ok(taken)
}

/// Writes the dims of `value` to the first cells, and takes those.
fn write_dims<'a>(
    cells: &mut &'a mut [u64],
    value: &Value,
    dims: &[i64],
) -> Result<&'a [i64], ImageError> {
    let stored: &mut [i64] = bytemuck::cast_slice_mut(take(cells, value.rank.into())?);
    stored.iter_mut().zip(dims).for_each(|(stored, &dim)| *stored = dim);
    if stored.len() == dims.len() { Ok(stored) } else { Err(ImageError::Damaged) }
}

fn extent(extents: &mut [Extent], buffer: u32) -> Result<&mut Extent, ImageError> {
    extents.get_mut(buffer as usize).ok_or(ImageError::Damaged)
}

impl Planner<'_> {
    fn input(&mut self, value: &Value, dims: &[i64]) -> Result<(), ImageError> {
        let mut cells = self.cells.get_mut(value.dims as usize..).unwrap_or_default();
        write_dims(&mut cells, value, dims)?;
        extent(self.extents, value.start)?.bytes = byte_len(value.dtype()?, dims)?;
        Ok(())
    }

    /// Applies the shape rule of a step, and runs it if it is arithmetic on shapes.
    #[inline(never)]
    fn step(&mut self, index: usize, step: &Step, kernel: &Kernel) -> Result<(), ImageError> {
        let fail = |fault| ImageError::Step { step: index, fault };
        let (parameters, values) =
            (self.image.items(step.parameters)?, self.image.outputs_of(step)?);
        let start = values.first().map_or(0, |value| value.dims as usize);
        let (earlier, mut cells) =
            self.cells.split_at_mut_checked(start).ok_or(ImageError::Damaged)?;
        let mut inputs = Operands::new();
        Plan { image: self.image, extents: &[], cells: earlier }.operands(
            step,
            None,
            &mut inputs,
        )?;

        let mut outputs = heapless::Vec::<Output<'_>, MAX_OUTPUTS>::new();
        let (mut dims, mut has_elements) = (Dims::new(), false);
        for (output, value) in values.iter().enumerate() {
            let dtype = kernel.infer(parameters, &inputs, output, &mut dims).map_err(fail)?;
            if dtype != value.dtype()? {
                return Err(ImageError::Damaged);
            }
            let (dims, bytes) = (write_dims(&mut cells, value, &dims)?, byte_len(dtype, &dims)?);
            has_elements |= bytes != 0;
            match step.mode {
                Step::VIEW => return Ok(()),
                Step::PLAN if bytes != value.bytes => {
                    return Err(fail(Fault::Shapes("a list of dims whose length stays the same")));
                }
                Step::PLAN => {
                    let room = take(&mut cells, (bytes as usize).div_ceil(ALIGN))?;
                    let bytes = bytemuck::cast_slice_mut(room).get_mut(..bytes as usize);
                    let output = Output { dims, bytes: bytes.unwrap_or_default() };
                    outputs.push(output).map_err(|_| ImageError::Damaged)?;
                }
                mode => {
                    // It can replace an input if none is stretched by broadcasting.
                    let len = |dims: &[i64]| byte_len(dtype, dims).ok();
                    let is_shared = mode == Step::IN_PLACE
                        && inputs
                            .iter()
                            .all(|it| !it.bytes.is_empty() || len(it.dims) == Some(bytes));
                    let start = if is_shared { SHARED } else { 0 };
                    *extent(self.extents, value.start)? = Extent { start, bytes };
                }
            }
        }

        let scratch = if has_elements { kernel.scratch(parameters, &inputs) } else { Ok(0) };
        let scratch = scratch.map_err(fail)?;
        if step.mode == Step::PLAN {
            let mut cells = [0_u64; SCRATCH_CELLS];
            let scratch = bytemuck::bytes_of_mut(&mut cells).get_mut(..scratch);
            let scratch = scratch.ok_or(fail(Fault::TooLarge))?;
            let frame = Frame { inputs: &inputs, outputs: &mut outputs, scratch };
            kernel.run(parameters, frame).map_err(fail)?;
        } else if scratch != 0 {
            let bytes = u32::try_from(scratch).ok().filter(|&bytes| bytes <= MAX_BYTES);
            extent(self.extents, step.scratch)?.bytes = bytes.ok_or(ImageError::TooLarge)?;
        }
        Ok(())
    }

    /// Puts each buffer on top of those that the image lists for it, and gives the height of all.
    fn place(&mut self) -> Result<u32, ImageError> {
        let floor = self.image.header.state_bytes;
        let top = |extent: &Extent| match extent.start {
            SHARED => floor,
            start => start.saturating_add(extent.bytes.wrapping_add(7) & !7),
        };
        let mut total = floor;
        for (buffer, &below) in (0..).zip(self.image.buffers) {
            let mut start = floor;
            for &other in self.image.items::<u32>(below)? {
                start = start.max(top(extent(self.extents, other)?));
            }
            let own = extent(self.extents, buffer)?;
            if own.start != SHARED {
                own.start = start;
                total = total.max(top(own));
            }
        }
        for step in self.image.steps.iter().filter(|step| step.mode == Step::IN_PLACE) {
            let replaced = self.image.items::<u32>(step.inputs)?.get(usize::from(step.replaced));
            let replaced = self.image.value(*replaced.ok_or(ImageError::Damaged)?)?;
            let start = extent(self.extents, replaced.start)?.start;
            let own = extent(self.extents, self.image.value(step.first_output)?.start)?;
            if own.start == SHARED {
                own.start = start;
            }
        }
        if total <= MAX_BYTES { Ok(total) } else { Err(ImageError::TooLarge) }
    }
}
