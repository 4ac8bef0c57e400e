//! The hash that steers a shape through the trie.

use super::{
    arena::Secret,
    raw::{Key, all_axes, halves, mix},
};
use crate::{DType, Order, Shape, shape::MAX_RANK};

/// Hashes shapes for an interner.
///
/// Identity never rests on the hash: shapes whose hashes collide, even entirely, stay distinct,
/// and only take longer to find. The top bits choose the root and the low bits the branches. The
/// function must give one answer for one shape, and must not wait for anything.
pub trait ShapeHasher {
    /// The hash of all the shape's words.
    fn hash(shape: &Shape) -> u32;

    /// What an interner with this key uses. Other crates cannot name the key's type.
    #[doc(hidden)]
    fn hash_keyed(shape: &Shape, _: Key<'_>) -> u32 {
        Self::hash(shape)
    }

    /// `hash_keyed` for the dense shape with these options and dims, if it can be had cheaply. It must
    /// be exact if the shape's words follow from its dims, and is otherwise a guess.
    #[doc(hidden)]
    fn hash_dims(_options: u32, _dims: &[i64], _: Key<'_>) -> Option<u32> {
        None
    }

    /// Tells hashers apart by what they make of a scalar and of a shape with wide and negative words.
    #[doc(hidden)]
    fn print() -> u32 {
        const F32: i64 = DType::F32.option_bits();
        let hash = |words: &[i64]| Self::hash(Shape::from_valid_words(words));
        let wide = hash(&[2, 3, 1 << 33, -(1 << 33), 1, F32 | 1 << 37, 0, 102]);
        hash(&[0, F32, 1, 99]).rotate_left(16).wrapping_add(wide)
    }
}

/// The default hasher: a sum of the words under secret weights, the same on every target.
///
/// Each arena has a [key](super::Interner::set_key) of its own. Whatever two shapes someone
/// chooses without knowing it, their sums agree with a chance of about 2<sup>-32</sup>. It is no
/// cryptographic hash, and is not meant to withstand someone who times hits to learn the key.
///
/// [`ShapeHasher::hash`] gives the same function under a fixed key that no arena uses.
#[derive(Clone, Copy, Debug, Default)]
pub struct WordHasher;

impl ShapeHasher for WordHasher {
    fn hash(shape: &Shape) -> u32 {
        hash_words(shape.words(), |index| mix(index as u64) as u32)
    }

    #[inline(always)]
    fn hash_keyed(shape: &Shape, key: Key<'_>) -> u32 {
        hash_words(
            shape.words(),
            #[inline(always)]
            move |index| key.at(index),
        )
    }

    /// Right unless the shape is empty or has a word beyond 32 bits.
    #[inline(always)]
    fn hash_dims(options: u32, dims: &[i64], key: Key<'_>) -> Option<u32> {
        let mut sum = start(dims.len(), options, |index| key.at(index));
        all_axes(dims, |axis, dim| {
            sum = weigh(sum, halves(dim).0, key.at(weights_of(axis)));
            true
        });
        Some(finish(sum))
    }

    /// The arena's version covers this hasher, so firmware needs no second copy of it.
    fn print() -> u32 {
        u32::from_le_bytes(*b"word")
    }
}

/// A stride counts by how far it is from that of a gapless row-major shape, and so do the ews and
/// the order. That loses nothing, and lets the hash of a dense shape follow from its dims.
///
/// No product waits for another, so the hash is ready a few cycles after the words are.
#[inline(always)]
fn hash_words(words: &[i64], key: impl Fn(usize) -> u32 + Copy) -> u32 {
    let [_rank, ref axes @ .., options, ews, order] = *words else { return 0 };
    let (dims, strides) = axes.split_at(axes.len() / 2);
    let mut sum = start(dims.len(), options as u32, key);
    sum = weigh(sum, (ews as u32).wrapping_sub(1), key(Secret::Ews as usize));
    sum = sum.wrapping_add(u64::from((order as u32 ^ Order::RowMajor as u32) << 8));
    let high_half = |word: i64| (word >> 32) as u32;
    let (mut gapless, mut high_halves) = (1_u32, high_half(options | ews));
    let mut axis = dims.len().min(strides.len());
    while let Some(inner) = axis.checked_sub(1) {
        axis = inner;
        let (dim, stride, weights) = (dims[axis], strides[axis], weights_of(axis));
        sum = weigh(sum, dim as u32, key(weights));
        sum = weigh(sum, (stride as u32).wrapping_sub(gapless), key(weights + 1));
        gapless = (stride as u32).wrapping_mul(dim as u32);
        high_halves |= high_half(dim | stride);
    }
    if high_halves != 0 {
        sum = sum.wrapping_add(weigh_high_halves(words, key));
    }
    finish(sum)
}

/// Where the key has the weight of this axis's dim, with that of its stride next.
#[inline(always)]
fn weights_of(axis: usize) -> usize {
    Secret::Axes as usize + 2 * (axis % MAX_RANK)
}

/// Few shapes have a word beyond 32 bits. The product keeps this sum from cancelling the other.
#[cold]
fn weigh_high_halves(words: &[i64], key: impl Fn(usize) -> u32) -> u64 {
    let weighted = words.get(1..words.len().saturating_sub(1)).unwrap_or_default();
    let halves = (Secret::Options as usize..).zip(weighted);
    let sum = halves.fold(0, |sum, (index, word)| weigh(sum, (word >> 32) as u32, key(index)));
    sum.wrapping_mul(seed(key) | 1)
}

#[inline(always)]
fn seed(key: impl Fn(usize) -> u32) -> u64 {
    u64::from(key(Secret::SeedHigh as usize)) << 32 | u64::from(key(Secret::SeedLow as usize))
}

#[inline(always)]
fn start(rank: usize, options: u32, key: impl Fn(usize) -> u32 + Copy) -> u64 {
    weigh(seed(key) ^ rank as u64, options, key(Secret::Options as usize))
}

/// The product is exact, so whatever else is in the sum, at most one weight makes two different
/// halves add up alike.
#[inline(always)]
fn weigh(sum: u64, half: u32, weight: u32) -> u64 {
    sum.wrapping_add(u64::from(half) * u64::from(weight))
}

/// Not linear, so that a run of dims does not fall into a pattern of roots under an unlucky key.
#[inline(always)]
fn finish(sum: u64) -> u32 {
    let product = (sum & u64::from(u32::MAX)) * (sum >> 32);
    product as u32 ^ (product >> 32) as u32
}
