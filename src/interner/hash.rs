//! The hash that steers a shape through the trie.

use crate::shape::{MAX_RANK, Shape};

/// Hashes shapes for an interner.
///
/// Identity never rests on the hash: shapes whose hashes collide, even entirely, stay distinct,
/// and only take longer to find. The top bits choose the root and the low bits the branches. The
/// function must give one answer for one shape, and must not wait for anything.
pub trait ShapeHasher {
    /// The hash of all the shape's words.
    fn hash(shape: &Shape) -> u32;
}

/// The default hasher: a weighted sum of the words, with the same result on every
/// target.
///
/// It has no secret key. Someone who chooses the shapes can make them collide, and so make a call
/// cost up to one comparison for each live shape; supply a keyed [`ShapeHasher`] against that.
#[derive(Clone, Copy, Debug, Default)]
pub struct WordHasher;

/// 2^64 divided by the golden ratio.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// An odd pseudo-random weight for each dim, each stride and the options,
/// small enough to be an instruction's operand.
const WEIGHTS: [u32; 2 * MAX_RANK + 1] = {
    let (mut weights, mut state, mut index) = ([0; _], SPREAD, 0);
    while index < weights.len() {
        state = (state ^ state >> 29).wrapping_mul(SPREAD);
        weights[index] = (state >> 33) as u32 | 1;
        index += 1;
    }
    weights
};

impl ShapeHasher for WordHasher {
    /// No product waits for another, so the hash is ready a few cycles after the words are.
    #[inline(always)]
    fn hash(shape: &Shape) -> u32 {
        // The rank shows in where the words fall, and ews and order nearly always follow from the
        // strides, so none of the three is worth a multiplication.
        let [_rank, ref weighted @ .., ews, order] = *shape.words() else { return 0 };
        let terms = weighted.iter().zip(&WEIGHTS);
        let sum = terms.fold(ews.wrapping_add(order).cast_unsigned(), |sum, (&word, &weight)| {
            multiply_add(word.cast_unsigned(), weight, sum)
        });
        (sum.wrapping_mul(SPREAD) >> 32) as u32
    }
}

/// `word * weight + sum`, wrapping. By halves it is two multiply-accumulates on a 32-bit core.
#[inline(always)]
fn multiply_add(word: u64, weight: u32, sum: u64) -> u64 {
    if cfg!(target_pointer_width = "64") {
        return sum.wrapping_add(word.wrapping_mul(weight.into()));
    }
    let low = sum.wrapping_add(u64::from(word as u32) * u64::from(weight));
    let high = ((word >> 32) as u32).wrapping_mul(weight).wrapping_add((low >> 32) as u32);
    u64::from(high) << 32 | u64::from(low as u32)
}
