//! Functions of one tensor. Results are in its working type.

use alloc::{vec, vec::Vec};

use super::{binary::maximum, constant, divide, subtract};
use crate::{
    array::{Element, engine::Cost},
    ops::{
        Call, OpError, Program, Tensor,
        math::{Float, Number},
        program::Role,
        working::is_float,
    },
};

macro_rules! functions {
    ($with:ident $T:ident: $($name:ident: |$x:ident| $body:expr;)*) => {$(
        pub(crate) fn $name(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
            $with!(x.dtype(), $T => mapped!(program, x, Role::Other, |$x: $T| $body))
        }
    )*};
}

functions! { with_number T:
    magnitude: |x| x.magnitude();
    negate: |x| x.negated();
    square: |x| x.times(x);
    cube: |x| x.times(x).times(x);
    sign: |x| sign_of(x);
}

functions! { with_float T:
    square_root: |x| Float::sqrt(x);
    inverse_square_root: |x| 1. / Float::sqrt(x);
}

transforms! {
    exp: |x: T| x.exp();
    exp_m1: |x: T| x.exp_m1();
    ln: |x: T| x.ln();
    erf: |x: T| x.erf();
}

/// Defines roundings, which leave integers alone.
macro_rules! roundings {
    ($($name:ident: $function:path;)*) => {$(
        pub(super) fn $name(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
            if !is_float(x.dtype()) {
                return Ok(x.clone());
            }
            with_float!(x.dtype(), T => mapped!(program, x, Role::Other, |x: T| $function(x)))
        }
    )*};
}

roundings! {
    floor: Float::floor;
    ceil: Float::ceil;
    round: nearest;
}

/// NaN is kept.
#[inline(always)]
fn sign_of<T: Number>(x: T) -> T {
    let below = if x < T::ZERO { T::ONE.negated() } else { x };
    if x > T::ZERO { T::ONE } else { below }
}

/// Halves go away from zero.
#[inline(always)]
fn nearest<T: Float>(x: T) -> T {
    let whole = x.magnitude().floor();
    sign_of(x) * if x.magnitude() - whole >= T::from_f64(0.5) { whole + T::ONE } else { whole }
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
        ([x], [y]) => maximum(program, x, y)?,
        ([x], _) => {
            let one = constant(program, 1., x.dtype())?;
            subtract(program, &one, x)?
        }
    }])
}

/// The rarer functions share one kernel, which calls them in `f64`.
pub(super) fn by_libm(
    call: &Call<'_>,
    program: &mut Program<'_>,
    function: fn(f64) -> f64,
) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    Ok(vec![with_float!(x.dtype(), T => {
        program.map(x, (Cost::Full, Role::Other), move |x: T| function(x.cast()).cast::<T>())?
    })])
}
