//! Finding what exporters spell out in several nodes, and running it as one.
//!
//! A fused step keeps the steps that it stands for, and falls back on them whenever the dtypes or
//! dims turn out not to suit its own kernel. So a pattern need only recognise a formula.

mod activation;
mod attention;
mod normalization;
mod pattern;
mod quantized;
mod softmax;

use alloc::{collections::BTreeSet, vec, vec::Vec};

use self::pattern::{Fusion, Made, Patterns};
use super::{
    proto,
    step::{Body, Call, Network, Step, Value, ValueId, several},
    tensor::Declaration,
};

type Pattern = fn(&Patterns<'_>, Made<'_>) -> Option<Fusion>;

const PATTERNS: [Pattern; 6] = [
    normalization::normalization,
    activation::gelu,
    activation::swish,
    softmax::log_softmax,
    attention::attention,
    quantized::layer,
];

/// Fuses the steps of one graph, each of which comes with its node.
pub fn fuse(
    steps: Vec<(Step, &proto::Node)>,
    outputs: &[(ValueId, Declaration)],
    opset: i64,
    values: &mut [Value],
) -> Vec<Step> {
    let patterns = Patterns::new(&steps, opset, values);
    let results: BTreeSet<ValueId> = outputs.iter().map(|&(value, _)| value).collect();
    let (mut needed, mut absorbed, mut kept) = (results.clone(), BTreeSet::new(), Vec::new());
    // From the last step back, so that the largest pattern is met first.
    for (step, node) in steps.iter().rev() {
        if step.writes().any(|it| absorbed.contains(&it))
            && !step.writes().any(|it| needed.contains(&it))
        {
            continue;
        }
        let fusion = PATTERNS.iter().find_map(|find| find(&patterns, Made { step, node }));
        let step = match fusion.filter(|_| step.writes().count() == 1) {
            Some(fusion) => fused(&patterns, step, fusion, &mut absorbed),
            None => step.clone(),
        };
        needed.extend(step.reads());
        kept.push(step);
    }
    // Feeding a value that a fused step works out for itself would have no effect on that step.
    absorbed.difference(&results).for_each(|&value| values[value].name.clear());
    kept.reverse();
    kept
}

/// The step that takes the place of `last`. It adds the values within it to `absorbed`.
fn fused(
    patterns: &Patterns<'_>,
    last: &Step,
    fusion: Fusion,
    absorbed: &mut BTreeSet<ValueId>,
) -> Step {
    let Fusion { operator, operands, apply } = fusion;
    let (mut inner, mut pending) = (BTreeSet::new(), Vec::from_iter(last.reads()));
    while let Some(value) = pending.pop() {
        let is_within = !operands.contains(&Some(value)) && patterns.constant(value).is_none();
        if let Some(made) = patterns.maker(value).filter(|_| is_within && inner.insert(value)) {
            pending.extend(made.step.reads());
        }
    }
    // Values are numbered in the order of the steps that make them.
    let steps = inner.iter().filter_map(|&value| patterns.maker(value)).map(|made| made.step);
    let body = Body::from(Network {
        inputs: Vec::new(),
        steps: steps.chain([last]).cloned().collect(),
        outputs: last.writes().map(|value| (value, Declaration::default())).collect(),
    });
    absorbed.extend(inner);

    let count = operands.len();
    let inputs: Vec<_> =
        operands.into_iter().chain(body.captures.iter().copied().map(Some)).collect();
    let is_constant =
        |&place: &usize| inputs[place].is_some_and(|it| patterns.constant(it).is_some());
    let constants: Vec<usize> = (count..inputs.len()).filter(is_constant).collect();
    let rule = several(move |program, call| {
        let (operands, captures) = call.inputs.split_at(count);
        // The pattern has looked at these, and a caller may have fed other values to them.
        if constants.iter().all(|&place| call[place].is_weight())
            && let Some(result) = apply(program, &Call { inputs: operands, turn: call.turn })?
        {
            return Ok(vec![result]);
        }
        body.run(program, [&[], captures], call.turn)
    });
    Step { name: last.name.clone(), operator, inputs, outputs: last.outputs.clone(), rule }
}
