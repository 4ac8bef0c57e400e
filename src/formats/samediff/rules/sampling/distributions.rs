//! Ops that make an array of random values.

use alloc::vec::Vec;

use super::draw::{Describe, Seed, between, parameters, sample};
use crate::{
    DType,
    ops::{Args, Call, OpError, Program, Tensor, working::is_float},
    random::Distribution,
};

pub(super) fn float_dtype(inputs: &[DType], args: &Args, _: usize) -> Option<DType> {
    let example = inputs.first().filter(|&&dtype| is_float(dtype));
    Some(args.dtypes.first().or(example).copied().unwrap_or(DType::F32))
}

pub(super) fn uniform_dtype(_: &[DType], args: &Args, _: usize) -> Option<DType> {
    match args.ints.first() {
        Some(&code) => DType::from_code(code.try_into().ok()?).ok(),
        None => float_dtype(&[], args, 0),
    }
}

/// The result's dims, which input 0 lists. A legacy op may instead have an array of floats with
/// those dims, or list them in its integer arguments.
fn dims(call: &Call<'_>) -> Result<Vec<i64>, OpError> {
    match call.inputs {
        [] if call.is_legacy => Ok(call.args.ints.clone()),
        [example, ..] if call.is_legacy && is_float(example.dtype()) => Ok(example.dims().to_vec()),
        _ => call.between::<1>(usize::MAX)?.0[0].ints(),
    }
}

fn dtype(call: &Call<'_>) -> DType {
    let first = call.inputs.first().map(Tensor::dtype);
    float_dtype(first.as_slice(), call.args, 0).unwrap_or(DType::F32)
}

pub(super) fn uniform(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    between(program, (&dims(call)?, dtype(call)), &parameters::<2>(call)?, None)
}

pub(super) fn seeded_uniform(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let Some(dtype) = uniform_dtype(&[], call.args, 0) else {
        return Err(OpError::argument("the dtype", call.args.int(0)?, "the number of a dtype"));
    };
    let root = call.args.int_or(1, 0);
    let seed = (root != 0).then_some(Seed { root, node: root ^ 0xDEAD_BEEF });
    between(program, (&dims(call)?, dtype), &parameters::<2>(call)?, seed)
}

pub(super) fn bernoulli(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    around(call, program, &parameters::<1>(call)?, |_| Distribution::BernoulliOfEach)
}

pub(super) fn gaussian(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    around(call, program, &parameters::<2>(call)?, |[sd, ..]| Distribution::GaussianAroundEach {
        sd,
    })
}

/// Samples a distribution whose first parameter may differ from element to element.
fn around(
    call: &Call<'_>,
    program: &mut Program<'_>,
    parameters: &[Tensor],
    describe: Describe,
) -> Result<Vec<Tensor>, OpError> {
    let (dtype, first) = (dtype(call), &parameters[0]);
    let first = if first.len() == 1 { &program.reshape(first, &[])? } else { first };
    let start = program.cast(first, dtype)?.broadcast(&dims(call)?)?;
    sample(program, (&start, dtype), (&parameters[1..], describe), None)
}
