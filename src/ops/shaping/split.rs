//! `unstack`, `split` and `split_v`, whose outputs are views.

use alloc::{vec, vec::Vec};

use super::operands::{axis_of, single_int};
use crate::{
    DType,
    ops::{Args, Call, OpError, Program, Tensor, working::is_integer},
};

const MAX_PARTS: i64 = 1 << 20;

fn check_parts(program: &Program<'_>, parts: i64) -> Result<(), OpError> {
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
    program: &Program<'_>,
    x: &Tensor,
    axis: i64,
) -> Result<Vec<Tensor>, OpError> {
    let (_, dim) = axis_of(x, axis)?;
    check_parts(program, dim)?;
    (0..dim).map(|index| x.slice_axis(axis, index)).collect()
}

pub(super) fn split(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let (x, axis) = match call.between(2)? {
        ([axis], [x]) if axis.rank() == 0 || x.len() != 1 => (x, Some(axis)),
        ([x], axis) => (x, axis.first()),
    };
    let axis = axis_from(call.args.ints.get(1), axis)?;
    let (parts, (_, dim)) = (call.args.int(0)?, axis_of(x, axis)?);
    if parts < 1 || dim % parts != 0 {
        let value = format_args!("{parts} for a dim of {dim}");
        return Err(OpError::argument("the number of parts", value, "a divisor of the dim"));
    }
    check_parts(program, parts)?;
    split_by(program, x, axis, vec![dim / parts; parts as usize])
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
    program: &Program<'_>,
    x: &Tensor,
    axis: i64,
    mut sizes: Vec<i64>,
) -> Result<Vec<Tensor>, OpError> {
    let (_, dim) = axis_of(x, axis)?;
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
    let mut end = 0;
    let part = |size| {
        end += size;
        x.slice_axis(axis, end - size..end)
    };
    sizes.into_iter().map(part).collect()
}
