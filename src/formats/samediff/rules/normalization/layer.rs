//! Normalising each example by a measure of itself.

use alloc::{vec, vec::Vec};

use super::along;
use crate::{
    DType,
    formats::samediff::rules::{
        elementwise::{add, multiply},
        reduction::{input_and_axes, listed_or_all},
    },
    ir::{LocalResponseNorm, Normalization, Normalize},
    ops::{
        Call, OpError, Program, Tensor,
        typed::Rows,
        working::{common, precise},
    },
    shape::axes::{AxisSet, position},
};

pub(super) fn standardize(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let (x, axes) = input_and_axes(call, &call.args.ints)?;
    Ok(vec![scores(program, x, axes, 0., None)?])
}

pub(super) fn layer_norm(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let ([x, gain], bias) = call.between(3)?;
    let channel = if call.args.bool_or(0, true) { 1 } else { -1 };
    let gain = along(program, gain, x, channel)?;
    let bias = match bias {
        [bias] => along(program, bias, x, channel)?,
        _ => Tensor::scalar(0_f32)?.broadcast(gain.dims())?,
    };
    let axes = listed_or_all(x, &call.args.ints)?;
    if axes.len() == 1 && axes.contains(position(channel, x.rank())?) {
        return Ok(vec![scores(program, x, axes, 0., Some([&gain, &bias]))?]);
    }
    let standard = scores(program, x, axes, 0., None)?;
    let scaled = multiply(program, &standard, &gain)?;
    Ok(vec![add(program, &scaled, &bias)?])
}

/// The standard scores over `axes`, times any gain and plus any bias along them.
pub(super) fn scores(
    program: &mut Program<'_>,
    x: &Tensor,
    axes: AxisSet,
    epsilon: f64,
    affine: Option<[&Tensor; 2]>,
) -> Result<Tensor, OpError> {
    let affine = affine.as_slice().as_flattened();
    let dtype = affine.iter().copied().map(Tensor::dtype).fold(precise(x.dtype()), common);
    let rows = Rows::new(program, x, axes)?;
    let inputs =
        [&rows.tensor].into_iter().chain(affine.iter().copied()).map(|it| program.cast(it, dtype));
    let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
    let op = Normalize { epsilon, kind: Normalization::Standard, rank: axes.len() as u32 };
    let scores = program.emit(op, &inputs.iter().collect::<Vec<_>>())?;
    rows.restore(program, &scores)
}

pub(super) fn local_response_norm(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let ([x], args) = (call.exactly()?, call.args);
    if x.rank() != 4 {
        return Err(OpError::shapes("an input of rank 4", [x]));
    }
    let radius = match args.int(0)? {
        radius @ ..0 => return Err(OpError::argument("the radius", radius, "at least 0")),
        radius => radius as u64,
    };
    let (bias, alpha, beta) = (args.float(0)?, args.float(1)?, args.float(2)?);
    let x = program.cast(x, common(x.dtype(), DType::F32))?;
    Ok(vec![program.emit(LocalResponseNorm { bias, alpha, beta, radius }, &[&x])?])
}
