//! `unstack`, `split` and `split_v`.

use alloc::vec::Vec;

use super::operands::{axis_of, single_int};
use crate::{
    DType,
    ir::Split,
    ops::{Args, Call, OpError, Program, Tensor, working::is_integer},
};

const MAX_PARTS: i64 = 1 << 20;

pub(crate) fn check_parts(program: &Program<'_>, parts: i64) -> Result<(), OpError> {
    if parts > MAX_PARTS {
        return Err(OpError::argument("the number of parts", parts, "at most 2^20"));
    }
    program.check_room_for_tensors(parts as u64)
}

pub(super) fn unstack_rule(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    unstack(program, x, call.args.int(0)?)
}

/// The tensor at each index of an axis.
pub(crate) fn unstack(
    program: &mut Program<'_>,
    x: &Tensor,
    axis: i64,
) -> Result<Vec<Tensor>, OpError> {
    let (axis, dim) = axis_of(x, axis)?;
    check_parts(program, dim)?;
    (0..dim).map(|index| program.index(x, axis, index)).collect()
}

pub(super) fn split(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let (x, axis) = match call.between(2)? {
        ([axis], [x]) if axis.rank() == 0 || x.len() != 1 => (x, Some(axis)),
        ([x], axis) => (x, axis.first()),
    };
    let axis = axis_from(call.args.ints.get(1), axis)?;
    let (parts, (axis, dim)) = (call.args.int(0)?, axis_of(x, axis)?);
    if parts < 1 || dim % parts != 0 {
        let value = format_args!("{parts} for a dim of {dim}");
        return Err(OpError::argument("the number of parts", value, "a divisor of the dim"));
    }
    check_parts(program, parts)?;
    let (axis, parts) = (axis as u32, parts as u32);
    (0..parts).map(|index| program.emit(Split { axis, parts, index }, &[x])).collect()
}

/// The data may be either input, so only an input that cannot be the axis settles it.
pub(super) fn split_dtype(inputs: &[DType], _: &Args, _: usize) -> Option<DType> {
    match *inputs {
        [only] => Some(only),
        [first, second] if first == second || !is_integer(first) && is_integer(second) => {
            Some(first)
        }
        [first, second] if is_integer(first) && !is_integer(second) => Some(second),
        _ => None,
    }
}

pub(super) fn split_v(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x, sizes], axis) = call.between(3)?;
    split_by(program, x, axis_from(call.args.ints.first(), axis.first())?, sizes.ints()?)
}

fn axis_from(argument: Option<&i64>, input: Option<&Tensor>) -> Result<i64, OpError> {
    argument.map_or_else(|| input.map_or(Ok(0), single_int), |&axis| Ok(axis))
}

/// Consecutive parts of an axis. One of the sizes may be -1, for what the others leave.
pub(crate) fn split_by(
    program: &mut Program<'_>,
    x: &Tensor,
    axis: i64,
    mut sizes: Vec<i64>,
) -> Result<Vec<Tensor>, OpError> {
    let (axis, dim) = axis_of(x, axis)?;
    check_parts(program, sizes.len() as i64)?;
    let open = sizes.iter().position(|&size| size == -1);
    let mut given = sizes.iter().enumerate().filter(|&(place, _)| Some(place) != open);
    let left =
        given.try_fold(dim, |left, (_, &size)| (0..=left).contains(&size).then(|| left - size));
    match (left, open) {
        (Some(left), Some(open)) => sizes[open] = left,
        (Some(0), None) => {}
        _ => {
            let value = format_args!("{sizes:?} for a dim of {dim}");
            return Err(OpError::argument(
                "the list of sizes",
                value,
                "one that adds up to the dim",
            ));
        }
    }
    let (mut end, last) = (0, sizes.len().saturating_sub(1));
    let part = |(place, size): (usize, i64)| {
        end += size;
        program.narrow(x, axis, (end - size, (place != last).then_some(end)))
    };
    sizes.into_iter().enumerate().map(part).collect()
}
