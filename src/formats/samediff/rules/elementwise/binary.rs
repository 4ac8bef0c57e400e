//! Arithmetic on two broadcast tensors. Results are in the working type where the two meet.

use alloc::{vec, vec::Vec};

use super::scalar::constant;
use crate::{
    DType,
    ir::{Binary, Select, Unary},
    ops::{
        Call, OpError, Program, Tensor,
        working::{common, is_float},
    },
};

pub(super) fn operands(call: &Call<'_>, _: &mut Program<'_>) -> Result<[Tensor; 2], OpError> {
    call.exactly().cloned()
}

macro_rules! arithmetic {
    ($($name:ident: $function:ident;)*) => {$(
        pub(crate) fn $name(
            program: &mut Program<'_>,
            x: &Tensor,
            y: &Tensor,
        ) -> Result<Tensor, OpError> {
            program.binary(Binary::$function, x, y)
        }
    )*};
}

arithmetic! {
    add: Add;
    subtract: Subtract;
    multiply: Multiply;
    divide: Divide;
    squared_difference: SquaredDifference;
    maximum: Maximum;
    minimum: Minimum;
}

/// Integers are truncated, as they are upstream.
pub(super) fn floor_divide(
    program: &mut Program<'_>,
    x: &Tensor,
    y: &Tensor,
) -> Result<Tensor, OpError> {
    let quotient = divide(program, x, y)?;
    rounded(program, Unary::Floor, &quotient)
}

pub(super) fn divide_integers(
    program: &mut Program<'_>,
    x: &Tensor,
    y: &Tensor,
) -> Result<Tensor, OpError> {
    match common(x.dtype(), y.dtype()) {
        found if is_float(found) => Err(OpError::DType { expected: "integers", found }),
        _ => divide(program, x, y),
    }
}

/// The quotient is 0 where the divisor is.
pub(crate) fn divide_or_zero(
    program: &mut Program<'_>,
    x: &Tensor,
    y: &Tensor,
) -> Result<Tensor, OpError> {
    let (one, is_divisor) = (constant(program, 1., y.dtype())?, program.cast(y, DType::Bool)?);
    let divisors = program.emit(Select, &[y, &one, &is_divisor])?;
    let quotients = divide(program, x, &divisors)?;
    let zero = constant(program, 0., quotients.dtype())?;
    program.emit(Select, &[&quotients, &zero, &is_divisor])
}

/// What [`floor_divide`] leaves: floats take the sign of `y`, and integers that of `x`.
pub(super) fn modulo(program: &mut Program<'_>, x: &Tensor, y: &Tensor) -> Result<Tensor, OpError> {
    match is_float(common(x.dtype(), y.dtype())) {
        true => program.binary(Binary::Modulo, x, y),
        false => program.binary(Binary::Remainder, x, y),
    }
}

pub(super) fn power(program: &mut Program<'_>, x: &Tensor, y: &Tensor) -> Result<Tensor, OpError> {
    if y.rank() == 0 && y.first() == Ok(2_f64) {
        let x = program.cast(x, common(x.dtype(), y.dtype()))?;
        return program.unary(Unary::Square, &x);
    }
    program.binary(Binary::Power, x, y)
}

pub(super) fn add_all(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([first], others) = call.between(usize::MAX)?;
    let mut sum = first.clone();
    for term in others {
        if term.dims() != first.dims() {
            return Err(OpError::shapes("inputs of one shape", [first, term]));
        }
        sum = add(program, &sum, term)?;
    }
    Ok(vec![sum])
}

/// Integers are left alone.
#[inline(always)]
pub(super) fn rounded(
    program: &mut Program<'_>,
    how: Unary,
    x: &Tensor,
) -> Result<Tensor, OpError> {
    if is_float(x.dtype()) { program.unary(how, x) } else { Ok(x.clone()) }
}
