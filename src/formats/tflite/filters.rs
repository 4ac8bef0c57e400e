//! From int8 weights, biases and scales to the constants that the quantised layers take.

use alloc::{format, vec, vec::Vec};

use super::{
    call::Call,
    problem::{Result, invalid},
    tensor::Tensor,
};
use crate::{
    formats::packing::{Layout, pack_filters},
    graph::VarId,
    ir::{Quantization, Rescale},
};

/// The biases that an optional input gives, less what a zero point adds to filters with these sums.
pub fn fold_bias(
    call: &mut Call,
    place: Option<usize>,
    sums: &[i32],
    zero_point: i32,
) -> Result<Vec<i32>> {
    let bias = match place.filter(|&place| call.optional(place).is_some()) {
        Some(place) => call.elements::<i32>(place)?,
        None => vec![0; sums.len()],
    };
    if bias.len() != sums.len() {
        return Err(invalid(format!("it has {} biases for {} filters", bias.len(), sums.len())));
    }
    let fold = |(bias, sum): (&i32, &i32)| bias.wrapping_sub(sum.wrapping_mul(zero_point));
    Ok(bias.iter().zip(sums).map(fold).collect())
}

/// The factor from a sum of products of levels to a result of this scale.
pub fn product_rescale(left: Quantization, right: Quantization, scale: f32) -> Rescale {
    Rescale::new(f64::from(left.scale) * f64::from(right.scale) / f64::from(scale))
}

pub fn is_symmetric(weights: &Tensor) -> bool {
    weights.quantization.iter().all(|it| it.zero_point == 0)
}

/// A layer whose weights are its input 1.
pub struct Layer {
    /// The place of the input that the filters are applied to.
    pub input: usize,
    /// The place of the optional biases.
    pub bias: usize,
    pub count: usize,
    pub layout: Layout,
}

impl Layer {
    /// The four inputs of the quantised op. Ops that share their weights share them packed too.
    pub fn inputs(&self, call: &mut Call) -> Result<[VarId; 4]> {
        let key = (call.input(1)?.index, self.layout);
        let (weights, sums) = match call.assembly.packed.get(&key) {
            Some(packed) => packed.clone(),
            None => {
                let weights = call.elements(1)?;
                let packed = self.store(call, weights)?;
                call.assembly.packed.entry(key).or_insert(packed).clone()
            }
        };
        self.inputs_with(call, (weights, sums))
    }

    /// Adds packed weights to the model, and gives the sums of their filters too.
    pub fn store(&self, call: &mut Call, weights: Vec<i8>) -> Result<(VarId, Vec<i32>)> {
        let (dims, words, sums) = pack_filters(weights, self.count, self.layout);
        let (id, tensor) = (call.constant(&dims, &words)?, call.input(1)?);
        call.assembly.stands_for(tensor);
        Ok((id, sums))
    }

    /// As [`inputs`](Self::inputs), for weights that are stored.
    pub fn inputs_with(
        &self,
        call: &mut Call,
        (packed, sums): (VarId, Vec<i32>),
    ) -> Result<[VarId; 4]> {
        let (weights, from, to) =
            (call.input(1)?, call.input(self.input)?.levels()?, call.output()?.levels()?);
        let axis =
            if matches!(self.layout, Layout::Rows { .. }) { 0 } else { weights.rank() as i32 - 1 };
        let rescale = |own: &Quantization| product_rescale(from, *own, to.scale);
        let rescales = match &weights.quantization[..] {
            _ if !is_symmetric(weights) => {
                return Err(call.with("weights whose zero point is not 0"));
            }
            [only] if self.layout == Layout::Depthwise => vec![rescale(only); self.count],
            [only] => vec![rescale(only)],
            each if each.len() == self.count && weights.channel_axis == axis => {
                each.iter().map(rescale).collect()
            }
            _ => return Err(invalid("its weights must have one scale, or one for each filter")),
        };
        let bias = fold_bias(call, Some(self.bias), &sums, from.zero_point)?;
        Ok([
            call.value(self.input)?,
            packed,
            call.constant(&[self.count as i64], &bias)?,
            call.constant::<i32>(&[rescales.len() as i64, 2], bytemuck::cast_slice(&rescales))?,
        ])
    }
}
