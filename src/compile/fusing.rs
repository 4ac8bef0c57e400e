//! Having a product or convolution do the work of the steps after it: a bias, a scale for each
//! channel, as a batch normalisation has, and a clamp.

use alloc::{vec, vec::Vec};
use core::mem;

use super::network::{Network, Step, Value, ValueId};
use crate::{
    DType, NdArray,
    ir::{Binary, Clamp, Operator, Padding, Pool, PoolKind},
};

pub(super) fn fuse(network: &mut Network) {
    clamp_after_pools(network);
    let mut reads = network.reads();
    // For each value, the place among the kept steps of the one that makes it.
    let mut makers: Vec<Option<usize>> = vec![None; network.values.len()];
    let mut kept: Vec<Step> = Vec::new();
    for step in mem::take(&mut network.steps) {
        let host = step.inputs.iter().enumerate().find_map(|(operand, &value)| {
            let host = makers[value].filter(|_| reads[value] == 1)?;
            absorb(network, &mut reads, &mut kept[host], &step, operand).map(|()| host)
        });
        let place = host.unwrap_or(kept.len());
        step.outputs.iter().for_each(|&value| makers[value] = Some(place));
        match host {
            Some(host) => kept[host].outputs = step.outputs,
            None => kept.push(step),
        }
    }
    network.steps = kept;
}

/// Swaps a clamp with the max pool that alone reads it. The results are the same, and there are
/// fewer elements to clamp.
fn clamp_after_pools(network: &mut Network) {
    let (reads, makers) = (network.reads(), network.makers());
    for later in 0..network.steps.len() {
        let Step { operator: Operator::Pool(_), inputs, outputs, .. } = &network.steps[later]
        else {
            continue;
        };
        let (between, pooled) = (inputs[0], network.values[outputs[0]].clone());
        if let Some(earlier) = makers[between].filter(|_| reads[between] == 1)
            && let Ok([clamp, pooling]) = network.steps.get_disjoint_mut([earlier, later])
            && matches!(clamp.operator, Operator::Clamp(_))
            && let Operator::Pool(pool) = pooling.operator
            && picks_an_element(pool, &network.values[between])
            && pooled.len() * 2 <= network.values[between].len()
        {
            mem::swap(&mut clamp.operator, &mut pooling.operator);
            mem::swap(&mut clamp.node, &mut pooling.node);
            network.values[between] = pooled;
        }
    }
}

/// Whether each result is an element of the input, as no window lies in the padding alone.
fn picks_an_element(Pool { sliding, kind }: Pool, input: &Value) -> bool {
    let axes = &sliding.axes[..sliding.rank as usize];
    kind == PoolKind::Max
        && matches!(
            sliding.padding,
            Padding::Given | Padding::GivenWithOverhang | Padding::Same | Padding::Centred
        )
        && axes.iter().all(|axis| axis.dilation == 1 && axis.before.max(axis.after) < axis.taps)
        && input.dims.iter().all(|dims| !dims[1..].contains(&0))
}

fn clamp_of(operator: &mut Operator) -> Option<&mut Clamp> {
    match operator {
        Operator::Product(op) => Some(&mut op.clamp),
        Operator::Conv(op) => Some(&mut op.clamp),
        Operator::DepthwiseConv(op) => Some(&mut op.clamp),
        Operator::TransposedConv(op) => Some(&mut op.clamp),
        _ => None,
    }
}

fn floats(value: &Value) -> Option<&[f32]> {
    value.constant.as_ref()?.as_slice().ok()
}

/// Changes `linear` to give what `next` would, whose input `operand` is its result, if that can be.
fn absorb(
    network: &mut Network,
    reads: &mut Vec<usize>,
    linear: &mut Step,
    next: &Step,
    operand: usize,
) -> Option<()> {
    let clamp = clamp_of(&mut linear.operator).filter(|clamp| **clamp == Clamp::NONE)?;
    let (made, wanted) = (&network.values[linear.outputs[0]], &network.values[next.outputs[0]]);
    if made.dtype != DType::F32 || made.dims != wanted.dims {
        return None;
    }
    let function = match next.operator {
        Operator::Clamp(bounds) => {
            *clamp = bounds;
            return Some(());
        }
        Operator::Binary(function) => function,
        _ => return None,
    };

    let channels = channels(network, linear)?;
    let terms = per_channel(&network.values[next.inputs[1 - operand]], channels)?;
    let bias = match linear.inputs.get(2) {
        Some(&bias) => Some(floats(&network.values[bias])?),
        None => None,
    };
    let zeros = vec![0.0; channels];
    let (weights, bias) = match (function, operand) {
        (Binary::Add, _) => (None, Some(combined(bias.unwrap_or(&zeros), &terms, |b, t| b + t)?)),
        (Binary::Subtract, 0) => {
            (None, Some(combined(bias.unwrap_or(&zeros), &terms, |b, t| b - t)?))
        }
        // Weights that another step reads too would be in the image twice.
        (Binary::Multiply, _) | (Binary::Divide, 0) if reads[linear.inputs[1]] == 1 => {
            let scale = |all: &[f32]| scaled(all, &terms, function);
            let weights = scale(floats(&network.values[linear.inputs[1]])?)?;
            (Some(weights), bias.map_or(Some(None), |bias| scale(bias).map(Some))?)
        }
        _ => return None,
    };

    let like = network.values[linear.inputs[1]].clone();
    let mut constant = |value: Value, elements: Vec<f32>| -> Option<ValueId> {
        let constant = Some(NdArray::from_vec(value.greatest_dims(), elements).ok()?);
        reads.push(1);
        Some(network.add(Value { constant, ..value }))
    };
    let mut inputs = linear.inputs[..2].to_vec();
    if let Some(bias) = bias {
        inputs.push(constant(like.with_dims(|_| vec![channels as i64]), bias)?);
    }
    if let Some(weights) = weights {
        inputs[1] = constant(like, weights)?;
    }
    linear.inputs = inputs;
    Some(())
}

/// The last dim of a linear step's result, if its constant weights settle that and repeat by it.
fn channels(network: &Network, linear: &Step) -> Option<usize> {
    let weights = &network.values[linear.inputs[1]];
    let has_one_axis_of_columns = match linear.operator {
        Operator::Product(op) => weights.rank() == (op.batch + op.depth + 1) as usize,
        _ => true,
    };
    let &channels = network.values[linear.outputs[0]].greatest_dims().last()?;
    (weights.constant.is_some() && has_one_axis_of_columns && channels > 0)
        .then_some(channels as usize)
}

/// A constant's element for each channel, if it changes along the last axis alone.
fn per_channel(value: &Value, channels: usize) -> Option<Vec<f32>> {
    match floats(value)? {
        &[only] => Some(vec![only; channels]),
        all if all.len() == channels
            && value.greatest_dims().last() == Some(&(channels as i64)) =>
        {
            Some(all.to_vec())
        }
        _ => None,
    }
}

/// `f` of each element and its channel's term, unless one is not finite: the steps as they were
/// might then have given something else.
fn combined(all: &[f32], terms: &[f32], f: impl Fn(f32, f32) -> f32) -> Option<Vec<f32>> {
    let results = all.iter().zip(terms.iter().cycle()).map(|(&x, &term)| f(x, term));
    results.map(|result| result.is_finite().then_some(result)).collect()
}

/// As [`combined`], but also unless an element would lose digits by becoming too small.
fn scaled(all: &[f32], terms: &[f32], function: Binary) -> Option<Vec<f32>> {
    let results =
        combined(all, terms, |x, y| if function == Binary::Divide { x / y } else { x * y })?;
    let keeps_digits = |((x, result), term): ((&f32, &f32), &f32)| {
        result.is_normal() || !x.is_normal() || *term == 0.0
    };
    all.iter().zip(&results).zip(terms.iter().cycle()).all(keeps_digits).then_some(results)
}
