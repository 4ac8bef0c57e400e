//! Having an int8 convolution add its result to the other term of the sum that follows it.

use core::mem;

use super::network::{Network, Step};
use crate::ir::{Operator, QuantizedResidual};

pub(super) fn fuse(network: &mut Network) {
    let reads = network.reads();
    for step in mem::take(&mut network.steps) {
        match network.steps.last().and_then(|last| fused(network, &reads, last, &step)) {
            Some(both) => drop(network.steps.splice(network.steps.len() - 1.., [both])),
            None => network.steps.push(step),
        }
    }
}

fn fused(network: &Network, reads: &[usize], first: &Step, second: &Step) -> Option<Step> {
    let (Operator::QuantizedConv(conv), Operator::QuantizedBinary(sum)) =
        (first.operator, second.operator)
    else {
        return None;
    };
    let made = first.outputs[0];
    let side = second.inputs.iter().position(|&value| value == made && reads[made] == 1)?;
    let term = second.inputs[1 - side];
    let operator = QuantizedResidual::of(conv, sum, side)?.into();
    (network.values[term].dims == network.values[made].dims).then(|| Step {
        operator,
        inputs: [&first.inputs[..], &[term]].concat(),
        ..second.clone()
    })
}
