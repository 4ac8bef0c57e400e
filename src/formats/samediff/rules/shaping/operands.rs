//! Reading axes, lists and values that may come as arguments or as inputs.

use alloc::vec::Vec;

use crate::{
    DType, NdArray,
    array::Guard,
    ops::{OpError, Program, Tensor, typed::list},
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

/// The same as a list for a typed op, which may follow from shapes.
pub(super) fn list_or(
    program: &mut Program<'_>,
    input: &[Tensor],
    arguments: &[i64],
) -> Result<Tensor, OpError> {
    input.first().map_or_else(|| list(arguments), |input| program.as_list(input))
}

/// The arguments if there are any, and else the integers of the input if it is there.
pub(super) fn arguments_or(arguments: &[i64], input: &[Tensor]) -> Result<Vec<i64>, OpError> {
    input_or(if arguments.is_empty() { input } else { &[] }, arguments)
}

/// The one element of an input, which need not be known, at rank 0 and in `dtype`.
pub(crate) fn single_value(
    program: &mut Program<'_>,
    tensor: &Tensor,
    dtype: DType,
) -> Result<Tensor, OpError> {
    if tensor.len() != 1 {
        return Err(OpError::shapes("a single value", [tensor]));
    }
    let value = program.reshape(tensor, &[])?;
    program.cast(&value, dtype)
}

/// As [`single_value`], for a value to fill with, which must lie within the range of `dtype`.
pub(crate) fn filler(
    program: &mut Program<'_>,
    tensor: &Tensor,
    dtype: DType,
) -> Result<Tensor, OpError> {
    let value = single_value(program, tensor, tensor.dtype())?;
    match dtype {
        DType::Bool => program.cast(&value, dtype),
        _ => program.guarded_cast(&value, Guard::in_range(dtype)?),
    }
}

/// The [`filler`] of the input if it is there, and else `otherwise`.
pub(crate) fn value_or(
    program: &mut Program<'_>,
    input: Option<&Tensor>,
    otherwise: f64,
    dtype: DType,
) -> Result<Tensor, OpError> {
    match input {
        Some(input) => filler(program, input, dtype),
        None => filler(program, &Tensor::scalar(otherwise)?, dtype),
    }
}

/// Zeros that take no memory.
pub(crate) fn zeros(dtype: DType, dims: &[i64]) -> Result<Tensor, OpError> {
    Tensor::from(NdArray::zeros(dtype, &[])?).broadcast(dims)
}
