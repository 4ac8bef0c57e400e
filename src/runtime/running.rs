//! Running the steps of a [plan](super::plan).

use core::ops::Range;

use super::{
    Image, ImageError,
    format::{Step, Value},
    image::StepParts,
    pieces::Pieces,
    plan::{Operands, Plan},
};
use crate::{
    ir::{
        Destination, Frame, Kernel, MAX_OUTPUTS,
        OpFault::{self, Malformed},
    },
    kernels::runs::{copy, divide, part, part_mut},
};

/// How much of its result a step that works in place makes at a time, in cells on the stack.
const CHUNK_CELLS: usize = 64;

/// Runs every step in `memory`, which is the state and then the workspace, and renews the state.
#[inline(never)]
pub(super) fn run(
    plan: &Plan<'_>,
    kernels: &[&Kernel],
    memory: &mut [u8],
) -> Result<(), ImageError> {
    for (index, step) in plan.image.steps.iter().enumerate() {
        let call = Call { plan, step, kernels };
        let outcome = match (step.mode, call.shared_range()) {
            (_, Some(range)) => call.run_in_place(memory, range),
            (Step::RUN | Step::IN_PLACE | Step::ONTO, None) => call.run(memory, None),
            _ => continue,
        };
        outcome.map_err(|fault| ImageError::of_step(index, fault))?;
    }
    set_states(plan, memory, false).ok_or(ImageError::Damaged)
}

/// Gives each value that lasts from run to run its initial elements.
pub(super) fn reset(image: &Image<'_>, memory: &mut [u8]) -> Option<()> {
    set_states(&Plan { image, extents: &[], cells: &[] }, memory, true)
}

#[inline(never)]
fn set_states(plan: &Plan<'_>, memory: &mut [u8], is_reset: bool) -> Option<()> {
    let state_bytes = plan.image.header.state_bytes as usize;
    let (states, workspace) = memory.split_at_mut_checked(state_bytes)?;
    for state in plan.image.states {
        let kept = states.get_mut(plan.range(plan.image.value(state.value)?))?;
        let source = if is_reset { state.initial } else { state.next };
        let source = plan.operand(source, &[(state_bytes, workspace)])?.bytes;
        (source.len() == kept.len()).then(|| copy(kept, source))?;
    }
    Some(())
}

struct Call<'a> {
    plan: &'a Plan<'a>,
    step: &'a Step,
    kernels: &'a [&'a Kernel],
}

/// A run of an element-wise step's result, and room for it.
struct Chunk<'a> {
    first: usize,
    count: [i64; 1],
    bytes: &'a mut [u8],
}

impl Call<'_> {
    /// Makes the step's outputs, or one chunk of its only output.
    #[inline(never)]
    fn run(&self, memory: &mut [u8], chunk: Option<&mut Chunk<'_>>) -> Result<(), OpFault> {
        let Self { plan: plan @ Plan { image, .. }, step, kernels } = *self;
        let StepParts { kernel, parameters, read, written } =
            image.parts_of(step, kernels).ok_or(Malformed)?;
        let mut pieces = Pieces::new(memory);
        let mut outputs = heapless::Vec::<Destination<'_>, MAX_OUTPUTS>::new();
        for value in written.iter().take_while(|_| chunk.is_none()) {
            let (Some(dims), Some(bytes)) = (plan.dims(value), pieces.take(plan.range(value)))
            else {
                return Err(Malformed);
            };
            outputs.push(Destination { dims, bytes }).or(Err(Malformed))?;
        }
        let scratch = pieces.take(plan.buffer(step.scratch)).ok_or(Malformed)?;
        let read = part(read, 0, read.len().wrapping_sub(usize::from(step.mode == Step::ONTO)));
        let mut inputs = Operands::new();
        plan.operands(read, &pieces.rest(), &mut inputs).ok_or(Malformed)?;

        if let Some(Chunk { first, count, bytes }) = chunk {
            for (input, &index) in inputs.iter_mut().zip(read) {
                if image.value(index).is_some_and(|value| value.home == Value::IN_WORKSPACE) {
                    let size = input.dtype.size();
                    let len = (count[0] as usize).wrapping_mul(size);
                    input.bytes = part(input.bytes, first.wrapping_mul(size), len);
                    input.dims = count;
                }
            }
            outputs.push(Destination { dims: count, bytes }).or(Err(Malformed))?;
        }
        kernel.run(parameters, Frame { inputs: &inputs, outputs: &mut outputs, scratch })
    }

    /// Where the output is and the size of its elements, if planning has put it over an input.
    fn shared_range(&self) -> Option<(Range<usize>, usize)> {
        let Self { plan, step, .. } = *self;
        let step = Some(step).filter(|step| step.mode == Step::IN_PLACE)?;
        let [replaced, own] = plan.image.replaced_and_output(step)?;
        let range = plan.range(own);
        (plan.range(replaced) == range).then_some((range, own.dtype()?.size()))
    }

    /// A kernel cannot be given one memory to both read and write. So an element-wise one is called
    /// on a short run of its inputs at a time, and each result is then copied over that run.
    #[inline(never)]
    fn run_in_place(
        &self,
        memory: &mut [u8],
        (range, size): (Range<usize>, usize),
    ) -> Result<(), OpFault> {
        let mut cells = [0_u64; CHUNK_CELLS];
        let room = bytemuck::bytes_of_mut(&mut cells);
        let mut done = 0;
        while let rest @ 1.. = range.len() - done {
            let len = rest.min(room.len());
            let (first, count) = (divide(done, size).0, [divide(len, size).0 as i64]);
            let mut chunk = Chunk { first, count, bytes: part_mut(room, 0, len) };
            self.run(memory, Some(&mut chunk))?;
            copy(part_mut(memory, range.start + done, len), chunk.bytes);
            done += len;
        }
        Ok(())
    }
}
