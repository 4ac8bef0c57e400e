//! `gather`, `gather_nd` and `embedding_lookup`.

use alloc::{vec, vec::Vec};

use crate::{
    formats::samediff::rules::{
        indices::{as_indices, take},
        shaping::{axis_of, single_int},
    },
    ir::{GatherNd, Negatives},
    ops::{Call, OpError, Program, Tensor, typed::list},
};

pub(super) fn gather(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], optional) = call.between(3)?;
    let axis = optional.get(1).map_or(Ok(call.args.int_or(0, 0)), single_int)?;
    let indices = match (optional, &call.args.ints[..]) {
        ([indices, ..], _) => indices.clone(),
        (_, [] | [_] | [_, _]) => Tensor::scalar(call.args.int(1)?)?,
        (_, [_, listed @ ..]) => list(listed)?,
    };
    Ok(vec![along(program, x, &indices, axis)?])
}

pub(super) fn embedding_lookup(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let [table, indices] = call.exactly()?;
    Ok(vec![along(program, table, indices, 0)?])
}

pub(super) fn gather_nd(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let [x, indices] = call.exactly()?;
    let indices = as_indices(program, indices)?;
    Ok(vec![program.emit(GatherNd { batch: 0, negatives: Negatives::Outside }, &[x, &indices])?])
}

fn along(
    program: &mut Program<'_>,
    x: &Tensor,
    indices: &Tensor,
    axis: i64,
) -> Result<Tensor, OpError> {
    let (indices, axis) = (as_indices(program, indices)?, axis_of(x, axis)?.0);
    take(program, [x, &indices], axis, 0)
}
