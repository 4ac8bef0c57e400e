//! Quantising, dequantising, and arithmetic on levels by ONNX's own formulas.

use alloc::vec;

use super::{
    common::{along, axis_of, bits, floats, scalar, widened, with},
    convolution::convolve,
    levels::{Levelled, Requantized},
    linear::multiply,
    window::Window,
};
use crate::{
    DType,
    formats::onnx::{
        site::Site,
        step::{Call, Outcome, Rule, several, single},
    },
    ir::{Binary, Reduce, Reduction, Repeat, Select, Unary},
    ops::{OpError, Program, Tensor, typed::list, working::is_float},
};

/// Which elements share a scale and a zero point.
#[derive(Clone, Copy)]
struct Sharing {
    axis: i64,
    /// How many neighbours along the axis do, or 0 if all those at one place along it do.
    block: i64,
}

impl Sharing {
    fn of(site: &mut Site<'_>) -> Self {
        let block = site.size("block_size", 0).unwrap_or(0).into();
        Self { axis: site.int("axis").unwrap_or(1), block }
    }

    const fn along(axis: i64) -> Self {
        Self { axis, block: 0 }
    }

    /// Scales or zero points, arranged to broadcast with `x`.
    fn arrange(self, program: &mut Program<'_>, each: &Tensor, x: &Tensor) -> Outcome {
        if each.len() == 1 && each.rank() <= 1 && (self.block == 0 || each.rank() != x.rank()) {
            return scalar(program, each);
        } else if self.block == 0 {
            return along(program, each, x, axis_of(x, self.axis)?);
        }
        let (axis, mut blocks, mut repeats) =
            (axis_of(x, self.axis)?, x.dims().to_vec(), vec![1; x.rank()]);
        let len = blocks[axis];
        (blocks[axis], repeats[axis]) =
            ((len as u64).div_ceil(self.block as u64) as i64, self.block.min(len));
        if each.dims() != blocks {
            return Err(OpError::shapes("a scale and a zero point for each block", [each, x]));
        }
        let repeated = program.emit(Repeat::Elements, &[each, &list(&repeats)?])?;
        program.narrow(&repeated, axis, (0, Some(len)))
    }
}

/// Steps from the zero point, as the nearest levels of this dtype. Halves go to the even step.
fn rounded(
    program: &mut Program<'_>,
    steps: &Tensor,
    zero_point: Option<&Tensor>,
    dtype: DType,
) -> Outcome {
    let mut levels = program.unary(Unary::RoundEven, steps)?;
    if let Some(zero_point) = zero_point {
        levels = program.binary(Binary::Add, &levels, zero_point)?;
    }
    program.cast(&levels, dtype)
}

pub fn quantize(site: &mut Site<'_>) -> Rule {
    let (sharing, stated, precision) =
        (Sharing::of(site), site.dtype("output_dtype"), site.dtype("precision"));
    // It is about 8-bit floats alone, which are refused as types.
    site.flag("saturate", true);
    single(move |program, call| {
        let dtype = call.get(2).map(Tensor::dtype).or(stated).unwrap_or(DType::U8);
        if !matches!(dtype, DType::I8 | DType::U8 | DType::I16 | DType::U16 | DType::I32)
            || stated.is_some_and(|it| it != dtype)
        {
            return Err(OpError::DType {
                expected: "a zero point of the result's integer type",
                found: dtype,
            });
        }
        let precision = Some(precision.unwrap_or(call[1].dtype()))
            .filter(|&it| is_float(it))
            .unwrap_or(DType::F64);
        let (x, scale) = (program.cast(&call[0], precision)?, program.cast(&call[1], precision)?);
        let scale = sharing.arrange(program, &scale, &x)?;
        let zero_point = call.get(2).map(|it| sharing.arrange(program, it, &x)).transpose()?;
        let steps = program.binary(Binary::Divide, &x, &scale)?;
        let steps = program.cast(&steps, precision)?;
        rounded(program, &steps, zero_point.as_ref(), dtype)
    })
}

/// Levels less their zero points, as int32.
fn centred(program: &mut Program<'_>, levels: &Tensor, zero_point: Option<&Tensor>) -> Outcome {
    let wide = program.cast(levels, DType::I32)?;
    zero_point.map_or(Ok(wide.clone()), |it| program.binary(Binary::Subtract, &wide, it))
}

pub fn dequantize(site: &mut Site<'_>) -> Rule {
    let (sharing, stated) = (Sharing::of(site), site.dtype("output_dtype"));
    single(move |program, call| {
        let (x, dtype) = (&call[0], stated.unwrap_or(call[1].dtype()));
        if is_float(x.dtype()) || !is_float(dtype) {
            return Err(OpError::DType {
                expected: "integers, and a scale of floats",
                found: x.dtype(),
            });
        }
        let scale = sharing.arrange(program, &call[1], x)?;
        let zero_point = call.get(2).map(|it| sharing.arrange(program, it, x)).transpose()?;
        let steps = centred(program, x, zero_point.as_ref())?;
        let real = program.binary(Binary::Multiply, &steps, &scale)?;
        program.cast(&real, dtype)
    })
}

pub fn quantize_dynamically(_: &mut Site<'_>) -> Rule {
    several(|program, call| {
        let x = floats(program, call)?;
        let mut end = |kind, function| {
            let extreme = program.emit(Reduce::new(kind, bits(0..x.rank()), false), &[&x])?;
            with(program, function, &extreme, 0.)
        };
        let (least, greatest) =
            (end(Reduction::Min, Binary::Minimum)?, end(Reduction::Max, Binary::Maximum)?);
        let span = program.binary(Binary::Subtract, &greatest, &least)?;
        let (scale, is_flat) =
            (with(program, Binary::Divide, &span, 255.)?, with(program, Binary::Equal, &span, 0.)?);
        let one = program.cast(&Tensor::scalar(1_f32)?, scale.dtype())?;
        let scale = program.emit(Select, &[&one, &scale, &is_flat])?;
        let below = program.binary(Binary::Divide, &least, &scale)?;
        let below = program.unary(Unary::Negate, &below)?;
        let zero_point = rounded(program, &below, None, DType::U8)?;
        let steps = program.binary(Binary::Divide, &x, &scale)?;
        Ok(vec![rounded(program, &steps, Some(&zero_point), DType::U8)?, scale, zero_point])
    })
}

/// Scales or zero points of a product's operand. A vector has one for each row or column.
fn of_matrix(program: &mut Program<'_>, each: &Tensor, levels: &Tensor, axis: i64) -> Outcome {
    if each.rank() <= 1 {
        Sharing::along(axis).arrange(program, each, levels)
    } else {
        Ok(each.clone())
    }
}

/// The int32 product of two operands' distances from their zero points.
fn integer_product(
    program: &mut Program<'_>,
    [a, b]: [&Tensor; 2],
    zero_points: [Option<&Tensor>; 2],
) -> Outcome {
    if let Some(odd) = [a, b].into_iter().find(|it| !matches!(it.dtype(), DType::I8 | DType::U8)) {
        return Err(OpError::DType { expected: "int8 or uint8", found: odd.dtype() });
    }
    let of_rows = zero_points[0].map(|it| of_matrix(program, it, a, -2)).transpose()?;
    let of_columns = zero_points[1].map(|it| of_matrix(program, it, b, -1)).transpose()?;
    let left = centred(program, a, of_rows.as_ref())?;
    let Some(sums) = program.narrow_product(&left, b)? else {
        let right = centred(program, b, of_columns.as_ref())?;
        return multiply(program, [&left, &right]);
    };
    let is_zero = |it: &Tensor| it.ints().is_ok_and(|all| all.iter().all(|&point| point == 0));
    let Some(of_columns) = of_columns.filter(|it| !is_zero(it)) else { return Ok(sums) };
    let totals =
        program.emit(Reduce::new(Reduction::Sum, bits([left.rank() - 1]), true), &[&left])?;
    let surplus = program.binary(Binary::Multiply, &totals, &of_columns)?;
    program.binary(Binary::Subtract, &sums, &surplus)
}

pub fn matmul_integer(_: &mut Site<'_>) -> Rule {
    single(|program, call| {
        integer_product(program, [&call[0], &call[1]], [call.get(2), call.get(3)])
    })
}

/// The operands and the result of `QLinearMatMul` or `QLinearConv`. Several scales of the second
/// operand go along this axis.
fn parts<'a>(call: &'a Call<'_>, axis: i64) -> ([Levelled<'a>; 2], Requantized<'a>) {
    let operand = |at: usize| Levelled {
        levels: &call[at],
        scale: &call[at + 1],
        zero_point: call.get(at + 2),
        axis,
    };
    let (bounds, dtype) = ([f32::NEG_INFINITY, f32::INFINITY], call[7].dtype());
    (
        [operand(0), operand(3)],
        Requantized { bias: call.get(8), bounds, scale: &call[6], zero_point: call.get(7), dtype },
    )
}

/// From int32 sums to the levels of the result. The scales have been arranged to broadcast.
fn requantized(
    program: &mut Program<'_>,
    sums: &Tensor,
    scales: [&Tensor; 3],
    zero_point: &Tensor,
) -> Outcome {
    let step = program.binary(Binary::Multiply, scales[0], scales[1])?;
    let factor = program.binary(Binary::Divide, &step, scales[2])?;
    let steps = program.binary(Binary::Multiply, sums, &factor)?;
    rounded(program, &steps, Some(zero_point), zero_point.dtype())
}

pub fn matmul(_: &mut Site<'_>) -> Rule {
    single(|program, call| {
        let (operands, result) = parts(call, -1);
        if let Some(y) = result.product(program, operands, 1)? {
            return Ok(y);
        }
        let sums = integer_product(program, [&call[0], &call[3]], [call.get(2), call.get(5)])?;
        let [left, right] = [
            of_matrix(program, &call[1], &call[0], -2)?,
            of_matrix(program, &call[4], &call[3], -1)?,
        ];
        let [scale, zero_point] = [6, 7].map(|input| of_matrix(program, &call[input], &sums, -2));
        requantized(program, &sums, [&left, &right, &scale?], &zero_point?)
    })
}

pub fn conv(site: &mut Site<'_>) -> Rule {
    let (window, groups) = (Window::of(site), site.size("group", 1).unwrap_or(1));
    single(move |program, call| {
        let (operands, result) = parts(call, 0);
        if let Some(y) = result.conv(program, (&window, groups), operands)? {
            return Ok(y);
        }
        let [x_scale, x_zero, y_scale, y_zero] =
            [1, 2, 6, 7].map(|input| scalar(program, &call[input]));
        let zero_points = Sharing::along(0).arrange(program, &call[5], &call[3])?;
        let factors = [
            &centred(program, &call[0], Some(&x_zero?))?,
            &centred(program, &call[3], Some(&zero_points))?,
        ];
        let bias = call.get(8).map(|bias| widened(program, bias)).transpose()?;
        let sums = convolve(program, (&window, groups), factors, bias.as_ref())?;
        let scales = Sharing::along(1).arrange(program, &call[4], &sums)?;
        requantized(program, &sums, [&x_scale?, &scales, &y_scale?], &y_zero?)
    })
}
