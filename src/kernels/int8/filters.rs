//! Packed weights.
//!
//! A *quad* is four consecutive int8 values in a word. A filter is padded with zeros to whole quads.
//! Filters are stored in pairs, whose quads alternate, and an odd one out comes last by itself. So a
//! kernel reads the weights of two channels through one pointer, from first to last.

use super::{Levels, Rescale};
use crate::kernels::runs::copy;

/// Four consecutive inputs.
pub type Quad = [i8; 4];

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
}

/// The `len` inputs from `start` on, as whole quads. They are copied to `room` if the last quad
/// would reach past the input.
pub(super) fn stretch<'a>(
    input: &'a [i8],
    (start, len): (usize, usize),
    room: &'a mut [Quad],
) -> Option<&'a [Quad]> {
    let rest = input.get(start..)?;
    if let Some(quads) = rest.as_chunks().0.get(..len.div_ceil(4)) {
        return Some(quads);
    }
    let room = room.get_mut(..len.div_ceil(4))?;
    copy(room.as_flattened_mut().get_mut(..len)?, rest.get(..len)?);
    Some(room)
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
    i32::from_ne_bytes(core::array::from_fn(|_| lanes.next().unwrap_or(0).cast_unsigned()))
}
