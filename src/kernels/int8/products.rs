//! The products of packed filters and one row of inputs.

use super::filters::{Filters, Quad};

/// How many sums are kept on the stack at a time.
const BLOCK: usize = 32;

impl Filters<'_> {
    /// Writes the result of each filter for one row.
    pub(super) fn apply<const TUNED: bool>(&self, row: &[Quad], out: &mut [i8]) -> Option<()> {
        let mut sums = [0; BLOCK];
        for (block, out) in out.chunks_mut(BLOCK).enumerate() {
            let part = self.part(block * BLOCK, out.len(), row.len())?;
            let sums = sums.get_mut(..out.len())?;
            products::<TUNED>(row, part.weights, sums)?;
            let sums = out.iter_mut().zip(&*sums).zip(part.bias);
            if let &[rescale] = part.rescales {
                for ((out, sum), bias) in sums {
                    *out = part.levels.at(rescale.apply(sum.wrapping_add(*bias)));
                }
            } else {
                for (((out, sum), bias), rescale) in sums.zip(part.rescales) {
                    *out = part.levels.at(rescale.apply(sum.wrapping_add(*bias)));
                }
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
        *sum = row.iter().zip(single).fold(0, |sum, (x, &weights)| add_quad(sum, x, weights));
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
            [add_quad(sums[0], x, weights[0]), add_quad(sums[1], x, weights[1])]
        });
    }
    Some(())
}

#[inline(always)]
fn add_quad(sum: i32, x: &Quad, weights: i32) -> i32 {
    let term = |lane: usize| i32::from(x[lane]) * (weights << (24 - 8 * lane) >> 24);
    sum.wrapping_add(term(0) + term(1) + term(2) + term(3))
}
