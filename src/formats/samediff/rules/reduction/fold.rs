//! Sums, products, extremes, norms, counts and statistics.

use alloc::{vec, vec::Vec};

use super::{Reducing, axes};
use crate::{
    DType,
    formats::samediff::rules::elementwise::{magnitude, square},
    ir::{Reduction, Unary},
    ops::{
        Call, OpError, Program, Tensor,
        typed::working,
        working::{common, precise},
    },
};

type Folded = Result<Tensor, OpError>;

pub(crate) fn sum(program: &mut Program<'_>, of: Reducing<'_>) -> Folded {
    of.emit(program, Reduction::Sum, working(of.x.dtype()))
}

pub(super) fn product(program: &mut Program<'_>, of: Reducing<'_>) -> Folded {
    of.emit(program, Reduction::Product, working(of.x.dtype()))
}

/// The extreme of no elements is the far end of the input's own dtype, not of its working type.
fn compared(x: &Tensor) -> DType {
    if x.is_empty() { x.dtype() } else { working(x.dtype()) }
}

pub(super) fn largest(program: &mut Program<'_>, of: Reducing<'_>) -> Folded {
    of.emit(program, Reduction::Max, compared(of.x))
}

pub(super) fn smallest(program: &mut Program<'_>, of: Reducing<'_>) -> Folded {
    of.emit(program, Reduction::Min, compared(of.x))
}

/// The tensor itself if it is of `f64`, and otherwise as `f32`.
pub(crate) fn as_float(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
    program.cast(x, common(x.dtype(), DType::F32))
}

pub(super) fn sum_of_magnitudes(program: &mut Program<'_>, of: Reducing<'_>) -> Folded {
    let x = &as_float(program, of.x).and_then(|x| magnitude(program, &x))?;
    sum(program, Reducing { x, ..of })
}

pub(super) fn sum_of_squares(program: &mut Program<'_>, of: Reducing<'_>) -> Folded {
    let x = &as_float(program, of.x).and_then(|x| square(program, &x))?;
    sum(program, Reducing { x, ..of })
}

pub(super) fn largest_magnitude(program: &mut Program<'_>, of: Reducing<'_>) -> Folded {
    if of.x.is_empty() {
        return sum_of_magnitudes(program, of);
    }
    let x = &as_float(program, of.x).and_then(|x| magnitude(program, &x))?;
    largest(program, Reducing { x, ..of })
}

pub(crate) fn count_nonzero(program: &mut Program<'_>, of: Reducing<'_>) -> Folded {
    of.emit(program, Reduction::Count, DType::Bool)
}

pub(super) fn all(program: &mut Program<'_>, of: Reducing<'_>) -> Folded {
    let x = &program.unary(Unary::Not, of.x)?;
    let zeros = count_nonzero(program, Reducing { x, ..of })?;
    program.unary(Unary::Not, &zeros)
}

/// A mean, a variance, a deviation or a norm, in the float type that holds the input best.
pub(crate) fn statistic(program: &mut Program<'_>, of: Reducing<'_>, kind: Reduction) -> Folded {
    of.emit(program, kind, precise(of.x.dtype()))
}

pub(crate) fn mean(program: &mut Program<'_>, of: Reducing<'_>) -> Folded {
    statistic(program, of, Reduction::Mean)
}

pub(super) fn norm(program: &mut Program<'_>, of: Reducing<'_>) -> Folded {
    statistic(program, of, Reduction::Norm)
}

/// The rule of a variance or a deviation, given its plain and its corrected form.
pub(super) fn dispersion(
    call: &Call<'_>,
    program: &mut Program<'_>,
    [plain, corrected]: [Reduction; 2],
) -> Result<Vec<Tensor>, OpError> {
    let (of, args) = (Reducing::of(call)?, call.args);
    if axes::is_skipped(call) {
        return Ok(vec![of.x.clone()]);
    }
    let default = if call.is_legacy { args.int_or(0, 1) != 0 } else { args.float_or(1, 0.) != 0. };
    Ok(vec![statistic(program, of, if args.bool_or(1, default) { corrected } else { plain })?])
}

pub(super) fn moments(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], _) = call.between(2)?;
    let axes = match &call.args.ints[..] {
        [] => axes::input_and_axes(call, &[])?.1,
        listed => axes::listed_or_all(x, listed)?,
    };
    let keeps_axes = call.args.bool_or(0, call.args.float_or(0, 0.) != 0.);
    let of = Reducing { x, axes, keeps_axes };
    Ok(vec![mean(program, of)?, statistic(program, of, Reduction::Variance)?])
}
