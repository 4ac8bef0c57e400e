//! Fused activations, and the functions of one element.
//!
//! For int8, each function becomes a table of what TensorFlow Lite Micro gives for each level.

use alloc::{format, vec::Vec};

use super::{
    call::Call,
    problem::{Result, invalid},
    schema::{FactorOptions, options},
    tensor::Tensor,
};
use crate::{
    DType,
    graph::VarId,
    ir::{
        Binary, Cast, Clamp, Dequantize, Levels, Lookup, Operator, Quantization, Quantize,
        QuantizedSoftmax, Rescale, Softmax, Unary,
    },
    kernels::int8::fixed,
};

pub const RELU: Clamp = Clamp { low: 0., high: f32::INFINITY };
pub const RELU_N1_TO_1: Clamp = Clamp { low: -1., high: 1. };
pub const RELU_0_TO_1: Clamp = Clamp { low: 0., high: 1. };
pub const RELU6: Clamp = Clamp { low: 0., high: 6. };

/// The bounds of a fused activation.
pub fn fused(call: &Call, code: Option<i8>) -> Result<Clamp> {
    match code.unwrap_or(0) {
        0 => Ok(Clamp::NONE),
        1 => Ok(RELU),
        2 => Ok(RELU_N1_TO_1),
        3 => Ok(RELU6),
        4 => Err(call.with("a fused TANH")),
        other => Err(call.with(&format!("fused activation {other}"))),
    }
}

/// The levels of an int8 tensor that lie within bounds.
pub fn levels_within(tensor: &Tensor, clamp: Clamp) -> Result<Levels> {
    let quantization = tensor.levels()?;
    let [low, high] = [clamp.low, clamp.high].map(|bound| quantization.quantize(bound).into());
    Ok(Levels { zero_point: quantization.zero_point, low, high })
}

/// Finishes an op whose typed form has no activation of its own.
pub fn finish_clamped(
    call: &mut Call,
    operator: impl Into<Operator>,
    inputs: &[VarId],
    clamp: Clamp,
) -> Result<()> {
    let output = call.output()?;
    match output.dtype {
        _ if clamp == Clamp::NONE => call.finish(operator, inputs),
        DType::F32 => {
            let value = call.node(operator, inputs);
            call.finish(clamp, &[value])
        }
        DType::I8 => {
            let levels = levels_within(output, clamp)?;
            if levels == Levels::around(levels.zero_point) {
                return call.finish(operator, inputs);
            }
            let value = call.node(operator, inputs);
            let table = call.constant(&[256], &table(|level| levels.bound(level)))?;
            call.finish(Lookup, &[value, table])
        }
        _ => Err(call.with("a fused activation on integers")),
    }
}

/// The function of each int8 level, in the order of the levels' bytes.
fn table<T>(function: impl Fn(i32) -> T) -> Vec<T> {
    (0..=u8::MAX).map(|byte| function(byte.cast_signed().into())).collect()
}

/// Finishes an int8 op with a table of `function`, which takes steps from the input's zero point.
fn look_up(call: &mut Call, function: impl Fn(i32) -> i8) -> Result<()> {
    let zero_point = call.input(0)?.levels()?.zero_point;
    let inputs =
        [call.value(0)?, call.constant(&[256], &table(|level| function(level - zero_point)))?];
    call.finish(Lookup, &inputs)
}

/// The quantisation of the input and of the output.
fn ends(call: &Call) -> Result<(Quantization, Quantization)> {
    Ok((call.input(0)?.levels()?, call.output()?.levels()?))
}

/// The steps of `to` in a step of `from`.
pub fn ratio(from: Quantization, to: Quantization) -> f64 {
    f64::from(from.scale) / f64::from(to.scale)
}

/// Multiplication of a few steps by a factor of either sign, which saturates if that is huge.
fn times(factor: f64) -> impl Fn(i32) -> i32 {
    let (mantissa, exponent) = Rescale::new(factor.abs().min(f64::from(1 << 20))).parts();
    move |steps| fixed::scale(steps, if factor < 0. { -mantissa } else { mantissa }, exponent)
}

/// Checks the quantisation that the schema lays down for an op's output.
fn expect_levels(call: &Call, count: f32, zero_point: i32) -> Result<()> {
    let found = call.output()?.levels()?;
    if (found.scale * count - 1.).abs() < 0.01 && found.zero_point == zero_point {
        return Ok(());
    }
    Err(invalid(format!(
        "its output must have the scale 1/{count} and the zero point {zero_point}"
    )))
}

pub fn relu(call: &mut Call, clamp: Clamp) -> Result<()> {
    if !call.is_int8([0])? {
        let x = call.value(0)?;
        return call.finish(clamp, &[x]);
    }
    let (from, to) = ends(call)?;
    let (levels, rescale) = (levels_within(call.output()?, clamp)?, times(ratio(from, to)));
    look_up(call, |steps| levels.at(rescale(steps)))
}

/// TensorFlow Lite Micro keeps the input's levels here, whatever scale the output declares.
pub fn relu6(call: &mut Call) -> Result<()> {
    if !call.is_int8([0])? {
        return relu(call, RELU6);
    }
    let levels = levels_within(call.input(0)?, RELU6)?;
    look_up(call, |steps| levels.at(steps))
}

pub fn leaky_relu(call: &mut Call) -> Result<()> {
    let options = call.options::<FactorOptions>(options::LEAKY_RELU)?;
    let slope = options.and_then(|it| it.factor()).unwrap_or(0.);
    if !call.is_int8([0])? {
        let inputs = [call.value(0)?, call.constant(&[], &[slope])?];
        return call.finish(Binary::Leak, &inputs);
    }
    let (from, to) = ends(call)?;
    let below = times(f64::from(from.scale) * f64::from(slope) / f64::from(to.scale));
    let (above, levels) = (times(ratio(from, to)), Levels::around(to.zero_point));
    look_up(call, |steps| levels.at(if steps < 0 { below(steps) } else { above(steps) }))
}

/// LOGISTIC and TANH.
pub fn squash(call: &mut Call, function: Unary) -> Result<()> {
    if !call.is_int8([0])? {
        let x = call.value(0)?;
        return call.finish(function, &[x]);
    }
    let (curve, bits, zero_point): (fn(i32) -> i32, u32, i32) = match function {
        Unary::Tanh => (fixed::tanh, 7, 0),
        _ => (fixed::logistic, 8, i8::MIN.into()),
    };
    expect_levels(call, (1 << bits) as f32, zero_point)?;
    // The argument has four bits before the point, and the ends of its range are taken as infinite.
    let rescale = Rescale::new(f64::from(call.input(0)?.levels()?.scale) * f64::from(1 << 27));
    let radius = libm::ldexp(15., 27 - rescale.parts().1) as i32;
    look_up(call, |steps| match steps {
        _ if steps <= -radius => i8::MIN,
        _ if steps >= radius => i8::MAX,
        _ => Levels::around(zero_point)
            .at(fixed::shift_right(curve(rescale.apply(steps)), 31 - bits)),
    })
}

/// For int8 this works in 16 bits: the input on a scale 128 times finer, times a ramp from 0 to 1.
pub fn hard_swish(call: &mut Call) -> Result<()> {
    if !call.is_int8([0])? {
        let x = call.value(0)?;
        return call.finish(Unary::HardSwish, &[x]);
    }
    let (from, to) = ends(call)?;
    let short = |to_scale: f32| {
        let (mantissa, exponent) =
            Rescale::new(f64::from(from.scale) / 128. / f64::from(to_scale)).parts();
        (mantissa.saturating_add(1 << 15) >> 16, exponent)
    };
    let ((out_mantissa, out_exponent), (ramp_mantissa, ramp_exponent)) =
        (short(to.scale), short(3. / 32768.));
    let product = |a: i32, b: i32| (a * b + (1 << 14)) >> 15;
    let shift = |x: i32, bits: i32| match bits {
        0.. => (i64::from(x) << bits).clamp(i16::MIN.into(), i16::MAX.into()) as i32,
        _ => fixed::shift_right(x, bits.unsigned_abs()),
    };
    look_up(call, |steps| {
        // All but the last bit of a shift to the left comes before the product.
        let early = (ramp_exponent - 1).max(0);
        let ramp = shift(product(shift(steps << 7, early), ramp_mantissa), ramp_exponent - early);
        let result = ((ramp + (1 << 15)) >> 1) * product(steps << 7, out_mantissa) / (1 << 15);
        Levels::around(to.zero_point).at(shift(result, out_exponent))
    })
}

pub fn softmax(call: &mut Call) -> Result<()> {
    let beta = call.required_options::<FactorOptions>(options::SOFTMAX)?.factor().unwrap_or(0.);
    let (input, to) = (call.input(0)?, call.output()?.dtype);
    match (input.dtype, to) {
        (DType::F32, DType::F32) => {
            let mut x = call.value(0)?;
            if beta != 1. {
                let beta = call.constant(&[], &[beta])?;
                x = call.node(Binary::Multiply, &[x, beta]);
            }
            return call.finish(Softmax::Plain, &[x]);
        }
        (DType::I8, DType::I8) => expect_levels(call, 256., i8::MIN.into())?,
        (DType::I8, DType::I16) => expect_levels(call, 65536., i16::MIN.into())?,
        _ => return Err(call.other_types()),
    }
    if beta.is_nan() || beta < 0. {
        return Err(call.with("a negative beta"));
    }
    let factor = f64::from(beta) * f64::from(input.levels()?.scale) * f64::from(1 << 26);
    let x = call.value(0)?;
    call.finish(
        QuantizedSoftmax { rescale: Rescale::new(factor), bits: 8 * to.size() as u32 },
        &[x],
    )
}

/// From floats, or between 8-bit levels: the converter can give a model uint8 inputs and outputs so.
pub fn quantize(call: &mut Call) -> Result<()> {
    let (input, output) = (call.input(0)?, call.output()?);
    match (input.dtype, output.dtype) {
        (DType::F32, DType::I8) => {
            let x = call.value(0)?;
            return call.finish(Quantize { to: output.levels()? }, &[x]);
        }
        (DType::I8 | DType::U8, DType::I8) | (DType::I8, DType::U8) => {}
        _ => return Err(call.other_types()),
    }
    let (from, to) = ends(call)?;
    let rescale = times(ratio(from, to));
    let level = |level: i32| {
        let level = if input.dtype == DType::U8 { level & 0xff } else { level };
        rescale((level - from.zero_point).clamp(-1024, 1024)) + to.zero_point
    };
    let table = match output.dtype {
        DType::U8 => call.constant(&[256], &table(|own| level(own).clamp(0, 255) as u8))?,
        _ => call.constant(&[256], &table(|own| level(own).clamp(-128, 127) as i8))?,
    };
    let x = call.value(0)?;
    call.finish(Lookup, &[x, table])
}

/// From int8, or from the float16 in which some models store their weights.
pub fn dequantize(call: &mut Call) -> Result<()> {
    let input = call.input(0)?;
    let operator: Operator = match (input.dtype, call.output()?.dtype) {
        (DType::I8, DType::F32) if input.quantization.len() > 1 => {
            return Err(call.with("a scale for each channel"));
        }
        (DType::I8, DType::F32) => Dequantize { from: input.levels()? }.into(),
        (DType::F16, DType::F32) => Cast { to: DType::F32 }.into(),
        _ => return Err(call.other_types()),
    };
    let x = call.value(0)?;
    call.finish(operator, &[x])
}
