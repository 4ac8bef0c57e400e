//! `concat` and `stack`.

use alloc::{vec, vec::Vec};

use super::operands::{axis_of, single_int};
use crate::{
    array::{Slice, Window, engine},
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
    let as_vector = |part: &Tensor| match part.rank() {
        0 => part.slice(&[Slice::NewAxis]),
        _ => Ok(part.clone()),
    };
    let parts: Vec<Tensor> = parts.iter().map(as_vector).collect::<Result<_, _>>()?;
    Ok(vec![concat(program, &parts, axis)?])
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
/// dims do not fit the others.
pub(crate) fn concat(
    program: &mut Program<'_>,
    parts: &[Tensor],
    axis: i64,
) -> Result<Tensor, OpError> {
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
    let mut step = program.step();
    let joined = step.write_as(first.dtype(), &dims)?;
    let (mut moves, mut start) = (Vec::with_capacity(filled.len()), 0);
    for part in &filled {
        let end = start + part.dims()[axis];
        moves.push((step.read_strided(part), whole.clone().slice_axis(axis as i64, start..end)?));
        start = end;
    }
    let [joined] = step.run(move |io| {
        let mut joined = io.target(joined);
        for (part, place) in &moves {
            engine::copy(joined.through(place, 0)?.into(), io.source(*part))?;
        }
        Ok(())
    })?;
    Ok(joined)
}

/// Joins tensors of the same dims along a new axis, in the dtype of the first.
pub(crate) fn stack(
    program: &mut Program<'_>,
    parts: &[Tensor],
    axis: i64,
) -> Result<Tensor, OpError> {
    let first = parts.first().ok_or(too_few(1, 0))?;
    let mut slices = vec![Slice::ALL; position(axis, first.rank() + 1)?];
    slices.push(Slice::NewAxis);
    let widen = |part: &Tensor| match part.dims() == first.dims() {
        true => part.slice(&slices),
        false => Err(OpError::shapes("equal dims", [first, part])),
    };
    let parts: Vec<Tensor> = parts.iter().map(widen).collect::<Result<_, _>>()?;
    concat(program, &parts, axis)
}
