//! Scaled dot-product attention.

use super::pattern::{Fusion, Made, Patterns};
use crate::{formats::onnx::step::ValueId, ops::typed::Attention, shape::axes::position};

/// `softmax(q·k × scale + mask)·v`, in which the scale and the mask are optional.
pub fn attention(patterns: &Patterns<'_>, last: Made<'_>) -> Option<Fusion> {
    let [weights, values] = last.by("MatMul")?.pair()?;
    let guarded = without_nan(patterns, weights);
    let softmax = patterns.made(guarded.unwrap_or(weights), "Softmax")?;
    let usual = if patterns.opset < 13 { 1 } else { -1 };
    let axis = patterns.attributes(softmax, |site| site.int("axis")).unwrap_or(usual);

    let product = |value: ValueId| {
        let (value, scale) = patterns.scaled(value).unwrap_or((value, 1.));
        Some((patterns.made(value, "MatMul")?.pair()?, scale as f32))
    };
    let (([queries, keys], scale), mask) = match patterns.made(softmax.input(0)?, "Add") {
        Some(sum) => sum.either_way(|scores, mask| Some((product(scores)?, Some(mask))))?,
        None => (product(softmax.input(0)?)?, None),
    };
    let op = Attention { scale, zeroes_undefined: guarded.is_some() };
    Some(Fusion::new(
        "Attention",
        &[Some(queries), Some(keys), Some(values), mask],
        move |program, call| {
            if position(axis, call[0].rank()).is_ok_and(|axis| axis + 1 == call[0].rank()) {
                op.try_emit(program, [&call[0], &call[1], &call[2]], call.get(3))
            } else {
                Ok(None)
            }
        },
    ))
}

/// What a value is with zeros in place of NaN. PyTorch guards so against a row that is all masked.
fn without_nan(patterns: &Patterns<'_>, value: ValueId) -> Option<ValueId> {
    let choice = patterns.made(value, "Where")?;
    let tested = patterns.made(choice.input(0)?, "IsNaN")?.input(0)?;
    (patterns.number(choice.input(1)?)? == 0. && choice.input(2)? == tested).then_some(tested)
}
