//! Arithmetic, comparisons, logic and conversions.

use super::common::{clamped, expect_same_dtype, floats, real, scalar, widened, with};
use crate::{
    DType,
    formats::onnx::{
        site::Site,
        step::{Call, Outcome, Rule, like_input, single},
    },
    ir::{Binary, Select, Unary},
    ops::{
        OpError, Program, Tensor,
        working::{is_float, is_integer},
    },
};

/// A result that was computed in a working dtype, in that of the input unless it is bools.
fn narrowed(program: &mut Program<'_>, result: Tensor, input: &Tensor) -> Outcome {
    if result.dtype() == DType::Bool { Ok(result) } else { program.cast(&result, input.dtype()) }
}

pub fn unary(function: Unary) -> Rule {
    single(move |program, call| {
        let (x, found) = (&call[0], call[0].dtype());
        let (expected, fits) = match function {
            Unary::Not => ("bools", found == DType::Bool),
            Unary::BitNot => ("integers", is_integer(found)),
            _ if function.takes_integers() => ("numbers", found != DType::Bool),
            _ => ("floats", is_float(found) || function == Unary::Erf),
        };
        if !fits {
            return Err(OpError::DType { expected, found });
        }
        let result = program.unary(function, x)?;
        narrowed(program, result, x)
    })
}

fn of_pair(program: &mut Program<'_>, function: Binary, [x, y]: [&Tensor; 2]) -> Outcome {
    expect_same_dtype([x, y])?;
    let result = program.binary(function, x, y)?;
    narrowed(program, result, x)
}

pub fn binary(function: Binary) -> Rule {
    single(move |program, call| of_pair(program, function, [&call[0], &call[1]]))
}

/// The function with its operands the other way round.
pub fn swapped(function: Binary) -> Rule {
    single(move |program, call| of_pair(program, function, [&call[1], &call[0]]))
}

fn fold(program: &mut Program<'_>, call: &Call<'_>, function: Binary) -> Outcome {
    expect_same_dtype(call.given())?;
    call.given().skip(1).try_fold(call[0].clone(), |all, next| program.binary(function, &all, next))
}

/// The function of any number of inputs.
pub fn folded(function: Binary) -> Rule {
    like_input(move |program, call| fold(program, call, function))
}

pub fn mean(_: &mut Site<'_>) -> Rule {
    like_input(|program, call| {
        let sum = fold(program, call, Binary::Add)?;
        with(program, Binary::Divide, &sum, call.inputs.len() as f64)
    })
}

pub fn reciprocal(_: &mut Site<'_>) -> Rule {
    like_input(|program, call| {
        let x = floats(program, call)?;
        program.binary(Binary::Divide, &Tensor::scalar(1_f32)?, &x)
    })
}

pub fn is_infinite(site: &mut Site<'_>) -> Rule {
    let signs = [site.flag("detect_negative", true), site.flag("detect_positive", true)];
    single(move |program, call| {
        let x = floats(program, call)?;
        let sought = match signs {
            [true, true] => return program.unary(Unary::IsInfinite, &x),
            [true, false] => f64::NEG_INFINITY,
            [false, true] => f64::INFINITY,
            // Nothing equals this.
            [false, false] => f64::NAN,
        };
        with(program, Binary::Equal, &x, sought)
    })
}

pub fn power(_: &mut Site<'_>) -> Rule {
    like_input(|program, call| {
        let (x, exponent) = (&call[0], &call[1]);
        if exponent.is_weight() && exponent.len() == 1 && exponent.rank() <= x.rank() {
            match exponent.first::<f64>()? {
                2. => return program.unary(Unary::Square, x),
                3. => return program.unary(Unary::Cube, x),
                _ => {}
            }
        }
        if is_float(x.dtype()) == is_float(exponent.dtype()) {
            return program.binary(Binary::Power, x, exponent);
        }
        let (x, exponent) = (real(program, x)?, real(program, exponent)?);
        program.binary(Binary::Power, &x, &exponent)
    })
}

pub fn modulo(site: &mut Site<'_>) -> Rule {
    binary(if site.flag("fmod", false) { Binary::Remainder } else { Binary::Modulo })
}

pub fn shift(site: &mut Site<'_>) -> Rule {
    site.require("direction");
    binary(site.choice("direction", &[("LEFT", Binary::ShiftLeft), ("RIGHT", Binary::ShiftRight)]))
}

pub fn clip(_: &mut Site<'_>) -> Rule {
    like_input(|program, call| {
        expect_same_dtype(call.given())?;
        let mut x = widened(program, &call[0])?;
        let bounds = [1, 2].map(|index| call.get(index));
        let is_fixed = bounds.iter().flatten().all(|bound| bound.is_known() && bound.len() == 1);
        if is_fixed && x.dtype() == DType::F32 {
            let [low, high] = bounds.map(|bound| bound.map(Tensor::first).transpose());
            let bounds = [low?.unwrap_or(f32::NEG_INFINITY), high?.unwrap_or(f32::INFINITY)];
            return clamped(program, &x, bounds);
        }
        for (bound, function) in bounds.into_iter().zip([Binary::Maximum, Binary::Minimum]) {
            if let Some(bound) = bound {
                let bound = scalar(program, bound)?;
                x = program.binary(function, &x, &bound)?;
            }
        }
        Ok(x)
    })
}

pub fn select(_: &mut Site<'_>) -> Rule {
    single(|program, call| program.emit(Select, &[&call[1], &call[2], &call[0]]))
}

/// These attributes are about 8-bit floats alone, which are refused as types.
fn take_float8_options(site: &mut Site<'_>) {
    site.flag("saturate", true);
    site.choice("round_mode", &[("up", ()), ("down", ()), ("nearest", ())]);
}

pub fn cast(site: &mut Site<'_>) -> Rule {
    take_float8_options(site);
    let dtype = site.dtype("to").unwrap_or_else(|| {
        site.invalid("it has no type to cast to");
        DType::F32
    });
    single(move |program, call| program.cast(&call[0], dtype))
}

pub fn cast_like(site: &mut Site<'_>) -> Rule {
    take_float8_options(site);
    single(|program, call| program.cast(&call[0], call[1].dtype()))
}
