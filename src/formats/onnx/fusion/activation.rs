//! GELU in both its forms, and the swish.

use core::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::pattern::{Fusion, Made, Patterns};
use crate::{DType, formats::onnx::step::ValueId, ir::Unary};

fn activation(operator: &'static str, function: Unary, x: ValueId) -> Fusion {
    Fusion::new(operator, &[Some(x)], move |program, call| {
        let suits = call[0].dtype() == DType::F32 && call[0].rank() > 0;
        suits.then(|| program.unary(function, &call[0])).transpose()
    })
}

/// What `f` finds in the three factors of two multiplications, in any order.
fn of_three_factors<T>(
    patterns: &Patterns<'_>,
    product: Made<'_>,
    f: impl Fn([ValueId; 3]) -> Option<T>,
) -> Option<T> {
    product.by("Mul")?.either_way(|a, inner| {
        let in_any_place = |b, c| [[a, b, c], [b, a, c], [b, c, a]].into_iter().find_map(&f);
        patterns.made(inner, "Mul")?.either_way(in_any_place)
    })
}

/// `x·(1 + erf(x / √2)) / 2`, or `x·(1 + tanh(√(2/π)·(x + 0.044715x³))) / 2`.
pub fn gelu(patterns: &Patterns<'_>, last: Made<'_>) -> Option<Fusion> {
    of_three_factors(patterns, last, |[x, half, gate]| {
        let curve = patterns.beside(gate, "Add", 1.).filter(|_| patterns.is(half, 0.5))?;
        let curve = patterns.maker(curve)?;
        let (argument, factor) = patterns.scaled(curve.input(0)?)?;
        let is_factor = |number: f64| (factor / number - 1.).abs() < 2e-7;
        match curve.step.operator {
            "Erf" if argument == x && is_factor(FRAC_1_SQRT_2) => {
                Some(activation("Gelu", Unary::Gelu, x))
            }
            "Tanh" if is_factor(FRAC_2_SQRT_PI * FRAC_1_SQRT_2) => {
                patterns.made(argument, "Add")?.either_way(|own, term| {
                    let cube = patterns.beside(term, "Mul", 0.044_715)?;
                    (own == x && is_cube(patterns, patterns.maker(cube)?, x))
                        .then(|| activation("Gelu", Unary::TanhGelu, x))
                })
            }
            _ => None,
        }
    })
}

fn is_cube(patterns: &Patterns<'_>, made: Made<'_>, x: ValueId) -> bool {
    made.by("Pow")
        .and_then(Made::pair)
        .is_some_and(|[base, power]| base == x && patterns.is(power, 3.))
        || of_three_factors(patterns, made, |factors| (factors == [x; 3]).then_some(())).is_some()
}

/// `x·σ(x)`.
pub fn swish(patterns: &Patterns<'_>, last: Made<'_>) -> Option<Fusion> {
    last.by("Mul")?.either_way(|x, gate| {
        (patterns.made(gate, "Sigmoid")?.input(0)? == x)
            .then(|| activation("Swish", Unary::Swish, x))
    })
}
