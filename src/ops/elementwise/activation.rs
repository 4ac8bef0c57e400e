//! Activation functions.

use alloc::{vec, vec::Vec};

use super::{
    binary::{maximum, minimum},
    constant, scalar,
};
use crate::{
    DType,
    array::{Element, engine::Cost},
    match_dtype,
    ops::{
        Call, OpError, Program, Tensor,
        math::{Float, Number},
        program::{Activation, Role},
        shaping::single_value,
        working::{common, is_float},
    },
    shape::axes::position,
};

const SELU_SCALE: f64 = 1.050_700_987_355_480_5;
const SELU_ALPHA: f64 = 1.673_263_242_354_377_2;
/// Twice √(2/π), as (1 + tanh z) / 2 is σ(2z).
const GELU_SLOPE: f64 = core::f64::consts::FRAC_2_SQRT_PI * core::f64::consts::SQRT_2;

transforms! {
    sigmoid: |x: T| x.sigmoid();
    log_sigmoid: |x: T| -(-x).softplus();
    hard_sigmoid: |x: T| (T::from_f64(0.2) * x + T::from_f64(0.5)).clamped(T::ZERO, T::ONE);
    tanh: |x: T| x.tanh();
    hard_tanh: |x: T| x.clamped(-T::ONE, T::ONE);
    softplus: |x: T| x.softplus();
    softsign: |x: T| x / (T::ONE + x.magnitude());
    selu: |x: T| T::from_f64(SELU_SCALE) * exponential_unit(x, T::from_f64(SELU_ALPHA));
    swish: |x: T| gated(x, x);
    gelu: |x: T| gated(x, T::from_f64(1.702) * x);
    precise_gelu: |x: T| {
        // Upstream cubes the coefficient along with x.
        let scaled = T::from_f64(0.044_715) * x;
        gated(x, T::from_f64(GELU_SLOPE) * (x + scaled * scaled * scaled))
    };
    mish: |x: T| x * x.softplus().tanh();
}

/// `x·σ(gate)`, which is 0 where σ is a denormal.
#[inline(always)]
fn gated<T: Float>(x: T, gate: T) -> T {
    let small = (-gate.magnitude()).exp_of_nonpositive();
    (if gate < T::ZERO { x * small } else { x }) / (T::ONE + small)
}

#[inline(always)]
fn exponential_unit<T: Float>(x: T, alpha: T) -> T {
    let below = alpha * x.exp_m1();
    if x < T::ZERO { below } else { x }
}

pub(super) fn elu(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    Ok(vec![with_float!(x.dtype(), T => {
        let alpha = call.args.float_or(0, 1.).cast::<T>();
        mapped!(program, x, Role::Other, |x: T| exponential_unit(x, alpha))?
    })])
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
    let low = low.min(high);
    let role = Role::Activation(Activation::Clamp { low, high });
    mapped!(program, x, role, |x: f32| x.clamped(low, high))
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
    Ok(vec![match single_bound(&x, &low) {
        Some(low) => clamp_single(program, &x, low, f32::INFINITY)?,
        None => maximum(program, &x, &low)?,
    }])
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

/// `slope·x` below zero.
pub(super) fn leak(
    program: &mut Program<'_>,
    x: &Tensor,
    slope: &Tensor,
) -> Result<Tensor, OpError> {
    with_number!(common(x.dtype(), slope.dtype()),
        T => program.zip([x, slope], (Cost::Light, Role::Other), leaked::<T>))
}

#[inline(always)]
fn leaked<T: Number>(x: T, slope: T) -> T {
    if x < T::ZERO { slope.times(x) } else { x }
}

pub(super) fn lrelu(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    let slope = constant(program, call.args.float_or(0, 0.01), common(x.dtype(), DType::F32))?;
    Ok(vec![leak(program, x, &slope)?])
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
    Ok(vec![leak(program, x, &alpha)?])
}

pub(super) fn thresholded_relu(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    let threshold = call.args.float_or(0, 0.);
    Ok(vec![with_number!(x.dtype(), T => {
        let threshold: T = match is_float(x.dtype()) {
            true => constant(program, threshold, x.dtype())?.first()?,
            false => libm::floor(threshold).cast(),
        };
        mapped!(program, x, Role::Other, |x: T| if x > threshold { x } else { T::ZERO })?
    })])
}

pub(super) fn crelu(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    let [outer @ .., width] = x.dims() else {
        return Err(OpError::shapes("an input with an axis", [x]));
    };
    let doubled =
        width.checked_mul(2).ok_or_else(|| OpError::shapes("a shorter last axis", [x]))?;
    let dims = [outer, &[doubled]].concat();
    Ok(with_number!(x.dtype(), T => both_signs::<T>(program, x, &dims, *width as usize)?).into())
}

fn both_signs<T: Number>(
    program: &mut Program<'_>,
    x: &Tensor,
    dims: &[i64],
    width: usize,
) -> Result<[Tensor; 1], OpError> {
    // The least integer is its own negation.
    let least: T = match_dtype!(x.dtype(), integer Own => Own::MIN.cast(), _ => T::ZERO);
    let mut step = program.step();
    let (x, y) = (step.read::<T>(x)?, step.write::<T>(dims)?);
    step.run(move |io| {
        for (x, y) in io.read(x).chunks_exact(width).zip(io.write(y).chunks_exact_mut(2 * width)) {
            let (above, below) = y.split_at_mut(width);
            for (&x, (above, below)) in x.iter().zip(above.iter_mut().zip(below)) {
                *above = x.larger(T::ZERO);
                *below = if x >= T::ZERO || x == least { T::ZERO } else { x.negated() };
            }
        }
        Ok(())
    })
}
