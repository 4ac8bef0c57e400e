//! Ops that go through each row in sequence: searches for an extreme, and running totals.

use alloc::{vec, vec::Vec};

use super::{Reducing, input_and_axes};
use crate::{
    DType,
    array::Element,
    ir::{Accumulation, Bound, Direction, Reduction, Scan},
    match_dtype,
    ops::{Args, Call, OpError, Program, Tensor, typed::working, working::is_integer},
};

pub(super) fn index_dtype(_: &[DType], args: &Args, _: usize) -> Option<DType> {
    Some(args.dtype_or(DType::I64))
}

pub(super) fn index_of_extreme(
    call: &Call<'_>,
    program: &mut Program<'_>,
    kind: Reduction,
) -> Result<Vec<Tensor>, OpError> {
    let (of, dtype) = (Reducing::of(call)?, call.args.dtype_or(DType::I64));
    if !is_integer(dtype) {
        return Err(OpError::DType { expected: "an integer dtype for indices", found: dtype });
    } else if match_dtype!(dtype, integer Index => of.count() - 1. > Index::MAX.cast(), _ => false)
    {
        let value = format_args!("{dtype} for {} elements", of.count());
        return Err(OpError::argument("the dtype", value, "one that holds every index"));
    }
    Ok(vec![of.emit(program, kind, working(of.x.dtype()))?])
}

pub(super) fn running(
    call: &Call<'_>,
    program: &mut Program<'_>,
    kind: Accumulation,
) -> Result<Vec<Tensor>, OpError> {
    let (x, axes) = input_and_axes(call, call.args.ints.get(2..).unwrap_or_default())?;
    let bound = if call.args.int_or(0, 0) == 0 { Bound::Inclusive } else { Bound::Exclusive };
    let direction =
        if call.args.int_or(1, 0) == 0 { Direction::Forward } else { Direction::Backward };
    let x = program.cast(x, working(x.dtype()))?;
    Ok(vec![program.emit(Scan { kind, axes: axes.bits(), direction, bound }, &[&x])?])
}
