//! Views that reorder, add, drop and reverse axes.

use alloc::{vec, vec::Vec};

use super::operands::{arguments_or, input_or, single_int};
use crate::{
    array::Slice,
    ops::{Call, OpError, Program, Tensor},
    shape::axes::{AxisSet, position},
};

pub(super) fn permute(call: &Call<'_>, _: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], order) = call.between(2)?;
    Ok(vec![match &input_or(order, &call.args.ints)?[..] {
        [] => x.viewed(&|window| Ok(window.transpose()))?,
        order => x.permute(order)?,
    }])
}

pub(super) fn expand_dims(call: &Call<'_>, _: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], axis) = call.between(2)?;
    let axis = match axis {
        [axis] if call.args.ints.is_empty() => single_int(axis)?,
        _ => call.args.int(0)?,
    };
    Ok(vec![with_new_axis(x, axis)?])
}

/// The tensor with a dim of 1 at this axis of the result.
pub(super) fn with_new_axis(x: &Tensor, axis: i64) -> Result<Tensor, OpError> {
    let mut slices = vec![Slice::ALL; position(axis, x.rank() + 1)?];
    slices.push(Slice::NewAxis);
    x.slice(&slices)
}

pub(super) fn squeeze(call: &Call<'_>, _: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], axes) = call.between(2)?;
    let listed = arguments_or(&call.args.ints, axes)?;
    let axes = AxisSet::merging_repeats(&listed, x.rank())?;
    let goes = |axis| x.dims()[axis] == 1 && (listed.is_empty() || axes.contains(axis));
    slice_where(x, &goes, Slice::Index(0))
}

pub(super) fn reverse(call: &Call<'_>, _: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], axes) = call.between(2)?;
    let axes = AxisSet::distinct(&input_or(axes, &call.args.ints)?, x.rank())?;
    slice_where(x, &|axis| axes.contains(axis), Slice::ALL.step_by(-1))
}

fn slice_where(
    x: &Tensor,
    is_chosen: &dyn Fn(usize) -> bool,
    slice: Slice,
) -> Result<Vec<Tensor>, OpError> {
    let slices = (0..x.rank()).map(|axis| if is_chosen(axis) { slice } else { Slice::ALL });
    Ok(vec![x.slice(&slices.collect::<Vec<_>>())?])
}
