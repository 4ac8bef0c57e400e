//! Softmax and its logarithm.

use alloc::{vec, vec::Vec};

use crate::{
    DType,
    formats::samediff::rules::reduction::listed_or_all,
    ir,
    ops::{Call, OpError, Program, Tensor, working::common},
};

/// The softmax along an axis, in the working type.
pub(crate) fn softmax(program: &mut Program<'_>, x: &Tensor, axis: i64) -> Result<Tensor, OpError> {
    along_axis(program, ir::Softmax::Plain, x, axis)
}

pub(super) fn log_softmax(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let ([x], axis) = (call.exactly()?, call.args.int_or(0, -1));
    Ok(vec![along_axis(program, ir::Softmax::Logarithm, x, axis)?])
}

#[cfg_attr(target_os = "none", inline(always))]
fn along_axis(
    program: &mut Program<'_>,
    op: ir::Softmax,
    x: &Tensor,
    axis: i64,
) -> Result<Tensor, OpError> {
    let axes = listed_or_all(x, &[axis])?;
    let x = program.cast(x, common(x.dtype(), DType::F32))?;
    if axes.len() != 1 {
        // A scalar, or SameDiff's number for every axis, makes one row.
        let dims = program.emit(ir::ShapeOf, &[&x])?;
        let row = program.emit(ir::Flatten { axis: 0 }, &[&x])?;
        let row = program.emit(op, &[&row])?;
        return program.emit(ir::Reshape, &[&row, &dims]);
    }
    let last = x.rank() - 1;
    let axis = (0..last).find(|&axis| axes.contains(axis)).unwrap_or(last);
    let rows = program.move_axis(&x, axis, last)?;
    let rows = program.emit(op, &[&rows])?;
    program.move_axis(&rows, last, axis)
}
