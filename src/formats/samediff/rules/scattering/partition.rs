//! Dealing rows out to several results, and putting them together again.

use alloc::{vec, vec::Vec};

use super::scatter::scatter_rows;
use crate::{
    array::room,
    formats::samediff::rules::{
        Outputs,
        indices::{known_indices, place, take},
        shaping::{check_parts, concat, zeros},
    },
    ir::Combine,
    ops::{Call, OpError, Program, Tensor, typed::list},
};

/// `x` with one axis in place of those that it shares with `indices`.
fn as_rows(program: &mut Program<'_>, x: &Tensor, indices: &Tensor) -> Result<Tensor, OpError> {
    match x.dims().strip_prefix(indices.dims()) {
        Some(row) => program.reshape(x, &[&[indices.len() as i64], row].concat()),
        None => Err(OpError::shapes("an index for each row", [x, indices])),
    }
}

pub(super) fn partition(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let ([x, parts], count) = (call.exactly()?, call.args.int(0)?);
    if count < 1 {
        return Err(OpError::argument("the number of parts", count, "at least 1"));
    }
    check_parts(program, count)?;
    let rows = as_rows(program, x, parts)?;
    let mut members = room::filled(Vec::new(), count as usize)?;
    for (row, part) in (0..).zip(known_indices(program, parts)?) {
        room::push(&mut members[place(part, count)?], row)?;
    }
    members.iter().map(|members| take(program, [&rows, &list(members)?], 0, 0)).collect()
}

pub(super) fn stitch(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let (indices, parts) = call.inputs.split_at(call.inputs.len() / 2);
    if indices.is_empty() || indices.len() != parts.len() {
        return Err(OpError::shapes("some indices, and then as many parts", call.inputs));
    }
    let (mut places, mut rows) = (Vec::new(), Vec::new());
    for (indices, part) in indices.iter().zip(parts) {
        program.check_room::<i64>(places.len() as u64 + indices.len() as u64)?;
        room::reserve(&mut places, indices.len())?;
        places.extend(known_indices(program, indices)?);
        rows.push(as_rows(program, part, indices)?);
    }
    let rows = concat(program, &rows, 0)?;
    let count = places.iter().max().map_or(0, |last| last.saturating_add(1).max(1));
    let start = zeros(rows.dtype(), &[&[count], &rows.dims()[1..]].concat())?;
    Ok(vec![scatter_rows(program, Combine::Replace, [&start, &list(&places)?, &rows])?])
}
