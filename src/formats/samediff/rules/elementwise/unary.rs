//! Functions of one tensor that are more than one typed op, or that other rules build on.

use alloc::{vec, vec::Vec};

use super::{constant, divide, subtract};
use crate::{
    ir::{Binary, Unary},
    ops::{Call, OpError, Program, Tensor},
};

pub(crate) fn magnitude(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
    program.unary(Unary::Abs, x)
}

pub(crate) fn square(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
    program.unary(Unary::Square, x)
}

pub(crate) fn square_root(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
    program.unary(Unary::Sqrt, x)
}

pub(super) fn reciprocal(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
    let one = constant(program, 1., x.dtype())?;
    divide(program, &one, x)
}

/// The two share a number, and a node need not have a name.
pub(super) fn one_minus_or_maximum(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    Ok(vec![match call.between(2)? {
        ([x], [y]) => program.binary(Binary::Maximum, x, y)?,
        ([x], _) => {
            let one = constant(program, 1., x.dtype())?;
            subtract(program, &one, x)?
        }
    }])
}

/// These share a number too.
pub(super) fn not_or_and(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    Ok(vec![match call.between(2)? {
        ([x], [y]) => program.binary(Binary::And, x, y)?,
        ([x], _) => program.unary(Unary::Not, x)?,
    }])
}
