//! `concat` and `stack`.

use alloc::{vec, vec::Vec};

use super::operands::{axis_of, single_int};
use crate::{
    ir::Concat,
    ops::{Call, OpError, Program, Tensor},
    shape::axes::position,
};

pub(super) fn concat_rule(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let (parts, axis) = match (call.args.bool_or(0, false), call.inputs) {
        (true, [parts @ .., axis]) if !parts.is_empty() => (parts, single_int(axis)?),
        (true, few) => return Err(too_few(2, few.len())),
        (false, parts) => (parts, call.args.int(0)?),
    };
    Ok(vec![concat(program, parts, axis)?])
}

pub(super) fn stack_rule(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    Ok(vec![stack(program, call.inputs, call.args.int_or(0, 0))?])
}

fn too_few(min: usize, found: usize) -> OpError {
    OpError::InputCount { min, max: usize::MAX, found }
}

/// Joins tensors along an axis, in the dtype of the first. One without elements is left out if its
/// dims do not fit the others, and one of rank 0 counts as a vector.
pub(crate) fn concat(
    program: &mut Program<'_>,
    parts: &[Tensor],
    axis: i64,
) -> Result<Tensor, OpError> {
    let widen = |part: &Tensor| program.expand(part, 0..usize::from(part.rank() == 0));
    let parts = parts.iter().map(widen).collect::<Result<Vec<_>, _>>()?;
    let first = parts.first().ok_or(too_few(1, 0))?;
    let model = parts.iter().find(|part| !part.is_empty()).unwrap_or(first);
    let (axis, _) = axis_of(model, axis)?;
    let fits = |part: &Tensor| {
        let mut pairs = part.dims().iter().zip(model.dims()).enumerate();
        part.rank() == model.rank() && pairs.all(|(at, (a, b))| at == axis || a == b)
    };
    let kept = parts.iter().filter(|part| !part.is_empty() || fits(part));
    let kept = kept.map(|part| program.cast(part, first.dtype())).collect::<Result<Vec<_>, _>>()?;
    program.emit(Concat { axis: axis as u32 }, &kept.iter().collect::<Vec<_>>())
}

/// Joins tensors of the same dims along a new axis, in the dtype of the first.
pub(crate) fn stack(
    program: &mut Program<'_>,
    parts: &[Tensor],
    axis: i64,
) -> Result<Tensor, OpError> {
    let first = parts.first().ok_or(too_few(1, 0))?;
    let place = position(axis, first.rank() + 1)?;
    let widen = |part: &Tensor| match part.dims() == first.dims() {
        true => program.expand(part, place..place + 1),
        false => Err(OpError::shapes("equal dims", [first, part])),
    };
    let parts: Vec<Tensor> = parts.iter().map(widen).collect::<Result<_, _>>()?;
    concat(program, &parts, axis)
}
