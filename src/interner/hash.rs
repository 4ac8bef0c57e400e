//! The hash that steers a shape through the trie.

use crate::Shape;

/// Hashes shapes for an interner.
///
/// Identity never rests on the hash: shapes whose hashes collide, even entirely, stay distinct,
/// and only take longer to find. The top bits choose the root and the low bits the branches. The
/// function must give one answer for one shape, and must not wait for anything.
pub trait ShapeHasher {
    /// The hash of all the shape's words.
    fn hash(shape: &Shape) -> u32;
}

/// The default hasher: one multiplication for each two words, with the same result on every
/// target.
///
/// It has no secret key. Someone who chooses the shapes can make them collide, and so make a call
/// cost up to one comparison for each live shape; supply a keyed [`ShapeHasher`] against that.
#[derive(Clone, Copy, Debug, Default)]
pub struct WordHasher;

impl ShapeHasher for WordHasher {
    #[inline(always)]
    fn hash(shape: &Shape) -> u32 {
        /// 2^64 divided by the golden ratio.
        const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

        // Real words fit 32 bits, so swapping the halves of one packs two side by side; swapping
        // those of the state moves its well-mixed half down. Both are free on 32-bit targets.
        let (pairs, _) = shape.words().as_chunks::<2>();
        let state = pairs.iter().fold(0, |state: u64, &[low, high]| {
            ((state ^ high as u64).rotate_left(32) ^ low as u64).wrapping_mul(MULTIPLIER)
        });
        (state >> 32) as u32
    }
}
