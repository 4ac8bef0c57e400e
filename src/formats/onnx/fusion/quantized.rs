//! Products and convolutions between quantise-dequantise pairs.

use super::pattern::{Fusion, Made, Patterns};
use crate::{
    DType,
    formats::onnx::{
        operators::{Levelled, Requantized, Window},
        step::ValueId,
    },
    ops::Tensor,
};

enum Layer {
    Conv(Window, u32),
    /// The filters go along this axis of the right operand.
    Product(usize),
}

/// A layer whose factors are both dequantised, and whose result is quantised again, perhaps after
/// a bias and a clamp.
pub fn layer(patterns: &Patterns<'_>, last: Made<'_>) -> Option<Fusion> {
    let real = last.by("QuantizeLinear")?.input(0)?;
    let (is_plain, stated) = patterns.attributes(last, |site| {
        let is_plain = ["block_size", "precision"].iter().all(|it| site.int(it).unwrap_or(0) == 0);
        (is_plain, site.dtype("output_dtype"))
    });
    let (sums, bounds) =
        clamp(patterns, real).unwrap_or((real, [f32::NEG_INFINITY, f32::INFINITY]));
    let (made, bias) = match patterns.made(sums, "Add") {
        Some(sum) => {
            sum.either_way(|own, bias| Some((patterns.made(own, "MatMul")?, Some(bias))))?
        }
        None => patterns.maker(sums).map(|made| (made, made.input(2)))?,
    };
    let (operator, layer) = patterns.attributes(made, |site| match made.step.operator {
        "Conv" => {
            Some(("QLinearConv", Layer::Conv(Window::of(site), site.size("group", 1).unwrap_or(1))))
        }
        "MatMul" => Some(("QLinearMatMul", Layer::Product(1))),
        "Gemm" => {
            let is_plain = ["alpha", "beta"].iter().all(|it| site.float(it).unwrap_or(1.) == 1.);
            let axis = usize::from(site.int("transB").unwrap_or(0) == 0);
            (is_plain && site.int("transA").unwrap_or(0) == 0)
                .then_some(("QLinearMatMul", Layer::Product(axis)))
        }
        _ => None,
    })?;
    let [left, right] =
        made.pair().filter(|_| is_plain)?.map(|factor| dequantized(patterns, factor));
    let ((left, _), (right, axis)) = left.zip(right)?;

    let operands = [&left[..], &right, &[last.input(1), last.input(2), bias]].concat();
    Some(Fusion::new(operator, &operands, move |program, call| {
        let factor = |at: usize| Levelled {
            levels: &call[at],
            scale: &call[at + 1],
            zero_point: call.get(at + 2),
            axis,
        };
        let (bias, zero_point) = (call.get(8), call.get(7));
        let dtype = stated.or(zero_point.map(Tensor::dtype)).unwrap_or(DType::U8);
        let result = Requantized { bias, bounds, scale: &call[6], zero_point, dtype };
        match &layer {
            _ if bias.is_some_and(|bias| bias.dtype() != DType::F32) => Ok(None),
            Layer::Conv(window, groups) => {
                result.conv(program, (window, *groups), [factor(0), factor(3)])
            }
            Layer::Product(axis) => result.product(program, [factor(0), factor(3)], *axis),
        }
    }))
}

/// The levels, scales and zero points that a value is made of, and the axis of those.
fn dequantized(patterns: &Patterns<'_>, value: ValueId) -> Option<([Option<ValueId>; 3], i64)> {
    let made = patterns.made(value, "DequantizeLinear")?;
    patterns.attributes(made, |site| {
        let is_plain = site.int("block_size").unwrap_or(0) == 0
            && site.dtype("output_dtype").is_none_or(|it| it == DType::F32);
        is_plain.then(|| ([0, 1, 2].map(|index| made.input(index)), site.int("axis").unwrap_or(1)))
    })
}

/// What a value is the clamp of, and its constant bounds.
fn clamp(patterns: &Patterns<'_>, value: ValueId) -> Option<(ValueId, [f32; 2])> {
    let made = patterns.maker(value)?;
    let bound =
        |index, open| made.input(index).map_or(Some(open), |it| Some(patterns.number(it)? as f32));
    let bounds = match made.step.operator {
        "Relu" => [0., f32::INFINITY],
        "Clip" => [bound(1, f32::NEG_INFINITY)?, bound(2, f32::INFINITY)?],
        _ => return None,
    };
    Some((made.input(0)?, bounds))
}
