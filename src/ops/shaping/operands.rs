//! Reading axes and lists that may come as arguments or as inputs.

use alloc::vec::Vec;

use crate::{
    ops::{OpError, Tensor},
    shape::axes::position,
};

/// The one integer of an input.
pub(crate) fn single_int(tensor: &Tensor) -> Result<i64, OpError> {
    if tensor.len() != 1 {
        return Err(OpError::shapes("a single integer", [tensor]));
    }
    Ok(tensor.ints()?[0])
}

/// The place and the dim of an axis that may count from the end.
pub(crate) fn axis_of(tensor: &Tensor, axis: i64) -> Result<(usize, i64), OpError> {
    let axis = position(axis, tensor.rank())?;
    Ok((axis, tensor.dims()[axis]))
}

/// The integers of the input if it is there, and else the arguments.
pub(super) fn input_or(input: &[Tensor], arguments: &[i64]) -> Result<Vec<i64>, OpError> {
    input.first().map_or_else(|| Ok(arguments.to_vec()), Tensor::ints)
}

/// The arguments if there are any, and else the integers of the input if it is there.
pub(super) fn arguments_or(arguments: &[i64], input: &[Tensor]) -> Result<Vec<i64>, OpError> {
    input_or(if arguments.is_empty() { input } else { &[] }, arguments)
}
