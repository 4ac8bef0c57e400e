//! Ops that make one number of many along some axes.

use super::{
    call::Call,
    problem::Result,
    schema::{ReducerOptions, options},
};
use crate::ir::{Levels, QuantizedSum, Rescale, Squeeze};

/// The set of axes that input 1 lists, and whether they are kept with a dim of 1.
fn axes(call: &mut Call) -> Result<(u32, bool)> {
    let (input, mut axes) = (call.input(0)?, 0);
    for axis in call.elements(1)? {
        axes |= 1 << input.axis(axis, 0)?;
    }
    let keeps = call.options::<ReducerOptions>(options::REDUCER)?.and_then(|it| it.keeps_axes());
    Ok((axes, keeps.is_some_and(|flag| flag != 0)))
}

/// MEAN and SUM.
pub fn total(call: &mut Call, is_mean: bool) -> Result<()> {
    let (is_int8, (axes, keeps_axes), x) = (call.is_int8([0])?, axes(call)?, call.value(0)?);
    if !is_int8 {
        return Err(call.other_types());
    }
    let (from, to) = (call.input(0)?.levels()?, call.output()?.levels()?);
    let sum = QuantizedSum {
        axes,
        is_mean: is_mean.into(),
        zero_point: from.zero_point,
        rescale: Rescale::new(f64::from(from.scale) / f64::from(to.scale)),
        levels: Levels::around(to.zero_point),
    };
    if keeps_axes {
        return call.finish(sum, &[x]);
    }
    let sums = call.node(sum, &[x]);
    call.finish(Squeeze { axes }, &[sums])
}
