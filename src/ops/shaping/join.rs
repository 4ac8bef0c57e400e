//! `concat` and `stack`.

use alloc::{vec, vec::Vec};

use super::{
    axes::with_new_axis,
    operands::{axis_of, single_int},
};
use crate::{
    array::{Slice, Window, engine},
    ops::{Call, OpError, Program, Tensor},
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
    let widen = |part: &Tensor| part.slice(if part.rank() == 0 { &[Slice::NewAxis] } else { &[] });
    let parts = &parts.iter().map(widen).collect::<Result<Vec<_>, _>>()?;
    let first = parts.first().ok_or(too_few(1, 0))?;
    let model = parts.iter().find(|part| !part.is_empty()).unwrap_or(first);
    let (axis, _) = axis_of(model, axis)?;
    let mut dims = model.dims().to_vec();
    dims[axis] = 0;
    let mut filled = Vec::new();
    for part in parts {
        let mut pairs = part.dims().iter().zip(&dims).enumerate();
        if part.rank() == dims.len() && pairs.all(|(at, (a, b))| at == axis || a == b) {
            let total = dims[axis].checked_add(part.dims()[axis]);
            dims[axis] = total.ok_or_else(|| OpError::shapes("a total below 2^63", parts))?;
        } else if !part.is_empty() {
            return Err(OpError::shapes("dims that differ only on the axis", [model, part]));
        }
        if !part.is_empty() {
            filled.push(program.cast(part, first.dtype())?);
        }
    }
    if let [only] = &filled[..] {
        return Ok(only.clone());
    }

    let whole = Window::dense(first.dtype(), &dims)?;
    let (mut pieces, mut start) = (Vec::with_capacity(filled.len()), 0);
    for part in filled {
        let end = start + part.dims()[axis];
        pieces.push((part, whole.clone().slice_axis(axis as i64, start..end)?));
        start = end;
    }
    assemble(program, &whole, pieces)
}

/// A tensor laid out as `whole`, of pieces that are each broadcast to their window on it. The
/// windows must cover it.
pub(super) fn assemble(
    program: &mut Program<'_>,
    whole: &Window,
    pieces: Vec<(Tensor, Window)>,
) -> Result<Tensor, OpError> {
    let mut step = program.step();
    let result = step.write_as(whole.dtype(), whole.dims())?;
    let filled = pieces.into_iter().filter(|(_, place)| !place.is_empty());
    let moves: Vec<_> = filled.map(|(piece, place)| (step.read_strided(&piece), place)).collect();
    let [result] = step.run(move |io| {
        let mut result = io.target(result);
        for (piece, place) in &moves {
            engine::copy(result.through(place, 0)?.into(), io.source(*piece))?;
        }
        Ok(())
    })?;
    Ok(result)
}

/// Joins tensors of the same dims along a new axis, in the dtype of the first.
pub(crate) fn stack(
    program: &mut Program<'_>,
    parts: &[Tensor],
    axis: i64,
) -> Result<Tensor, OpError> {
    let first = parts.first().ok_or(too_few(1, 0))?;
    let widen = |part: &Tensor| match part.dims() == first.dims() {
        true => with_new_axis(part, axis),
        false => Err(OpError::shapes("equal dims", [first, part])),
    };
    let parts: Vec<Tensor> = parts.iter().map(widen).collect::<Result<_, _>>()?;
    concat(program, &parts, axis)
}
