//! Changes to the list of steps that leave their arithmetic as it is.

use alloc::{vec, vec::Vec};
use core::mem;

use super::network::{Network, Step};
use crate::ir::{MAX_INPUTS, Operator, Transpose};

/// The steps in the order that finishes each operand just before it is needed, with the largest
/// operands first. That often keeps less alive than the model's own order.
pub(super) fn depth_first(network: &Network) -> Vec<Step> {
    let makers = network.makers();
    let (mut is_seen, mut steps) = (vec![false; network.steps.len()], Vec::new());
    // Each step comes up twice: to ask for its inputs, and when they are there.
    let results: Vec<_> = network.results().collect();
    let mut pending: Vec<(usize, bool)> =
        results.iter().rev().filter_map(|&value| Some((makers[value]?, false))).collect();
    while let Some((index, is_ready)) = pending.pop() {
        let step = &network.steps[index];
        if is_ready {
            steps.push(step.clone());
        } else if !mem::replace(&mut is_seen[index], true) {
            let mut inputs: Vec<_> = step.inputs.iter().rev().copied().collect();
            inputs.sort_by_key(|&value| network.values[value].byte_len());
            pending.push((index, true));
            pending.extend(inputs.into_iter().filter_map(|value| Some((makers[value]?, false))));
        }
    }
    steps
}

/// Makes a tree of each join that has more inputs than a board has room for on its stack.
pub(super) fn split_joins(network: &mut Network) {
    for mut step in mem::take(&mut network.steps) {
        while let Operator::Concat(join) = step.operator
            && step.inputs.len() > MAX_INPUTS
        {
            let groups = mem::take(&mut step.inputs);
            for group in groups.chunks(MAX_INPUTS) {
                let mut joined = network.values[group[0]].with_dims(<[i64]>::to_vec);
                for (sample, dims) in joined.dims.iter_mut().enumerate() {
                    let axis = join.axis as usize;
                    dims[axis] =
                        group.iter().map(|&it| network.values[it].dims[sample][axis]).sum();
                }
                let (inputs, joined) = (group.to_vec(), network.add(joined));
                let (operator, node) = (step.operator, step.node.clone());
                network.steps.push(Step { operator, inputs, outputs: vec![joined], node });
                step.inputs.push(joined);
            }
        }
        network.steps.push(step);
    }
}

/// Gives each result that is a state, or a view of one, a copy to itself, as the states are written
/// over when a run ends.
pub(super) fn copy_states(network: &mut Network) {
    let mut is_state = vec![false; network.values.len()];
    network.states.iter().for_each(|state| is_state[state.value] = true);
    for step in network.steps.iter().filter(|step| step.operator.is_relabelling()) {
        is_state[step.outputs[0]] = is_state[step.inputs[0]];
    }
    let mut results: Vec<_> = network.results().collect();
    for result in results.iter_mut().filter(|result| is_state[**result]) {
        let copy = network.values[*result].with_dims(<[i64]>::to_vec);
        let (operator, inputs) = (Transpose::new(0..copy.rank()).into(), vec![*result]);
        *result = network.add(copy);
        network.steps.push(Step { operator, inputs, outputs: vec![*result], node: "state".into() });
    }
    network.results_mut().zip(results).for_each(|(result, copy)| *result = copy);
}
