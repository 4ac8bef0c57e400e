//! Running the steps of a [plan](super::plan).

use super::{
    Image, ImageError,
    format::{Span, Step, Value},
    pieces::Pieces,
    plan::{Operands, Plan, kernel_of},
};
use crate::{
    ir::{Frame, Kernel, MAX_OUTPUTS, Output},
    kernels::runs::{copy, divide, part},
};

/// How much of its result a step that works in place makes at a time, in cells on the stack.
const CHUNK_CELLS: usize = 64;

/// Runs every step in `memory`, which is the state and then the workspace, and renews the state.
pub(super) fn run(
    plan: &Plan<'_>,
    kernels: &[&Kernel],
    memory: &mut [u8],
) -> Result<(), ImageError> {
    for (index, step) in plan.image.steps.iter().enumerate() {
        let call = Call { plan, index, step, kernel: kernel_of(kernels, index, step)? };
        match step.mode {
            Step::IN_PLACE if call.shares_its_input()? => call.run_in_place(memory)?,
            Step::RUN | Step::IN_PLACE => call.run(memory)?,
            _ => {}
        }
    }
    for state in plan.image.states {
        let mut pieces = Pieces::new(memory);
        let kept = pieces.take(plan.range(plan.image.value(state.value)?)?)?;
        match plan.operand(state.next, Some(&pieces))?.bytes {
            next if next.len() == kept.len() => copy(kept, next),
            _ => return Err(ImageError::Damaged),
        }
    }
    Ok(())
}

/// Gives each value that lasts from run to run its initial elements.
pub(super) fn reset(image: &Image<'_>, memory: &mut [u8]) -> Result<(), ImageError> {
    for state in image.states {
        let (value, initial) = (image.value(state.value)?, image.value(state.initial)?);
        let kept = memory.get_mut(value.start as usize..).ok_or(ImageError::Damaged)?;
        let kept = kept.get_mut(..initial.bytes as usize).ok_or(ImageError::Damaged)?;
        copy(kept, image.items(Span { start: initial.start, len: initial.bytes })?);
    }
    Ok(())
}

struct Call<'a> {
    plan: &'a Plan<'a>,
    index: usize,
    step: &'a Step,
    kernel: &'a Kernel,
}

impl Call<'_> {
    fn call(&self, frame: Frame<'_, '_>) -> Result<(), ImageError> {
        let parameters = self.plan.image.items(self.step.parameters)?;
        let outcome = self.kernel.run(parameters, frame);
        outcome.map_err(|fault| ImageError::Step { step: self.index, fault })
    }

    #[inline(never)]
    fn run(&self, memory: &mut [u8]) -> Result<(), ImageError> {
        let Self { plan, step, .. } = *self;
        let mut pieces = Pieces::new(memory);
        let mut outputs = heapless::Vec::<Output<'_>, MAX_OUTPUTS>::new();
        for value in plan.image.outputs_of(step)? {
            let output =
                Output { dims: plan.dims(value)?, bytes: pieces.take(plan.range(value)?)? };
            outputs.push(output).map_err(|_| ImageError::Damaged)?;
        }
        let scratch = match step.scratch {
            Step::NO_SCRATCH => &mut [],
            buffer => pieces.take(plan.buffer(buffer)?)?,
        };
        let mut inputs = Operands::new();
        plan.operands(step, Some(&pieces), &mut inputs)?;
        self.call(Frame { inputs: &inputs, outputs: &mut outputs, scratch })
    }

    /// Whether planning found the shapes right for the output to replace an input.
    fn shares_its_input(&self) -> Result<bool, ImageError> {
        let Self { plan, step, .. } = *self;
        let replaced = plan.image.items::<u32>(step.inputs)?.get(usize::from(step.replaced));
        let replaced = plan.image.value(*replaced.ok_or(ImageError::Damaged)?)?;
        Ok(plan.range(replaced)? == plan.range(plan.image.value(step.first_output)?)?)
    }

    /// A kernel cannot be given one memory to both read and write. So an element-wise one is called
    /// on a short run of its inputs at a time, and each result is then copied over that run.
    #[inline(never)]
    fn run_in_place(&self, memory: &mut [u8]) -> Result<(), ImageError> {
        let Self { plan, step, .. } = *self;
        let value = plan.image.value(step.first_output)?;
        let (range, size) = (plan.range(value)?, value.dtype()?.size());
        let mut cells = [0_u64; CHUNK_CELLS];
        let chunk = bytemuck::bytes_of_mut(&mut cells);
        let mut done = 0;
        while let rest @ 1.. = range.len() - done {
            let len = rest.min(chunk.len());
            let result = chunk.get_mut(..len).unwrap_or_default();
            let (first, count) = (divide(done, size).0, divide(len, size).0);
            let dims = [count as i64];
            {
                let pieces = Pieces::new(memory);
                let mut inputs = Operands::new();
                plan.operands(step, Some(&pieces), &mut inputs)?;
                for (input, &index) in inputs.iter_mut().zip(plan.image.items(step.inputs)?) {
                    if plan.image.value(index)?.home == Value::IN_WORKSPACE {
                        let size = input.dtype.size();
                        input.bytes = part(input.bytes, first.wrapping_mul(size), count * size);
                        input.dims = &dims;
                    }
                }
                let outputs = &mut [Output { dims: &dims, bytes: result }];
                self.call(Frame { inputs: &inputs, outputs, scratch: &mut [] })?;
            }
            copy(Pieces::new(memory).take(range.start + done..range.start + done + len)?, result);
            done += len;
        }
        Ok(())
    }
}
