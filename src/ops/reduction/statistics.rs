//! Means and variances.

use alloc::{vec, vec::Vec};

use super::{Reduction, as_float, axes, sum};
use crate::ops::{
    Call, OpError, Program, Tensor,
    elementwise::{constant, divide, square_root, squared_difference},
};

fn sum_over(program: &mut Program<'_>, of: Reduction<'_>, divisor: f64) -> Result<Tensor, OpError> {
    let x = &as_float(program, of.x)?;
    let (sum, divisor) =
        (sum(program, Reduction { x, ..of })?, constant(program, divisor, x.dtype())?);
    divide(program, &sum, &divisor)
}

pub(super) fn mean(program: &mut Program<'_>, of: Reduction<'_>) -> Result<Tensor, OpError> {
    sum_over(program, of, of.count())
}

/// The mean, and the variance from a second pass. A corrected one divides by n - 1, or for a single
/// element by 1.
pub(crate) fn mean_and_variance(
    program: &mut Program<'_>,
    of: Reduction<'_>,
    is_corrected: bool,
) -> Result<[Tensor; 2], OpError> {
    let x = &as_float(program, of.x)?;
    let mean = mean(program, Reduction { x, keeps_axes: true, ..of })?;
    let squares = squared_difference(program, x, &mean)?;
    let divisor = of.count() - if is_corrected && of.count() > 1. { 1. } else { 0. };
    let variance = sum_over(program, Reduction { x: &squares, ..of }, divisor)?;
    Ok([of.shaped(program, &mean)?, variance])
}

pub(super) fn variance(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let (of, args) = (Reduction::of(call)?, call.args);
    if axes::is_skipped(call) {
        return Ok(vec![of.x.clone()]);
    }
    let default = if call.is_legacy { args.int_or(0, 1) != 0 } else { args.float_or(1, 0.) != 0. };
    let [_, variance] = mean_and_variance(program, of, args.bool_or(1, default))?;
    Ok(vec![variance])
}

pub(super) fn deviation(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let variance = variance(call, program)?;
    Ok(if axes::is_skipped(call) { variance } else { vec![square_root(program, &variance[0])?] })
}

pub(super) fn moments(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], _) = call.between(2)?;
    let axes = match &call.args.ints[..] {
        [] => axes::input_and_axes(call, &[])?.1,
        listed => axes::listed_or_all(x, listed)?,
    };
    let keeps_axes = call.args.bool_or(0, call.args.float_or(0, 0.) != 0.);
    Ok(mean_and_variance(program, Reduction { x, axes, keeps_axes }, false)?.into())
}
