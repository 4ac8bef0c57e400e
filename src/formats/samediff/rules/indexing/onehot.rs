//! `onehot`.

use alloc::{vec, vec::Vec};

use crate::{
    DType,
    formats::samediff::rules::shaping::value_or,
    ir::{Negatives, OneHot},
    ops::{Args, Call, OpError, Program, Tensor},
    shape::axes::position,
};

pub(super) fn dtype(args: &Args) -> DType {
    args.dtype_or(DType::F32)
}

pub(super) fn onehot(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let (([indices], optional), args) = (call.between(4)?, call.args);
    let depth = match optional {
        // ND4J's importer leaves the argument at 0 where the depth is an input.
        [depth, ..] if args.int_or(1, 0) <= 0 => program.as_list(depth)?,
        _ => Tensor::scalar(args.int(1)?)?,
    };
    let (axis, dtype) = (position(args.int_or(0, -1), indices.rank() + 1)? as u32, dtype(args));
    let on = value_or(program, optional.get(1), args.float_or(0, 1.), dtype)?;
    let off = value_or(program, optional.get(2), args.float_or(1, 0.), dtype)?;
    let indices = match indices.dtype() {
        DType::I32 => indices.clone(),
        _ => program.cast(indices, DType::I64)?,
    };
    let op = OneHot { axis, negatives: Negatives::Outside };
    Ok(vec![program.emit(op, &[&indices, &on, &off, &depth])?])
}
