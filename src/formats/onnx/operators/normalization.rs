//! Normalisations, and dropout.

use alloc::{vec, vec::Vec};

use super::common::{along, axis_of, bits, floats, reshaped_like, scalar, with};
use crate::{
    DType, NdArray,
    formats::onnx::{
        site::Site,
        step::{Call, Outcome, Rule, like_input, several},
    },
    ir::{Binary, Normalization, Normalize, Reduce, Reduction, Repeat, Unary},
    ops::{OpError, Program, Tensor, typed::list},
};

fn epsilon(site: &mut Site<'_>) -> f64 {
    site.float("epsilon").unwrap_or(1e-5).into()
}

/// The dtype that the node asks for its statistics to be in.
fn stash(site: &mut Site<'_>) -> DType {
    site.dtype("stash_type").unwrap_or(DType::F32)
}

/// The first input, in a dtype that is at least as precise as its own and as `stash`.
fn precise(program: &mut Program<'_>, call: &Call<'_>, stash: DType) -> Outcome {
    let x = floats(program, call)?;
    if stash == DType::F64 { program.cast(&x, stash) } else { Ok(x) }
}

/// The normalised rows of `x`, times any gain and plus any bias. Those are broadcast.
pub fn normalized(
    program: &mut Program<'_>,
    op: Normalize,
    x: &Tensor,
    affine: [Option<&Tensor>; 2],
) -> Outcome {
    let row = &x.dims()[x.rank().saturating_sub(op.rank as usize)..];
    let spanning = affine.into_iter().map_while(|it| it.filter(|it| it.dims() == row));
    let own = spanning.map(|it| program.cast(it, x.dtype())).collect::<Outcome<Vec<_>>>()?;
    let mut y = program.emit(op, &[x].into_iter().chain(&own).collect::<Vec<_>>())?;
    for (operand, function) in
        affine.into_iter().zip([Binary::Multiply, Binary::Add]).skip(own.len())
    {
        if let Some(operand) = operand {
            y = program.binary(function, &y, operand)?;
        }
    }
    Ok(y)
}

/// `x` times a gain and plus a bias for each channel.
fn per_channel(program: &mut Program<'_>, x: &Tensor, [gain, bias]: [&Tensor; 2]) -> Outcome {
    // A vector is a batch with one channel.
    let axis = usize::from(x.rank() > 1);
    let mut arranged =
        |it: &Tensor| if axis == 0 { scalar(program, it) } else { along(program, it, x, axis) };
    let (gain, bias) = (arranged(gain)?, arranged(bias)?);
    let scaled = program.binary(Binary::Multiply, x, &gain)?;
    program.binary(Binary::Add, &scaled, &bias)
}

fn inverse_deviation(program: &mut Program<'_>, variance: &Tensor, epsilon: f64) -> Outcome {
    let raised = with(program, Binary::Add, variance, epsilon)?;
    program.unary(Unary::InverseSqrt, &raised)
}

fn moments(
    program: &mut Program<'_>,
    x: &Tensor,
    axes: u32,
    keeps_axes: bool,
) -> Outcome<[Tensor; 2]> {
    let mut of = |kind| program.emit(Reduce::new(kind, axes, keeps_axes), &[x]);
    Ok([of(Reduction::Mean)?, of(Reduction::Variance)?])
}

pub fn batch(site: &mut Site<'_>) -> Rule {
    let (epsilon, momentum) = (epsilon(site), f64::from(site.float("momentum").unwrap_or(0.9)));
    let is_training = site.flag("training_mode", false);
    if (if is_training { 3 } else { 1 }..5).any(|output| site.wants(output)) {
        site.refuse("outputs of training but no training_mode");
    }
    several(move |program, call| {
        let x = floats(program, call)?;
        let axes = bits((0..x.rank()).filter(|&axis| axis != 1));
        let [mean, variance] = match is_training {
            true => moments(program, &x, axes, false)?,
            false => [call[3].clone(), call[4].clone()],
        };
        let sources = [call[1].clone(), call[2].clone(), mean.clone(), variance.clone()];
        let line = program.derive(
            ("batch normalization", epsilon.to_bits()),
            &sources,
            &mut |program| {
                let factor = inverse_deviation(program, &variance, epsilon)?;
                let gain = program.binary(Binary::Multiply, &call[1], &factor)?;
                let shift = program.binary(Binary::Multiply, &mean, &gain)?;
                Ok(vec![gain, program.binary(Binary::Subtract, &call[2], &shift)?])
            },
        )?;
        let y = per_channel(program, &x, [&line[0], &line[1]])?;
        let mut outputs = vec![program.cast(&y, call[0].dtype())?];
        for (running, own) in
            [(&call[3], &mean), (&call[4], &variance)].into_iter().filter(|_| is_training)
        {
            let kept = with(program, Binary::Multiply, running, momentum)?;
            let added = with(program, Binary::Multiply, own, 1. - momentum)?;
            let next = program.binary(Binary::Add, &kept, &added)?;
            outputs.push(program.cast(&next, running.dtype())?);
        }
        Ok(outputs)
    })
}

pub fn instance(site: &mut Site<'_>) -> Rule {
    let epsilon = epsilon(site);
    like_input(move |program, call| {
        let x = floats(program, call)?;
        let rank =
            x.rank().checked_sub(2).ok_or_else(|| OpError::shapes("a batch and channels", [&x]))?;
        let scores = program
            .emit(Normalize { epsilon, kind: Normalization::Standard, rank: rank as u32 }, &[&x])?;
        per_channel(program, &scores, [&call[1], &call[2]])
    })
}

/// Before opset 21 there is a gain and a bias for each group, and not for each channel.
pub fn group(site: &mut Site<'_>) -> Rule {
    site.require("num_groups");
    let groups = i64::from(site.size("num_groups", 1).unwrap_or(1));
    let (epsilon, stash, is_by_group) = (epsilon(site), stash(site), site.opset < 21);
    like_input(move |program, call| {
        let x = precise(program, call, stash)?;
        let Some(channels) = x.dims().get(1).filter(|&channels| channels % groups == 0) else {
            return Err(OpError::shapes("channels that the number of groups divides", [&x]));
        };
        let rows = program.reshape_after(&x, 1, &[groups, -1])?;
        let scores = program
            .emit(Normalize { epsilon, kind: Normalization::Standard, rank: 1 }, &[&rows])?;
        let scores = reshaped_like(program, &scores, &x)?;
        let mut spread = |it: &Tensor| match is_by_group {
            true => program.emit(Repeat::Elements, &[it, &list(&[channels / groups])?]),
            false => Ok(it.clone()),
        };
        let (gain, bias) = (spread(&call[1])?, spread(&call[2])?);
        per_channel(program, &scores, [&gain, &bias])
    })
}

pub fn layer(site: &mut Site<'_>) -> Rule {
    over_last_axes(site, Normalization::Standard)
}

pub fn root_mean_square(site: &mut Site<'_>) -> Rule {
    over_last_axes(site, Normalization::RootMeanSquare)
}

fn over_last_axes(site: &mut Site<'_>, kind: Normalization) -> Rule {
    let (axis, epsilon, stash) = (site.int("axis").unwrap_or(-1), epsilon(site), stash(site));
    let wants_statistics = site.wants(1) || site.wants(2);
    several(move |program, call| {
        let x = precise(program, call, stash)?;
        let axes = axis_of(&x, axis)?..x.rank();
        let op = Normalize { epsilon, kind, rank: axes.len() as u32 };
        let y = normalized(program, op, &x, [call.get(1), call.get(2)])?;
        if y.dims() != x.dims() {
            return Err(OpError::shapes(
                "a scale and a bias that stretch to the input",
                call.given(),
            ));
        }
        let like = usize::from(kind == Normalization::RootMeanSquare);
        let mut outputs = vec![program.cast(&y, call[like].dtype())?];
        if wants_statistics {
            let [mean, variance] = moments(program, &x, bits(axes), true)?;
            let inverse = inverse_deviation(program, &variance, epsilon)?;
            outputs.extend([program.cast(&mean, stash)?, program.cast(&inverse, stash)?]);
        }
        Ok(outputs)
    })
}

/// Dropout that drops anything is refused: ONNX does not say how its mask is drawn.
pub fn dropout(site: &mut Site<'_>) -> Rule {
    site.float("ratio");
    site.int("seed");
    let is_zero = |array: &NdArray| Tensor::from(array.clone()).first::<f64>() == Ok(0.);
    if site.constant(2).is_some_and(|is_training| !is_zero(is_training))
        && site.constant(1).map_or(site.inputs[1].is_none(), |ratio| !is_zero(ratio))
    {
        site.refuse("training_mode");
    }
    let (wants_mask, is_mask_bool) = (site.wants(1), site.opset >= 10);
    several(move |program, call| {
        if call.get(2).map(Tensor::first::<bool>).transpose()? == Some(true)
            && call.get(1).map(Tensor::first::<f64>).transpose()? != Some(0.)
        {
            let expected = "false, as dropping at random is unsupported";
            return Err(OpError::argument("training_mode", true, expected));
        }
        let mut outputs = vec![call[0].clone()];
        if wants_mask {
            let kept = program.cast(
                &Tensor::scalar(true)?,
                if is_mask_bool { DType::Bool } else { call[0].dtype() },
            )?;
            outputs.push(program.broadcast_like(&kept, &call[0])?);
        }
        Ok(outputs)
    })
}
