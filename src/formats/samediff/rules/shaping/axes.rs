//! Ops that reorder, add, drop and reverse axes.

use alloc::{vec, vec::Vec};

use super::operands::{arguments_or, input_or, single_int};
use crate::{
    ArrayError,
    ir::{Squeeze, StridedSlice},
    ops::{Call, OpError, Program, Tensor, typed::list},
    shape::axes::{AxisSet, position},
};

pub(super) fn permute(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], order) = call.between(2)?;
    let (order, rank) = (input_or(order, &call.args.ints)?, x.rank());
    if order.is_empty() {
        return Ok(vec![program.permute(x, (0..rank).rev())?]);
    } else if order.len() != rank {
        return Err(ArrayError::RankMismatch { given: order.len(), rank }.into());
    }
    let order = order.iter().map(|&axis| position(axis, rank)).collect::<Result<Vec<_>, _>>()?;
    Ok(vec![program.permute(x, order)?])
}

pub(super) fn expand_dims(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let ([x], axis) = call.between(2)?;
    let axis = match axis {
        [axis] if call.args.ints.is_empty() => single_int(axis)?,
        _ => call.args.int(0)?,
    };
    let axis = position(axis, x.rank() + 1)?;
    Ok(vec![program.expand(x, axis..axis + 1)?])
}

/// A listed axis whose dim is not 1 stays.
pub(super) fn squeeze(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], axes) = call.between(2)?;
    let listed = arguments_or(&call.args.ints, axes)?;
    let axes = AxisSet::merging_repeats(&listed, x.rank())?;
    let goes = |&axis: &usize| x.dims()[axis] == 1 && (listed.is_empty() || axes.contains(axis));
    let axes = (0..x.rank()).filter(goes).fold(0, |set, axis| set | 1 << axis);
    Ok(vec![program.emit(Squeeze { axes }, &[x])?])
}

pub(super) fn reverse(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], axes) = call.between(2)?;
    let axes = AxisSet::distinct(&input_or(axes, &call.args.ints)?, x.rank())?;
    let steps: Vec<i64> = (0..x.rank()).map(|it| if axes.contains(it) { -1 } else { 1 }).collect();
    let whole = StridedSlice { open_starts: u64::MAX, open_ends: u64::MAX, ..Default::default() };
    // The starts and the ends are open, so any list of the right length does for them.
    let steps = list(&steps)?;
    Ok(vec![program.emit(whole, &[x, &steps, &steps, &steps])?])
}
