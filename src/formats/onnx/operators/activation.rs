//! Activations that have parameters, and the softmax.

use super::common::{axis_of, bits, clamped, expect_float, floats, reshaped_like, widened, with};
use crate::{
    DType,
    formats::onnx::{
        site::Site,
        step::{Outcome, Rule, like_input, single},
    },
    ir::{Binary, Flatten, Reduce, Reduction, Select, Softmax, Unary},
    ops::{Program, Tensor},
};

/// A function of each element and of one parameter.
pub fn activation(function: Binary, parameter: f32) -> Rule {
    like_input(move |program, call| {
        let x = floats(program, call)?;
        with(program, function, &x, parameter.into())
    })
}

pub fn relu(_: &mut Site<'_>) -> Rule {
    like_input(|program, call| clamped(program, &call[0], [0., f32::INFINITY]))
}

pub fn selu(site: &mut Site<'_>) -> Rule {
    let alpha = site.float("alpha").unwrap_or(1.673_263_2);
    let gamma = site.float("gamma").unwrap_or(1.050_701);
    like_input(move |program, call| {
        let x = floats(program, call)?;
        let unscaled = with(program, Binary::Elu, &x, alpha.into())?;
        with(program, Binary::Multiply, &unscaled, gamma.into())
    })
}

pub fn celu(site: &mut Site<'_>) -> Rule {
    let alpha = f64::from(site.float("alpha").unwrap_or(1.));
    like_input(move |program, call| {
        let x = floats(program, call)?;
        let scaled = with(program, Binary::Divide, &x, alpha)?;
        let grown = program.unary(Unary::ExpM1, &scaled)?;
        let curve = with(program, Binary::Multiply, &grown, alpha)?;
        let below = clamped(program, &curve, [f32::NEG_INFINITY, 0.])?;
        let above = clamped(program, &x, [0., f32::INFINITY])?;
        program.binary(Binary::Add, &above, &below)
    })
}

pub fn hard_sigmoid(site: &mut Site<'_>) -> Rule {
    let (alpha, beta) = (site.float("alpha").unwrap_or(0.2), site.float("beta").unwrap_or(0.5));
    like_input(move |program, call| {
        let x = floats(program, call)?;
        let scaled = with(program, Binary::Multiply, &x, alpha.into())?;
        let line = with(program, Binary::Add, &scaled, beta.into())?;
        clamped(program, &line, [0., 1.])
    })
}

/// Before opset 13, a row runs along the axis and all those after it.
pub fn softmax(site: &mut Site<'_>, op: Softmax) -> Rule {
    let is_flattened = site.opset < 13;
    let axis = site.int("axis").unwrap_or(if is_flattened { 1 } else { -1 });
    single(move |program, call| {
        let (x, axis) = (&call[0], axis_of(&call[0], axis)?);
        expect_float(x)?;
        if !is_flattened || axis + 1 == x.rank() {
            return softmax_along(program, op, x, axis);
        }
        let rows = program.emit(Flatten { axis: axis as u32 }, &[x])?;
        let shares = softmax_along(program, op, &rows, 1)?;
        reshaped_like(program, &shares, x)
    })
}

/// The result has the dtype of `x`, which is floats.
pub fn softmax_along(program: &mut Program<'_>, op: Softmax, x: &Tensor, axis: usize) -> Outcome {
    let last = x.rank() - 1;
    let rows = program.move_axis(x, axis, last)?;
    let shares = if (op, x.dtype()) == (Softmax::Plain, DType::F16) {
        in_half_precision(program, &rows)?
    } else {
        let rows = widened(program, &rows)?;
        program.emit(op, &[&rows])?
    };
    let shares = program.cast(&shares, x.dtype())?;
    program.move_axis(&shares, last, axis)
}

/// ONNX defines the softmax as five operators, each of which rounds its result. In float16 that
/// shows in the last two bits.
fn in_half_precision(program: &mut Program<'_>, rows: &Tensor) -> Outcome {
    let rounded = |program: &mut Program<'_>, x: &Tensor| {
        let narrow = program.cast(x, DType::F16)?;
        widened(program, &narrow)
    };
    let (rows, last) = (widened(program, rows)?, bits([rows.rank() - 1]));
    let greatest = program.emit(Reduce::new(Reduction::Max, last, true), &[&rows])?;
    let distances = program.binary(Binary::Subtract, &rows, &greatest)?;
    let distances = rounded(program, &distances)?;
    let powers = program.unary(Unary::Exp, &distances)?;
    let powers = rounded(program, &powers)?;
    let wide = program.emit(Reduce::new(Reduction::Sum, last, true), &[&powers])?;
    // The sum of a very long row is kept wide, where float16 would overflow.
    let sum = rounded(program, &wide)?;
    let fits = program.unary(Unary::IsFinite, &sum)?;
    let sum = program.emit(Select, &[&sum, &wide, &fits])?;
    program.binary(Binary::Divide, &powers, &sum)
}
