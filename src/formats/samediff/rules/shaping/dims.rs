//! Ops that give or take lists of dims.

use alloc::vec;

use super::operands::value_or;
use crate::{
    DType,
    formats::samediff::rules::{Outputs, indices::check_index_dtype},
    ir::{self, Broadcast, Dims, Operand, ShapeOf},
    ops::{Args, Call, OpError, Program, Tensor, typed::list},
};

pub(super) fn shapes_of(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let largest = call.inputs.iter().flat_map(Tensor::dims).max();
    check_index_dtype(call.args, largest.map_or(0, |&dim| dim.try_into().unwrap_or(usize::MAX)))?;
    call.inputs.iter().map(|x| program.emit(ShapeOf, &[x])).collect()
}

pub(super) fn broadcast_dims(call: &Call<'_>, _: &mut Program<'_>) -> Outputs {
    let [left, right] = call.exactly()?;
    let (lists, mut dims) = ([left.ints()?, right.ints()?], Dims::new());
    let operands = lists.each_ref().map(|dims| Operand::of::<u8>(dims, &[]));
    match ir::broadcast(&operands, &mut dims) {
        Ok(()) if dims.iter().all(|&dim| dim >= 0) => Ok(vec![list(&dims)?]),
        _ => Err(OpError::Shapes { expected: "dims that broadcast", found: lists.into() }),
    }
}

pub(super) fn created_dtype(args: &Args) -> Option<DType> {
    DType::from_code((*args.ints.get(1)?).try_into().ok()?).ok()
}

/// The elements are zeros, whether or not the op asks for that.
pub(super) fn create(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let ([dims], code) = (call.exactly()?, call.args.int(1)?);
    let wrong = || OpError::argument("the dtype", code, "the number of a dtype");
    let zero = value_or(program, None, 0., created_dtype(call.args).ok_or_else(wrong)?)?;
    let dims = program.as_list(dims)?;
    Ok(vec![program.emit(Broadcast, &[&zero, &dims])?])
}
