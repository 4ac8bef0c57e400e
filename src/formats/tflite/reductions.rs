//! Ops that make one number of many along some axes.

use super::{
    activation::ratio,
    call::Call,
    problem::Result,
    schema::{ReducerOptions, options},
};
use crate::{
    DType,
    ir::{Cast, Levels, QuantizedSum, Reduce, Reduction, Rescale, Squeeze},
};

/// The set of axes that input 1 lists, and whether they are kept with a dim of 1.
fn axes(call: &mut Call) -> Result<(u32, bool)> {
    let (input, mut axes) = (call.input(0)?, 0);
    for axis in call.elements(1)? {
        axes |= 1 << input.axis(axis, 0)?;
    }
    let keeps = call.options::<ReducerOptions>(options::REDUCER)?.and_then(|it| it.keeps_axes());
    Ok((axes, keeps.is_some_and(|flag| flag != 0)))
}

/// MEAN, SUM, REDUCE_MAX and REDUCE_MIN.
pub fn reduce(call: &mut Call, kind: Reduction) -> Result<()> {
    let (is_int8, (axes, keeps_axes), x) = (call.is_int8([0])?, axes(call)?, call.value(0)?);
    let compares = matches!(kind, Reduction::Max | Reduction::Min);
    if compares && call.input(0)?.quantization != call.output()?.quantization {
        return Err(call.with("an input and an output of different scales"));
    } else if compares || !is_int8 {
        return call.finish(Reduce::new(kind, axes, keeps_axes), &[x]);
    }
    let (from, to) = (call.input(0)?.levels()?, call.output()?.levels()?);
    let sum = QuantizedSum {
        axes,
        is_mean: (kind == Reduction::Mean).into(),
        zero_point: from.zero_point,
        rescale: Rescale::new(ratio(from, to)),
        levels: Levels::around(to.zero_point),
    };
    if keeps_axes {
        return call.finish(sum, &[x]);
    }
    let sums = call.node(sum, &[x]);
    call.finish(Squeeze { axes }, &[sums])
}

/// ARG_MAX and ARG_MIN.
pub fn search(call: &mut Call, kind: Reduction) -> Result<()> {
    let (input, to) = (call.input(0)?, call.dtype([], &[DType::I32, DType::I64])?);
    if !matches!(input.dtype, DType::F32 | DType::I8) {
        return Err(call.other_types());
    }
    let (x, axis) = (call.value(0)?, call.axis(1, input, 0)?);
    let places = call.node(Reduce::new(kind, 1 << axis, false), &[x]);
    call.finish(Cast { to }, &[places])
}
