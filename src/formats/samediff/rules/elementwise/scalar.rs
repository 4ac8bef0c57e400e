//! The second operand of the ops that take a single number.

use crate::{
    DType,
    ops::{Call, OpError, Program, Tensor},
};

/// A known number of this dtype.
pub(crate) fn constant(
    program: &mut Program<'_>,
    value: f64,
    dtype: DType,
) -> Result<Tensor, OpError> {
    match dtype {
        DType::F32 => Tensor::scalar(value as f32),
        _ => program.cast(&Tensor::scalar(value)?, dtype),
    }
}

/// The input, and its operand at rank 0.
pub(super) fn operands(call: &Call<'_>, program: &mut Program<'_>) -> Result<[Tensor; 2], OpError> {
    operands_or(call, program, None)
}

/// The operand is input 1, or else in the input's dtype: the node's scalar, float 0 or `default`.
pub(super) fn operands_or(
    call: &Call<'_>,
    program: &mut Program<'_>,
    default: Option<f64>,
) -> Result<[Tensor; 2], OpError> {
    let ([x], given) = call.between(2)?;
    let operand = match (given, call.args.float(0), &call.args.scalar) {
        ([given], ..) => given.clone(),
        (_, _, Some(scalar)) => program.cast(&scalar.clone().into(), x.dtype())?,
        (_, float, _) => {
            constant(program, float.or_else(|error| default.ok_or(error))?, x.dtype())?
        }
    };
    if operand.len() != 1 {
        return Err(OpError::shapes("an operand of one element", [&operand]));
    }
    Ok([x.clone(), program.reshape(&operand, &[])?])
}
