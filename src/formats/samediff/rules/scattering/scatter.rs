//! Changing the rows or the slices that indices name.

use alloc::vec;

use crate::{
    DType,
    formats::samediff::rules::{
        Outputs,
        elementwise::{constant, divide},
        indices::as_indices,
    },
    ir::{Broadcast, Combine, Negatives, ScatterNd, Unary},
    ops::{Call, OpError, Program, Tensor, typed::working, working::is_float},
};

/// `x` with the slices at tuples of indices changed, in the working dtype if that takes arithmetic.
fn scatter(
    program: &mut Program<'_>,
    combine: Combine,
    [x, tuples, updates]: [&Tensor; 3],
) -> Result<Tensor, OpError> {
    let dtype = if combine == Combine::Replace { x.dtype() } else { working(x.dtype()) };
    let (x, updates) = (program.cast(x, dtype)?, program.cast(updates, dtype)?);
    let tuples = as_indices(program, tuples)?;
    program.emit(ScatterNd { combine, negatives: Negatives::Outside }, &[&x, &tuples, &updates])
}

/// The same for single indices into axis 0.
pub(super) fn scatter_rows(
    program: &mut Program<'_>,
    combine: Combine,
    inputs @ [x, indices, updates]: [&Tensor; 3],
) -> Result<Tensor, OpError> {
    let tuples = program.expand(indices, indices.rank()..indices.rank() + 1)?;
    scatter(program, combine, [x, &tuples, updates]).map_err(|error| error.about(inputs))
}

pub(super) fn at_tuples(call: &Call<'_>, program: &mut Program<'_>, combine: Combine) -> Outputs {
    Ok(vec![scatter(program, combine, call.exactly()?.each_ref())?])
}

pub(super) fn at_rows(call: &Call<'_>, program: &mut Program<'_>, combine: Combine) -> Outputs {
    Ok(vec![scatter_rows(program, combine, call.exactly()?.each_ref())?])
}

fn negated(program: &mut Program<'_>, updates: &Tensor, dtype: DType) -> Result<Tensor, OpError> {
    let updates = program.cast(updates, working(dtype))?;
    program.unary(Unary::Negate, &updates)
}

pub(super) fn subtract_at_tuples(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, tuples, updates] = call.exactly()?;
    let updates = negated(program, updates, x.dtype())?;
    Ok(vec![scatter(program, Combine::Add, [x, tuples, &updates])?])
}

pub(super) fn subtract_at_rows(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, indices, updates] = call.exactly()?;
    let updates = negated(program, updates, x.dtype())?;
    Ok(vec![scatter_rows(program, Combine::Add, [x, indices, &updates])?])
}

/// Each row is divided once, by the product of its updates, which is taken in 64 bits.
pub(super) fn divide_at_rows(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, indices, updates] = call.exactly()?;
    let wide = match x.dtype() {
        DType::U64 => DType::U64,
        dtype if is_float(dtype) => DType::F64,
        _ => DType::I64,
    };
    let one = constant(program, 1., wide)?;
    let ones = program.broadcast_like(&one, x)?;
    let divisors = scatter_rows(program, Combine::Multiply, [&ones, indices, updates])?;
    Ok(vec![divide(program, x, &divisors)?])
}

pub(super) fn onto_zeros(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [tuples, updates, dims] = call.exactly()?;
    let (zero, dims) = (constant(program, 0., working(updates.dtype()))?, program.as_list(dims)?);
    let zeros = program.emit(Broadcast, &[&zero, &dims])?;
    Ok(vec![scatter(program, Combine::Add, [&zeros, tuples, updates])?])
}
