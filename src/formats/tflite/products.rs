//! Dense layers and products of matrices.

use alloc::vec;

use super::{
    activation::{fused, levels_within},
    call::Call,
    filters::{Layer, is_symmetric, product_rescale},
    problem::{Result, invalid},
    schema::{BatchMatMulOptions, FullyConnectedOptions, options},
    windows::float_inputs,
};
use crate::{
    DType,
    formats::packing::Layout,
    graph::VarId,
    ir::{Clamp, ExpandDims, Product, QuantizedDense, QuantizedProduct, Reshape, Transpose},
};

/// Whether int8 weights can be packed. Others are multiplied as they lie, which is slower.
fn can_pack(call: &Call) -> Result<bool> {
    let (weights, bias) = (call.input(1)?, call.optional(2));
    let is_stored = weights.data.is_some() && bias.is_none_or(|bias| bias.data.is_some());
    Ok(is_stored && weights.rank() == 2 && is_symmetric(weights))
}

fn finish_packed(
    call: &mut Call,
    x: VarId,
    [count, depth]: [usize; 2],
    layout: Layout,
    clamp: Clamp,
) -> Result<()> {
    let mut inputs = Layer { input: 0, bias: 2, count, layout }.inputs(call)?;
    inputs[0] = x;
    call.finish(
        QuantizedDense { depth: depth as u32, levels: levels_within(call.output()?, clamp)? },
        &inputs,
    )
}

fn finish_product(
    call: &mut Call,
    [x, weights]: [VarId; 2],
    batch: u32,
    clamp: Clamp,
) -> Result<()> {
    let output = call.output()?;
    if output.dtype == DType::F32 {
        let mut inputs = float_inputs(call, (0, 2), weights)?;
        inputs[0] = x;
        return call.finish(Product { batch, depth: 1, clamp }, &inputs);
    } else if call.input(1)?.quantization.len() > 1 {
        return Err(call.with("a scale for each channel of weights that cannot be packed"));
    }
    let (left, right) = (call.input(0)?.levels()?, call.input(1)?.levels()?);
    let mut inputs = vec![x, weights];
    if call.optional(2).is_some() {
        inputs.push(call.value(2)?);
    }
    let product = QuantizedProduct {
        batch,
        zero_points: [left.zero_point, right.zero_point],
        rescale: product_rescale(left, right, output.levels()?.scale),
        levels: levels_within(output, clamp)?,
    };
    call.finish(product, &inputs)
}

pub fn fully_connected(call: &mut Call) -> Result<()> {
    let is_int8 = call.is_int8([0, 1])?;
    let it = call.options::<FullyConnectedOptions>(options::FULLY_CONNECTED)?;
    if it.and_then(|it| it.weights_format()).is_some_and(|format| format != 0) {
        return Err(call.with("shuffled weights"));
    }
    let clamp = fused(call, it.and_then(|it| it.activation()))?;
    let sizes @ [_, depth] = call.input(1)?.sizes()?;
    let keeps_rank = it.and_then(|it| it.keeps_rank()).is_some_and(|flag| flag != 0);
    let mut x = call.value(0)?;
    if !keeps_rank && !matches!(call.input(0)?.signature[..], [_, own] if own == depth as i64) {
        let dims = call.constant_list(&[-1, depth as i64])?;
        x = call.node(Reshape, &[x, dims]);
    }
    if is_int8 && can_pack(call)? {
        return finish_packed(call, x, sizes, Layout::Rows { groups: 1 }, clamp);
    }
    let weights = call.value(1)?;
    let weights = call.node(Transpose::new([1, 0]), &[weights]);
    finish_product(call, [x, weights], 0, clamp)
}

/// An input as matrices with `rank` axes in all.
fn matrices(call: &mut Call, place: usize, is_transposed: bool, rank: usize) -> Result<VarId> {
    let (own, mut value) = (call.input(place)?.rank(), call.value(place)?);
    if is_transposed {
        value = call.node(Transpose::new((0..own - 2).chain([own - 1, own - 2])), &[value]);
    }
    if own < rank {
        value = call.node(ExpandDims { axes: (1 << (rank - own)) - 1 }, &[value]);
    }
    Ok(value)
}

pub fn batch_matmul(call: &mut Call) -> Result<()> {
    let is_int8 = call.is_int8([0, 1])?;
    let it = call.options::<BatchMatMulOptions>(options::BATCH_MATMUL)?;
    let flags = it.map_or([None; 2], |it| [it.transposes_left(), it.transposes_right()]);
    let [turns_left, turns_right] = flags.map(|flag| flag.is_some_and(|flag| flag != 0));
    let (left, right) = (call.input(0)?, call.input(1)?);
    if left.rank().min(right.rank()) < 2 || call.inputs.len() > 2 {
        return Err(invalid("it must have two inputs, each with at least two axes"));
    }
    let rank = left.rank().max(right.rank());
    let x = matrices(call, 0, turns_left, rank)?;
    if is_int8 && can_pack(call)? {
        let [rows, columns] = right.sizes()?;
        return match turns_right {
            true => {
                finish_packed(call, x, [rows, columns], Layout::Rows { groups: 1 }, Clamp::NONE)
            }
            false => {
                finish_packed(call, x, [columns, rows], Layout::Columns { groups: 1 }, Clamp::NONE)
            }
        };
    }
    // One matrix on the right serves all the rows on the left.
    let rank = if right.rank() == 2 { 2 } else { rank };
    let weights = matrices(call, 1, turns_right, rank)?;
    finish_product(call, [x, weights], rank as u32 - 2, Clamp::NONE)
}
