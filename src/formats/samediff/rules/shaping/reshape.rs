//! `reshape` and `flatten_2d`.

use alloc::{vec, vec::Vec};

use super::operands::list_or;
use crate::{
    ir::{Flatten, Reshape},
    ops::{Call, OpError, Program, Tensor},
    shape::axes::position,
};

/// The negated characters `c` and `f`, which may come before the dims. In ND4J they choose how the
/// result is stored, and not which element goes where.
const ROW_MAJOR: i64 = -99;
const COLUMN_MAJOR: i64 = -102;

pub(super) fn reshape(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], shape) = call.between(2)?;
    let ([ROW_MAJOR | COLUMN_MAJOR, listed @ ..] | listed) = &call.args.ints[..];
    let dims = list_or(program, shape, listed)?;
    Ok(vec![program.emit(Reshape, &[x, &dims])?])
}

pub(super) fn flatten_2d(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    let axis = call.args.int(0)?;
    let axis = if axis == x.rank() as i64 { x.rank() } else { position(axis, x.rank())? };
    Ok(vec![program.emit(Flatten { axis: axis as u32 }, &[x])?])
}
