//! Quotients, remainders and powers: the arithmetic that integers can fail at.

use super::{multiply, unary::floor};
use crate::{
    DType,
    array::{Element, engine::Cost},
    ops::{
        OpError, Program, Tensor,
        program::{Role, broadcast_dims},
        working::{common, is_float},
    },
};

/// A function of any two integers. Its result is wrapped to 64 bits.
type Exact = fn(i128, i128) -> Result<i128, OpError>;

/// Integers are truncated.
pub(crate) fn divide(program: &mut Program<'_>, x: &Tensor, y: &Tensor) -> Result<Tensor, OpError> {
    match common(x.dtype(), y.dtype()) {
        dtype if is_float(dtype) => with_float!(dtype,
            T => program.zip([x, y], (Cost::Light, Role::Other), |x: T, y: T| x / y)),
        _ => of_integers(program, [x, y], |x, y| x.checked_div(y).ok_or_else(|| by_zero(x))),
    }
}

/// Integers are truncated here too, as they are upstream.
pub(super) fn floor_divide(
    program: &mut Program<'_>,
    x: &Tensor,
    y: &Tensor,
) -> Result<Tensor, OpError> {
    let quotient = divide(program, x, y)?;
    floor(program, &quotient)
}

/// The remainder that has the sign of `y`.
pub(super) fn floor_modulo(
    program: &mut Program<'_>,
    x: &Tensor,
    y: &Tensor,
) -> Result<Tensor, OpError> {
    let real = |x, y: f64| match libm::fmod(x, y) {
        0. => 0_f64.copysign(y),
        rest if (rest < 0.) != (y < 0.) => rest + y,
        rest => rest,
    };
    of_either(program, [x, y], real, |x, y| {
        let rest = x.checked_rem(y).ok_or_else(|| by_zero(x))?;
        Ok(if rest != 0 && (rest < 0) != (y < 0) { rest + y } else { rest })
    })
}

/// The remainder that has the sign of `x`.
pub(super) fn remainder(
    program: &mut Program<'_>,
    x: &Tensor,
    y: &Tensor,
) -> Result<Tensor, OpError> {
    of_either(program, [x, y], libm::fmod, |x, y| x.checked_rem(y).ok_or_else(|| by_zero(x)))
}

/// What [`floor_divide`] leaves: floats take the sign of `y`, and integers that of `x`.
pub(super) fn modulo(program: &mut Program<'_>, x: &Tensor, y: &Tensor) -> Result<Tensor, OpError> {
    match is_float(common(x.dtype(), y.dtype())) {
        true => floor_modulo(program, x, y),
        false => remainder(program, x, y),
    }
}

pub(super) fn power(program: &mut Program<'_>, x: &Tensor, y: &Tensor) -> Result<Tensor, OpError> {
    if y.rank() == 0 && y.first() == Ok(2_f64) {
        let x = program.cast(x, common(x.dtype(), y.dtype()))?;
        return multiply(program, &x, &x);
    }
    of_either(program, [x, y], libm::pow, |base, exponent| match base {
        0 if exponent < 0 => Err(by_zero(1)),
        ..=-2 | 2.. if exponent < 0 => Ok(0),
        _ => Ok(wrapping_power(base as u64, exponent.unsigned_abs() as u64).into()),
    })
}

fn wrapping_power(mut base: u64, mut exponent: u64) -> u64 {
    let mut power = 1_u64;
    while exponent != 0 {
        power = power.wrapping_mul(if exponent & 1 == 1 { base } else { 1 });
        (base, exponent) = (base.wrapping_mul(base), exponent >> 1);
    }
    power
}

fn by_zero(dividend: i128) -> OpError {
    OpError::DivisionByZero { dividend }
}

fn of_either(
    program: &mut Program<'_>,
    [x, y]: [&Tensor; 2],
    real: fn(f64, f64) -> f64,
    exact: Exact,
) -> Result<Tensor, OpError> {
    match common(x.dtype(), y.dtype()) {
        dtype if is_float(dtype) => with_float!(dtype, T => {
            let narrowed = move |x: T, y: T| real(x.cast(), y.cast()).cast::<T>();
            program.zip([x, y], (Cost::Full, Role::Other), narrowed)
        }),
        _ => of_integers(program, [x, y], exact),
    }
}

fn of_integers(
    program: &mut Program<'_>,
    [x, y]: [&Tensor; 2],
    exact: Exact,
) -> Result<Tensor, OpError> {
    let is_unsigned = common(x.dtype(), y.dtype()) == DType::U64;
    let widen = move |bits: i64| if is_unsigned { i128::from(bits as u64) } else { bits.into() };
    let dims = broadcast_dims(&[x, y])?;
    let mut step = program.step();
    let (x, y) = (step.read::<i64>(&x.broadcast(&dims)?)?, step.read::<i64>(&y.broadcast(&dims)?)?);
    let z = step.write::<i64>(&dims)?;
    let [z] = step.run(move |io| {
        for (z, (&x, &y)) in io.write(z).iter_mut().zip(io.read(x).iter().zip(io.read(y))) {
            *z = exact(widen(x), widen(y))? as i64;
        }
        Ok(())
    })?;
    Ok(z)
}
