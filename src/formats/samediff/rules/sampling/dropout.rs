//! Ops that keep each element with some probability.

use alloc::{vec, vec::Vec};

use super::draw::{Describe, Seed, parameters, sample};
use crate::{
    DType,
    formats::samediff::rules::elementwise::multiply,
    ops::{Call, OpError, Program, Tensor, working::is_float},
    random::Distribution,
};

/// The root of the generator that libnd4j's custom `dropout` makes for itself.
const SEEDED_ROOT: i64 = 3019;

const INVERTED: Describe = |[keep, ..]| Distribution::InvertedDropout { keep };

fn float_dtype(x: &Tensor) -> DType {
    if is_float(x.dtype()) { x.dtype() } else { DType::F32 }
}

fn legacy<const N: usize>(
    call: &Call<'_>,
    program: &mut Program<'_>,
    describe: Describe,
) -> Result<Vec<Tensor>, OpError> {
    let ([x], _) = call.between(N + 1)?;
    sample(program, (x, float_dtype(x)), (&parameters::<N>(call)?, describe), None)
}

pub(super) fn plain(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    legacy::<1>(call, program, |[keep, ..]| Distribution::Dropout { keep })
}

pub(super) fn inverted(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    legacy::<1>(call, program, INVERTED)
}

pub(super) fn alpha(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    legacy::<4>(call, program, |[keep, scale, shift, dropped]| Distribution::AlphaDropout {
        keep,
        scale,
        shift,
        dropped,
    })
}

/// The custom op, whose optional input lists the dims of a mask that is broadcast.
pub(super) fn seeded(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], mask_dims) = call.between(2)?;
    let (keep, node) = (call.args.float(0)?, call.args.int_or(0, 0));
    if !(keep > 0. && keep <= 1.) {
        return Err(OpError::argument("the probability", keep, "above 0 and at most 1"));
    }
    let (keep, seed) =
        ([Tensor::scalar(keep)?], (node != 0).then_some(Seed { root: SEEDED_ROOT, node }));
    let [mask_dims] = mask_dims else {
        return sample(program, (x, float_dtype(x)), (&keep, INVERTED), seed);
    };
    let ones = Tensor::scalar(1_f32)?.broadcast(&mask_dims.ints()?)?;
    if ones.broadcast(x.dims()).is_err() {
        return Err(OpError::shapes("a mask that broadcasts to the input", [x, &ones]));
    }
    let mask = sample(program, (&ones, float_dtype(x)), (&keep, INVERTED), seed)?;
    Ok(vec![multiply(program, x, &mask[0])?])
}
