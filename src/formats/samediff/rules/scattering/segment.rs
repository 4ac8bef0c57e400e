//! Reducing the rows that share an id.

use alloc::vec;

use super::scatter::scatter_rows;
use crate::{
    DType,
    formats::samediff::rules::{
        Outputs,
        elementwise::{constant, divide},
        indices::known_indices,
        shaping::single_int,
    },
    ir::{Binary, Broadcast, Combine, Concat, ShapeOf},
    match_dtype,
    ops::{
        Call, OpError, Program, Tensor,
        typed::{list, working},
    },
};

/// `value` in a row for each of `count` segments, with the dims that `x` has beyond those of `ids`.
fn filled(
    program: &mut Program<'_>,
    value: &Tensor,
    count: i64,
    [x, ids]: [&Tensor; 2],
) -> Result<Tensor, OpError> {
    if count < 0 {
        return Err(OpError::argument("the number of segments", count, "at least 0"));
    } else if !x.dims().starts_with(ids.dims()) {
        return Err(OpError::shapes("an id for each row", [x, ids]));
    }
    let dims = program.emit(ShapeOf, &[x])?;
    let row = program.narrow(&dims, 0, (ids.rank() as i64, None))?;
    let dims = program.emit(Concat { axis: 0 }, &[&list(&[count])?, &row])?;
    program.emit(Broadcast, &[value, &dims])
}

/// The finite value that changes nothing when it is combined with another.
fn neutral(program: &mut Program<'_>, combine: Combine, dtype: DType) -> Result<Tensor, OpError> {
    let is_low = combine == Combine::Maximum;
    match combine {
        Combine::Maximum | Combine::Minimum => match_dtype!(dtype,
            number T => Tensor::scalar(if is_low { T::MIN } else { T::MAX }),
            _ => Tensor::scalar(!is_low)),
        Combine::Multiply => constant(program, 1., working(dtype)),
        _ => constant(program, 0., working(dtype)),
    }
}

pub(super) fn unsorted(call: &Call<'_>, program: &mut Program<'_>, combine: Combine) -> Outputs {
    let ([x, ids], count) = call.between(3)?;
    let count = count.first().map_or_else(|| call.args.int(0), single_int)?;
    let neutral = neutral(program, combine, x.dtype())?;
    let start = filled(program, &neutral, count, [x, ids])?;
    Ok(vec![scatter_rows(program, combine, [&start, ids, x])?])
}

/// The number of segments that a vector of ascending ids names.
fn count_sorted(program: &Program<'_>, ids: &Tensor) -> Result<i64, OpError> {
    if ids.rank() != 1 {
        return Err(OpError::shapes("a vector of ids", [ids]));
    }
    let ids = known_indices(program, ids)?;
    if let Some(pair) = ids.windows(2).find(|pair| pair[0] > pair[1]) {
        return Err(OpError::argument("a pair of ids", pair, "in ascending order"));
    }
    Ok(ids.last().map_or(0, |last| last.saturating_add(1).max(1)))
}

fn reduce_sorted(
    program: &mut Program<'_>,
    combine: Combine,
    [x, ids]: [&Tensor; 2],
) -> Result<Tensor, OpError> {
    let of_no_rows = if combine == Combine::Multiply { 1. } else { 0. };
    let of_no_rows = constant(program, of_no_rows, working(x.dtype()))?;
    let mut start = filled(program, &of_no_rows, count_sorted(program, ids)?, [x, ids])?;
    if matches!(combine, Combine::Maximum | Combine::Minimum) {
        start = scatter_rows(program, Combine::Replace, [&start, ids, x])?;
    }
    scatter_rows(program, combine, [&start, ids, x])
}

pub(super) fn sorted(call: &Call<'_>, program: &mut Program<'_>, combine: Combine) -> Outputs {
    Ok(vec![reduce_sorted(program, combine, call.exactly()?.each_ref())?])
}

pub(super) fn sorted_mean(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, ids] = call.exactly()?;
    let (sums, one) = (reduce_sorted(program, Combine::Add, [x, ids])?, Tensor::scalar(1_i64)?);
    let ones = program.broadcast_like(&one, ids)?;
    let sizes = reduce_sorted(program, Combine::Add, [&ones, ids])?;
    let sizes = program.binary(Binary::Maximum, &sizes, &one)?;
    let sizes = program.expand(&sizes, 1..x.rank())?;
    Ok(vec![divide(program, &sums, &sizes)?])
}
