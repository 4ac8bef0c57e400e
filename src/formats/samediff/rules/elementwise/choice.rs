//! Choosing and locating by a condition.

use alloc::{vec, vec::Vec};

use crate::{
    DType,
    ir::Select,
    ops::{Args, Call, OpError, Program, Tensor},
};

pub(super) fn select(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [condition, a, b] = call.exactly()?;
    let is_per_row = condition.rank() <= 1 && a.dims().starts_with(condition.dims());
    if a.dims() != b.dims() {
        return Err(OpError::shapes("alternatives of one shape", [a, b]));
    } else if condition.dims() != a.dims() && !is_per_row && condition.len() != 1 {
        return Err(OpError::shapes("a condition for each element or each row", [condition, a]));
    }
    let condition = match condition.rank() {
        rank if rank == a.rank() => condition.clone(),
        1 if a.rank() > 1 => program.expand(condition, 1..a.rank())?,
        _ => program.reshape(condition, &[])?,
    };
    let (b, condition) = (program.cast(b, a.dtype())?, program.cast(&condition, DType::Bool)?);
    Ok(vec![program.emit(Select, &[a, &b, &condition])?])
}

pub(super) fn where_dtype(inputs: &[DType], _: &Args, _: usize) -> Option<DType> {
    Some(inputs.get(1).copied().unwrap_or(DType::I64))
}

pub(super) fn select_or_locate(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let [condition] = call.inputs else { return select(call, program) };
    Ok(vec![program.locate(condition)?])
}
