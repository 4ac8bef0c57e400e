//! Functions of two inputs.

use super::{
    activation::{finish_clamped, fused, levels_within},
    call::Call,
    problem::Result,
    schema::{ArithmeticOptions, options},
};
use crate::{
    DType,
    ir::{Binary, Combination, QuantizedBinary, Rescale},
};

const NUMBERS: [DType; 4] = [DType::F32, DType::I8, DType::I32, DType::I64];

pub fn combine(call: &mut Call, combination: Combination) -> Result<()> {
    let (member, binary) = match combination {
        Combination::Add => (options::ADD, Binary::Add),
        Combination::Subtract => (options::SUB, Binary::Subtract),
        Combination::Multiply => (options::MUL, Binary::Multiply),
    };
    let dtype = call.dtype([0, 1], &NUMBERS)?;
    let clamp =
        fused(call, call.options::<ArithmeticOptions>(member)?.and_then(|it| it.activation()))?;
    let inputs = [call.value(0)?, call.value(1)?];
    if dtype != DType::I8 {
        return finish_clamped(call, binary, &inputs, clamp);
    }
    let sides = [call.input(0)?.levels()?, call.input(1)?.levels()?];
    let (scales, to) =
        (sides.map(|it| f64::from(it.scale)), f64::from(call.output()?.levels()?.scale));
    let common = 2. * scales[0].max(scales[1]);
    let factor = match combination {
        Combination::Multiply => scales[0] * scales[1] / to,
        _ => common / (f64::from(1 << QuantizedBinary::HEADROOM) * to),
    };
    let operator = QuantizedBinary {
        combination,
        zero_points: sides.map(|it| it.zero_point),
        terms: scales.map(|scale| Rescale::new(scale / common)),
        rescale: Rescale::new(factor),
        levels: levels_within(call.output()?, clamp)?,
    };
    call.finish(operator, &inputs)
}

/// MINIMUM and MAXIMUM, whose int8 inputs and output have one scale.
pub fn extreme(call: &mut Call, binary: Binary) -> Result<()> {
    call.dtype([0, 1], &NUMBERS)?;
    let inputs = [call.value(0)?, call.value(1)?];
    call.finish(binary, &inputs)
}
