//! Layer and root-mean-square normalisation.

use alloc::vec::Vec;

use super::pattern::{Fusion, Made, Patterns};
use crate::{
    DType,
    formats::onnx::{operators::normalized, step::ValueId},
    ir::{Normalization, Normalize},
    shape::axes::AxisSet,
};

/// A normalisation before any gain or bias.
struct Scores {
    x: ValueId,
    kind: Normalization,
    axes: Vec<i64>,
    epsilon: f64,
}

/// The scores, optionally times a constant gain and then plus a constant bias.
pub fn normalization(patterns: &Patterns<'_>, last: Made<'_>) -> Option<Fusion> {
    let with_constant = |made: Option<Made<'_>>| {
        made?.either_way(|own, other| {
            Some((patterns.maker(own)?, patterns.constant(other).and(Some(other))?))
        })
    };
    let gained = |made: Made<'_>| {
        let (made, gain) = with_constant(made.by("Mul"))?;
        Some((scores(patterns, made)?, Some(gain)))
    };
    let ((Scores { x, kind, axes, epsilon }, gain), bias) = match with_constant(last.by("Add")) {
        Some((made, bias)) => (gained(made)?, Some(bias)),
        None => (gained(last).or_else(|| Some((scores(patterns, last)?, None)))?, None),
    };
    let operator =
        if kind == Normalization::Standard { "LayerNormalization" } else { "RMSNormalization" };
    Some(Fusion::new(operator, &[Some(x), gain, bias], move |program, call| {
        let (x, rank) = (&call[0], call[0].rank());
        let are_last = |set: AxisSet| (rank - set.len()..rank).all(|axis| set.contains(axis));
        if call.given().any(|it| it.dtype() != DType::F32)
            || !AxisSet::distinct(&axes, rank).is_ok_and(are_last)
        {
            return Ok(None);
        }
        let op = Normalize { epsilon, kind, rank: axes.len() as u32 };
        normalized(program, op, x, [call.get(1), call.get(2)]).map(Some)
    }))
}

/// `d / √(mean(d²) + ε)`, where `d` is `x` or its distance from its mean.
fn scores(patterns: &Patterns<'_>, last: Made<'_>) -> Option<Scores> {
    let of = |distance: ValueId, root: ValueId| {
        let sum = patterns.made(patterns.made(root, "Sqrt")?.input(0)?, "Add")?;
        // With no epsilon a flat row gives NaN, which the fused op would hide.
        let (epsilon, (squares, axes)) = sum.either_way(|own, epsilon| {
            Some((
                patterns.number(epsilon).filter(|&it| it > 0.)?,
                patterns.reduced(own, "ReduceMean")?,
            ))
        })?;
        let squares = patterns.maker(squares)?;
        let [base, other] = squares.pair()?;
        let is_square = match squares.step.operator {
            "Pow" => patterns.is(other, 2.),
            operator => operator == "Mul" && other == base,
        };
        let centred = patterns.made(distance, "Sub").and_then(Made::pair);
        let centred = centred.filter(|&[x, centre]| {
            patterns.reduced(centre, "ReduceMean").is_some_and(|it| it == (x, axes.clone()))
        });
        let (x, kind) = centred.map_or((distance, Normalization::RootMeanSquare), |[x, _]| {
            (x, Normalization::Standard)
        });
        (is_square && base == distance).then_some(Scores { x, kind, axes, epsilon })
    };
    match last.by("Div").and_then(Made::pair) {
        Some([distance, root]) => of(distance, root),
        None => last
            .by("Mul")?
            .either_way(|distance, inverse| of(distance, inverted(patterns, inverse)?)),
    }
}

/// What a value is the reciprocal of.
fn inverted(patterns: &Patterns<'_>, value: ValueId) -> Option<ValueId> {
    match patterns.made(value, "Div").and_then(Made::pair) {
        Some([one, divisor]) => patterns.is(one, 1.).then_some(divisor),
        None => patterns.made(value, "Reciprocal")?.input(0),
    }
}
