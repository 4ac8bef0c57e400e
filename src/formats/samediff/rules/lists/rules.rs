//! The ops on lists. Each takes an optional flow after its other inputs.

use alloc::{vec, vec::Vec};

use super::list::List;
use crate::{
    DType,
    array::room,
    formats::samediff::rules::shaping::{concat, single_int, split_by, stack, unstack, zeros},
    ops::{Call, OpError, Program, Tensor},
};

/// The listed indices, where a lone -1 stands for all below `len`.
fn indices_or_all(indices: &Tensor, len: i64) -> Result<Vec<i64>, OpError> {
    let listed = indices.ints()?;
    Ok(if listed == [-1] { room::collect(0..len)? } else { listed })
}

fn elements(program: &Program<'_>, list: List, indices: &[i64]) -> Result<Vec<Tensor>, OpError> {
    program.check_room_for_tensors(indices.len() as u64)?;
    room::try_collect(indices.iter().map(|&index| list.get(program, index)))
}

/// Neither the declared size nor the shape of the elements is read, as lists grow and hold any.
pub(super) fn create(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    call.between::<0>(2)?;
    let list = List::create(program)?;
    Ok(vec![list.handle()?, list.flow()?])
}

pub(super) fn write(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([handle, index, value], _) = call.between(4)?;
    let list = List::find(program, handle)?;
    list.set(program, &[single_int(index)?], vec![value.clone()])?;
    Ok(vec![list.flow()?])
}

pub(super) fn read(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([handle, index], _) = call.between(3)?;
    Ok(vec![List::find(program, handle)?.get(program, single_int(index)?)?])
}

pub(super) fn size(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([handle], _) = call.between(2)?;
    Ok(vec![Tensor::scalar(List::find(program, handle)?.len(program) as i32)?])
}

pub(super) fn gather(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([handle, indices], _) = call.between(3)?;
    let list = List::find(program, handle)?;
    let parts = elements(program, list, &indices_or_all(indices, list.len(program))?)?;
    if !parts.is_empty() {
        return Ok(vec![stack(program, &parts, 0)?]);
    }
    // The last element, which is never a gap, is the model for a stack of none.
    Ok(vec![match list.get(program, list.len(program) - 1) {
        Ok(model) => zeros(model.dtype(), &[&[0], model.dims()].concat())?,
        Err(_) => zeros(DType::F32, &[0])?,
    }])
}

pub(super) fn scatter(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([handle, indices, value], _) = call.between(4)?;
    let (list, rows) = (List::find(program, handle)?, unstack(program, value, 0)?);
    let places = indices_or_all(indices, rows.len() as i64)?;
    if places.len() != rows.len() {
        return Err(OpError::shapes("an index for each row", [indices, value]));
    }
    list.set(program, &places, rows)?;
    Ok(vec![list.flow()?])
}

pub(super) fn split(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([handle, value, lengths], _) = call.between(4)?;
    let (list, parts) =
        (List::find(program, handle)?, split_by(program, value, 0, lengths.ints()?)?);
    list.set(program, &room::collect(0..parts.len() as i64)?, parts)?;
    Ok(vec![list.flow()?])
}

pub(super) fn join(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([handle], _) = call.between(2)?;
    let list = List::find(program, handle)?;
    let parts = elements(program, list, &room::collect(0..list.len(program))?)?;
    Ok(vec![if parts.is_empty() { zeros(DType::F32, &[0])? } else { concat(program, &parts, 0)? }])
}
