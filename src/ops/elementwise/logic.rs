//! Comparisons, tests and boolean algebra, in which whatever is not zero is true.

use alloc::{vec, vec::Vec};

use crate::{
    array::engine::Cost,
    ops::{Call, OpError, Program, Tensor, program::Role, working::common},
};

const PLAIN: (Cost, Role) = (Cost::Light, Role::Other);

macro_rules! relations {
    ($($name:ident: |$program:ident, $x:ident, $y:ident| $body:expr;)*) => {$(
        pub(super) fn $name(
            $program: &mut Program<'_>,
            $x: &Tensor,
            $y: &Tensor,
        ) -> Result<Tensor, OpError> {
            $body
        }
    )*};
}

macro_rules! compare {
    ($program:ident, $x:ident $operator:tt $y:ident) => {
        with_number!(common($x.dtype(), $y.dtype()),
            T => $program.zip([$x, $y], PLAIN, |x: T, y: T| x $operator y))
    };
}

relations! {
    equal: |program, x, y| compare!(program, x == y);
    unequal: |program, x, y| compare!(program, x != y);
    less: |program, x, y| compare!(program, x < y);
    at_most: |program, x, y| compare!(program, x <= y);
    and: |program, x, y| program.zip([x, y], PLAIN, |x: bool, y: bool| x & y);
    or: |program, x, y| program.zip([x, y], PLAIN, |x: bool, y: bool| x | y);
    xor: |program, x, y| program.zip([x, y], PLAIN, |x: bool, y: bool| x ^ y);
}

pub(super) fn not(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
    program.map(x, PLAIN, |x: bool| !x)
}

/// The two share a number, and a node need not have a name.
pub(super) fn not_or_and(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    Ok(vec![match call.between(2)? {
        ([x], [y]) => and(program, x, y)?,
        ([x], _) => not(program, x)?,
    }])
}

pub(super) fn is_infinite(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
    with_float!(x.dtype(), T => program.map(x, PLAIN, T::is_infinite))
}

pub(super) fn is_nan(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
    with_float!(x.dtype(), T => program.map(x, PLAIN, T::is_nan))
}

pub(super) fn is_finite(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
    with_float!(x.dtype(), T => program.map(x, PLAIN, T::is_finite))
}
