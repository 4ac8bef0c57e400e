//! Activation functions.

use alloc::{vec, vec::Vec};

use super::{
    binary::{maximum, minimum},
    constant, scalar, subtract,
};
use crate::{
    DType,
    formats::samediff::rules::shaping::single_value,
    ir::{Binary, Clamp, Concat},
    ops::{
        Call, OpError, Program, Tensor,
        typed::working,
        working::{common, is_float},
    },
    shape::axes::position,
};

pub(super) fn hard_tanh(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
    let dtype = common(x.dtype(), DType::F32);
    let (low, high) = (constant(program, -1., dtype)?, constant(program, 1., dtype)?);
    clamp(program, x, [&low, &high])
}

pub(super) fn elu(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    let alpha = constant(program, call.args.float_or(0, 1.), common(x.dtype(), DType::F32))?;
    Ok(vec![program.binary(Binary::Elu, x, &alpha)?])
}

/// A bound that is known, for an input that is computed as `f32`.
fn single_bound(x: &Tensor, bound: &Tensor) -> Option<f32> {
    let dtype = common(x.dtype(), bound.dtype());
    let is_single = is_float(dtype) && dtype != DType::F64;
    bound.first::<f32>().ok().filter(|bound| is_single && !bound.is_nan())
}

/// The clamp that a plan can fuse into a product.
fn clamp_single(
    program: &mut Program<'_>,
    x: &Tensor,
    low: f32,
    high: f32,
) -> Result<Tensor, OpError> {
    let x = program.cast(x, DType::F32)?;
    program.emit(Clamp { low: low.min(high), high }, &[&x])
}

fn clamp(
    program: &mut Program<'_>,
    x: &Tensor,
    [low, high]: [&Tensor; 2],
) -> Result<Tensor, OpError> {
    if let (Some(low), Some(high)) = (single_bound(x, low), single_bound(x, high)) {
        return clamp_single(program, x, low, high);
    }
    let raised = maximum(program, x, low)?;
    minimum(program, &raised, high)
}

pub(super) fn relu(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x, low] = scalar::operands_or(call, program, Some(0.))?;
    Ok(vec![raised_to(program, &x, &low)?])
}

/// The greater of each element and a bound of rank 0.
pub(crate) fn raised_to(
    program: &mut Program<'_>,
    x: &Tensor,
    low: &Tensor,
) -> Result<Tensor, OpError> {
    match single_bound(x, low) {
        Some(low) => clamp_single(program, x, low, f32::INFINITY),
        None => maximum(program, x, low),
    }
}

pub(super) fn relu6(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x, low] = scalar::operands(call, program)?;
    let high = constant(program, 6., x.dtype())?;
    Ok(vec![clamp(program, &x, [&low, &high])?])
}

pub(super) fn clip_by_value(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    if let [x, low, high] = call.inputs {
        let mut bound = |input| single_value(program, input, x.dtype());
        let (low, high) = (bound(low)?, bound(high)?);
        return Ok(vec![clamp(program, x, [&low, &high])?]);
    }
    let [x] = call.exactly()?;
    let (low, high) = (call.args.float(0)?, call.args.float(1)?);
    if low.partial_cmp(&high).is_none_or(|order| order.is_gt()) {
        return Err(OpError::argument("the range", [low, high], "in ascending order"));
    }
    let (low, high) = (constant(program, low, x.dtype())?, constant(program, high, x.dtype())?);
    Ok(vec![clamp(program, x, [&low, &high])?])
}

pub(super) fn lrelu(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    let slope = constant(program, call.args.float_or(0, 0.01), common(x.dtype(), DType::F32))?;
    Ok(vec![program.binary(Binary::Leak, x, &slope)?])
}

pub(super) fn prelu(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x, alpha] = call.exactly()?;
    let [_, features @ ..] = x.dims() else {
        return Err(OpError::shapes("an input with a batch axis", [x]));
    };
    let mut dims = features.to_vec();
    for &axis in &call.args.ints {
        match position(axis, x.rank())? {
            0 => return Err(OpError::argument("a shared axis", axis, "after the batch axis")),
            place => dims[place - 1] = 1,
        }
    }
    let long = |dim: &&i64| **dim != 1;
    if !alpha.dims().iter().filter(long).eq(dims.iter().filter(long)) {
        return Err(OpError::shapes("a slope for each feature that is not shared", [x, alpha]));
    }
    let alpha = program.reshape(alpha, &dims)?;
    Ok(vec![program.binary(Binary::Leak, x, &alpha)?])
}

pub(super) fn thresholded_relu(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    let threshold = call.args.float_or(0, 0.);
    let threshold = match is_float(x.dtype()) {
        true => constant(program, threshold, x.dtype())?,
        false => constant(program, libm::floor(threshold), working(x.dtype()))?,
    };
    Ok(vec![program.binary(Binary::Threshold, x, &threshold)?])
}

pub(super) fn crelu(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    let axis =
        x.rank().checked_sub(1).ok_or_else(|| OpError::shapes("an input with an axis", [x]))?;
    let zero = constant(program, 0., x.dtype())?;
    // In its own dtype the least integer is its own negation, and so gives 0.
    let negative = minimum(program, x, &zero)?;
    let negated = subtract(program, &zero, &negative)?;
    let negated = program.cast(&negated, x.dtype())?;
    let (above, below) = (maximum(program, x, &zero)?, maximum(program, &negated, &zero)?);
    Ok(vec![program.emit(Concat { axis: axis as u32 }, &[&above, &below])?])
}
