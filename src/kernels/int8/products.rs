//! The products of packed filters and one row of inputs, and so dense layers.

use super::filters::{Filters, Quad, stretch};
use crate::kernels::runs::rows_mut;

/// How many sums are kept on the stack at a time.
const BLOCK: usize = 32;

/// The words of scratch that [`dense`] needs.
pub fn dense_scratch(depth: usize) -> usize {
    if depth.is_multiple_of(4) { 0 } else { depth.div_ceil(4) }
}

/// A dense layer over rows of `depth` inputs.
pub fn dense<const TUNED: bool>(
    depth: usize,
    filters: &Filters,
    input: &[i8],
    out: &mut [i8],
    scratch: &mut [i32],
) -> Option<()> {
    let room = bytemuck::cast_slice_mut(scratch);
    for (row, out) in rows_mut(out, filters.bias.len()).enumerate() {
        filters.apply::<TUNED>(stretch(input, (row * depth, depth), room)?, out)?;
    }
    Some(())
}

impl Filters<'_> {
    /// Writes the result of each filter for one row.
    pub(super) fn apply<const TUNED: bool>(&self, row: &[Quad], out: &mut [i8]) -> Option<()> {
        let mut sums = [0; BLOCK];
        for (block, out) in out.chunks_mut(BLOCK).enumerate() {
            let part = self.part(block * BLOCK, out.len(), row.len())?;
            let sums = sums.get_mut(..out.len())?;
            products::<TUNED>(row, part.weights, sums)?;
            let (mut rescale, mut later) = part.rescales.split_first()?;
            for ((out, sum), bias) in out.iter_mut().zip(&*sums).zip(part.bias) {
                *out = part.levels.at(rescale.apply(sum.wrapping_add(*bias)));
                // A lone factor serves every filter.
                (rescale, later) = later.split_first().unwrap_or((rescale, later));
            }
        }
        Some(())
    }
}

/// Sets each of `sums` to the product of `row` and one of the packed filters.
pub(super) fn products<const TUNED: bool>(
    row: &[Quad],
    weights: &[i32],
    sums: &mut [i32],
) -> Option<()> {
    let (pairs, odd) = sums.as_chunks_mut::<2>();
    let (paired, single) = weights.split_at_checked(2 * pairs.len() * row.len())?;
    if let [sum] = odd {
        *sum = row.iter().zip(single).fold(0, |sum, (x, weights)| add_quad(sum, x, weights));
    }
    let mut paired = paired.as_chunks::<2>().0;
    #[cfg(arm_dsp)]
    if TUNED {
        return super::dsp::products(row, paired, pairs);
    }
    for sums in pairs {
        let filters;
        (filters, paired) = paired.split_at_checked(row.len())?;
        *sums = row.iter().zip(filters).fold([0; 2], |sums, (x, weights)| {
            [add_quad(sums[0], x, &weights[0]), add_quad(sums[1], x, &weights[1])]
        });
    }
    Some(())
}

#[inline(always)]
fn add_quad(sum: i32, x: &Quad, weights: &i32) -> i32 {
    let weights: &Quad = bytemuck::cast_ref(weights);
    let term = |lane: usize| i32::from(x[lane]) * i32::from(weights[lane]);
    sum.wrapping_add(term(0) + term(1) + term(2) + term(3))
}
