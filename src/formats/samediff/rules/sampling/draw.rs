//! The steps that draw, and their parameters.

use alloc::vec::Vec;

use crate::{
    DType,
    array::Element,
    match_dtype,
    ops::{Call, Io, OpError, Program, Tensor},
    random::{Algorithm, Distribution, Draw, Generator, Real},
};

/// The `N` parameters of an op: the inputs after the first, or else the float arguments.
pub(super) fn parameters<const N: usize>(call: &Call<'_>) -> Result<Vec<Tensor>, OpError> {
    match call.inputs {
        [] | [_] => (0..N).map(|index| Tensor::scalar(call.args.float(index)?)).collect(),
        [_, given @ ..] if given.len() == N => Ok(given.to_vec()),
        all => Err(OpError::InputCount { min: N + 1, max: N + 1, found: all.len() }),
    }
}

fn check_single(parameters: &[Tensor]) -> Result<(), OpError> {
    match parameters.iter().find(|parameter| parameter.len() != 1) {
        Some(parameter) => Err(OpError::shapes("a parameter of one element", [parameter])),
        None => Ok(()),
    }
}

/// The state that an op's own seed stands for. Its step then draws what libnd4j does, every time.
#[derive(Clone, Copy)]
pub(super) struct Seed {
    pub root: i64,
    pub node: i64,
}

/// Has `fill` draw so many values. The run's generator moves on whether it is used or not.
fn drawing(io: &Io<'_>, seed: Option<Seed>, len: usize, fill: impl FnOnce(&mut Generator)) {
    let mut shared = io.generator();
    fill(&mut seed.map_or(shared.clone(), |Seed { root, node }| {
        Generator::from_states(root, node).with_algorithm(Algorithm::Libnd4j)
    }));
    shared.rewind(len as u64);
}

/// Makes a distribution of its parameters, which are followed by zeros.
pub(super) type Describe = fn([f64; 4]) -> Distribution<f64>;

/// What a distribution makes of each element of `start`, drawn in a float dtype.
pub(super) fn sample(
    program: &mut Program<'_>,
    (start, dtype): (&Tensor, DType),
    (parameters, describe): (&[Tensor], Describe),
    seed: Option<Seed>,
) -> Result<Vec<Tensor>, OpError> {
    check_single(parameters)?;
    match_dtype!(dtype, float T => sample_as::<T>(program, start, (parameters, describe), seed),
        _ => Err(OpError::DType { expected: "a float dtype", found: dtype }))
}

fn sample_as<T: Element + Real>(
    program: &mut Program<'_>,
    start: &Tensor,
    (parameters, describe): (&[Tensor], Describe),
    seed: Option<Seed>,
) -> Result<Vec<Tensor>, OpError> {
    let mut step = program.step();
    let (y, start) = (step.write::<T>(start.dims())?, step.read::<T>(start)?);
    let parameters: Vec<_> =
        parameters.iter().map(|it| step.read::<f64>(it)).collect::<Result<_, _>>()?;
    let results = step.run::<1>(move |io| {
        let value = |index| parameters.get(index).map_or(0., |&key| io.read::<f64>(key)[0]);
        let distribution = describe(core::array::from_fn(value)).map(Element::cast);
        let y = io.write(y);
        y.copy_from_slice(io.read(start));
        drawing(io, seed, y.len(), |generator| generator.fill(y, distribution));
        Ok(())
    })?;
    Ok(results.into())
}

/// Values from the first of two bounds up to the second, drawn in any numeric dtype.
pub(super) fn between(
    program: &mut Program<'_>,
    (dims, dtype): (&[i64], DType),
    bounds: &[Tensor],
    seed: Option<Seed>,
) -> Result<Vec<Tensor>, OpError> {
    check_single(bounds)?;
    match_dtype!(dtype, number T => between_as::<T>(program, dims, bounds, seed),
        _ => Err(OpError::DType { expected: "a numeric dtype", found: dtype }))
}

fn between_as<T: Element + Draw>(
    program: &mut Program<'_>,
    dims: &[i64],
    bounds: &[Tensor],
    seed: Option<Seed>,
) -> Result<Vec<Tensor>, OpError> {
    let mut step = program.step();
    let (from, to) = (step.read::<T>(&bounds[0])?, step.read::<T>(&bounds[1])?);
    let y = step.write::<T>(dims)?;
    let results = step.run::<1>(move |io| {
        let (y, from, to) = (io.write(y), io.read(from)[0], io.read(to)[0]);
        drawing(io, seed, y.len(), |generator| generator.fill_uniform(y, from, to));
        Ok(())
    })?;
    Ok(results.into())
}
