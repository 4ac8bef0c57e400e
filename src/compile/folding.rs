//! Working out, once, what no input can change.

use alloc::{vec, vec::Vec};
use core::mem;

use super::network::{Network, Step, ValueId};
use crate::{
    NdArray, ShapeBuf,
    array::Buffer,
    ir::{Destination, Frame},
};

/// A step is folded if its results are no larger than this or than its inputs. Others, such as a
/// broadcast, would spend much flash to save little time.
const SMALL_BYTES: u64 = 1024;

/// Turns the results of steps that read only constants into constants. That takes in the dims of
/// values that do not follow from the `changing` inputs, and so all arithmetic on those.
pub(super) fn fold(network: &mut Network, changing: &[ValueId]) {
    let mut can_change = vec![false; network.values.len()];
    changing.iter().for_each(|&value| can_change[value] = true);
    let mut steps = mem::take(&mut network.steps);
    steps.retain(|step| {
        let changes = step.inputs.iter().any(|&value| can_change[value]);
        step.outputs.iter().for_each(|&value| can_change[value] = changes);
        let Some(results) = (!changes).then(|| evaluate(network, step)).flatten() else {
            return true;
        };
        for (&value, result) in step.outputs.iter().zip(results) {
            network.values[value].constant = Some(result);
        }
        false
    });
    network.steps = steps;
}

/// The results of a step, if they can be had now. One that fails is left to fail when it runs.
fn evaluate(network: &Network, step: &Step) -> Option<Vec<NdArray>> {
    let [inputs, outputs] = [&step.inputs, &step.outputs]
        .map(|values| values.iter().map(|&value| &network.values[value]).collect::<Vec<_>>());
    let [read, written] =
        [&inputs, &outputs].map(|values| values.iter().map(|it| it.byte_len()).sum::<u64>());
    let is_known = step.reads_only_dims() || inputs.iter().all(|value| value.constant.is_some());
    if !is_known || written > read.max(SMALL_BYTES) {
        return None;
    }

    let dtypes: Vec<_> = inputs.iter().map(|value| value.dtype).collect();
    let (kernel, parameters) = (step.operator.kernel(&dtypes)?, step.operator.parameters());
    let inputs: Vec<_> = inputs.iter().map(|value| value.operand()).collect();
    let scratch = if written == 0 { 0 } else { kernel.scratch(parameters, &inputs).ok()? };
    let mut scratch = Buffer::zeroed(scratch).ok()?;
    let buffers = outputs.iter().map(|value| Buffer::zeroed(value.byte_len() as usize).ok());
    let mut buffers = buffers.collect::<Option<Vec<_>>>()?;
    let results = outputs.iter().zip(&mut buffers).map(|(value, buffer)| {
        Some(Destination { dims: value.greatest_dims(), bytes: buffer.get_mut()? })
    });
    let results = &mut results.collect::<Option<Vec<_>>>()?;
    let frame = Frame { inputs: &inputs, outputs: results, scratch: scratch.get_mut()? };
    kernel.run(parameters, frame).ok()?;

    let arrays = outputs.iter().zip(buffers).map(|(value, buffer)| {
        let shape = ShapeBuf::new(value.dtype, value.greatest_dims()).ok()?;
        NdArray::from_buffer(&shape, buffer, 0).ok()
    });
    arrays.collect()
}
