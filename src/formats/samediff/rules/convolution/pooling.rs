//! The largest and the mean of each window.

use alloc::vec;

use super::{
    Outputs,
    geometry::{Channels, is_long, sliding},
};
use crate::{
    DType,
    formats::samediff::rules::elementwise::constant,
    ir::{Binary, Pool, PoolKind},
    ops::{Call, OpError, Program, typed::working, working::is_float},
};

pub(super) fn max<const SPATIAL: usize>(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    pool(call, program, SPATIAL, PoolKind::Max)
}

pub(super) fn average<const SPATIAL: usize>(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    match call.args.int_or(4 * SPATIAL + 1, 0) {
        0 => pool(call, program, SPATIAL, PoolKind::Mean),
        1 => pool(call, program, SPATIAL, PoolKind::MeanWithPadding),
        other => Err(OpError::argument("the divisor", other, "0 or 1")),
    }
}

fn pool(call: &Call<'_>, program: &mut Program<'_>, spatial: usize, kind: PoolKind) -> Outputs {
    let [input] = call.exactly()?;
    let channels = Channels::from_arg(call.args, 4 * spatial + 2);
    let x = channels.to_last(program, input, spatial)?;
    let (sliding, own) = (sliding(call.args, spatial, None)?, x.dtype());
    let is_single = is_float(own) && !is_long(&sliding);
    let dtype = if kind == PoolKind::Max || is_single { working(own) } else { DType::F64 };
    let x = program.cast(&x, dtype)?;
    let mut y =
        program.emit(Pool { sliding, kind }, &[&x]).map_err(|error| error.about([input]))?;
    if kind == PoolKind::Max && !is_float(own) && own != dtype {
        // A window with no tap inside gives the least value of the input's own dtype.
        let least = if own == DType::Bool { 0. } else { f64::NEG_INFINITY };
        let least = constant(program, least, own)?;
        y = program.binary(Binary::Maximum, &y, &least)?;
    }
    Ok(vec![channels.restore(program, &y)?])
}
