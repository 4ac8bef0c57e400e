//! Packed weights, and their products with one row of inputs.
//!
//! A *quad* is four consecutive int8 values in a word. A filter is padded with zeros to whole quads.
//! Filters are stored in pairs, whose quads alternate, and an odd one out comes last by itself. So a
//! kernel reads the weights of two channels through one pointer, from first to last.

use super::{Levels, Rescale};

/// Four consecutive inputs.
pub type Quad = [i8; 4];

/// How many sums are kept on the stack at a time.
const BLOCK: usize = 32;

/// The weights of a layer, with a bias and a factor for each output channel.
#[derive(Clone, Copy, Debug)]
pub struct Filters<'a> {
    /// The packed weights.
    pub weights: &'a [i32],
    /// The bias, less what the input's zero point adds to each sum.
    pub bias: &'a [i32],
    /// One for each channel, or one for all.
    pub rescales: &'a [Rescale],
    /// The levels of the results.
    pub levels: Levels,
}

impl Filters<'_> {
    /// The `count` channels from `first` on, whose filters have `quads` words each.
    pub(super) fn part(&self, first: usize, count: usize, quads: usize) -> Option<Self> {
        Some(Self {
            weights: self.weights.get(first * quads..)?.get(..count * quads)?,
            bias: self.bias.get(first..)?.get(..count)?,
            rescales: match self.rescales {
                [_] => self.rescales,
                each => each.get(first..)?.get(..count)?,
            },
            levels: self.levels,
        })
    }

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

/// Packs filters of `depth` weights each, which lie one after another.
#[cfg(feature = "alloc")]
pub fn pack(filters: &[i8], depth: usize) -> impl Iterator<Item = i32> {
    filters.chunks(2 * depth).flat_map(move |pair| {
        (0..depth).step_by(4).flat_map(move |at| {
            pair.chunks(depth).map(move |filter| word(filter[at..].iter().copied()))
        })
    })
}

/// The first four of `lanes`, or as many as there are and then zeros.
#[cfg(feature = "alloc")]
pub(super) fn word(mut lanes: impl Iterator<Item = i8>) -> i32 {
    i32::from_le_bytes(core::array::from_fn(|_| lanes.next().unwrap_or(0).cast_unsigned()))
}
