//! The ways a peer can key a shape. Every peer runs with each that fits, and its best counts.

use std::{
    borrow::Borrow,
    hash::{BuildHasher, BuildHasherDefault, Hash, Hasher},
    marker::PhantomData,
};

use foldhash::fast::FixedState;
use shapetrie::{Shape, shape::SmallShapeBuf};

pub trait Request: Copy + Sync + 'static {}

impl<T: Copy + Sync + 'static> Request for T {}

pub trait Keying: 'static {
    const NAME: &'static str;
    /// What the caller starts from.
    type Request: Request;
    type Key: Borrow<Self::Probe> + Hash + Eq + Clone + Send + Sync;
    type Probe: Hash + Eq + ?Sized;
    type Hasher: BuildHasher + Default + Clone + Send + Sync;

    fn fits(request: Self::Request) -> bool;
    fn with_probe<R>(request: Self::Request, then: impl FnOnce(&Self::Probe) -> R) -> R;
    fn key(probe: &Self::Probe) -> Self::Key;
}

/// A shape of rank 4 or less, narrowed without loss to 40 bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Packed([u64; 5]);

impl Packed {
    #[inline(always)]
    fn new(shape: &Shape) -> Option<Self> {
        #[inline(always)]
        fn pack<const WORDS: usize>(words: &[i64]) -> Option<Packed> {
            let [rank, ref axes @ .., options, ews, order] = words[..WORDS] else { return None };
            let (mut packed, mut wide) = ([0; 5], options | ews << 8 | ews >> 32);
            for (slot, &[low, high]) in packed.iter_mut().zip(axes.as_chunks().0) {
                *slot = (low | high << 32) as u64;
                wide |= low | high;
            }
            packed[4] = (options << 32 | ews << 8 | (order & 1) << 7 | rank) as u64;
            (wide >> 32 == 0).then_some(Packed(packed))
        }
        match shape.words() {
            words @ [0, ..] => pack::<4>(words),
            words @ [1, ..] => pack::<6>(words),
            words @ [2, ..] => pack::<8>(words),
            words @ [3, ..] => pack::<10>(words),
            words @ [4, ..] => pack::<12>(words),
            _ => None,
        }
    }
}

impl Hash for Packed {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.iter().for_each(|&word| state.write_u64(word));
    }
}

impl Keying for Packed {
    const NAME: &'static str = "packed key, foldhash";
    type Request = &'static Shape;
    type Key = Self;
    type Probe = Self;
    type Hasher = FixedState;

    fn fits(shape: &Shape) -> bool {
        Self::new(shape).is_some()
    }

    #[inline(always)]
    fn with_probe<R>(shape: &Shape, then: impl FnOnce(&Self) -> R) -> R {
        then(&Self::new(shape).expect("checked by `fits`"))
    }

    fn key(probe: &Self) -> Self {
        *probe
    }
}

/// The words stored inline and probed by reference, so that a hit builds no key.
pub struct Inline<H>(PhantomData<H>);

impl<H: NamedHasher> Keying for Inline<H> {
    const NAME: &'static str = H::INLINE_NAME;
    type Request = &'static Shape;
    type Key = SmallShapeBuf;
    type Probe = Shape;
    type Hasher = H;

    fn fits(shape: &Shape) -> bool {
        shape.rank() <= SmallShapeBuf::MAX_RANK
    }

    #[inline(always)]
    fn with_probe<R>(shape: &Shape, then: impl FnOnce(&Shape) -> R) -> R {
        then(shape)
    }

    fn key(probe: &Shape) -> SmallShapeBuf {
        SmallShapeBuf::from_shape(probe).expect("checked by `fits`")
    }
}

/// The words on the heap: the only form that takes every rank.
pub struct Boxed;

impl Keying for Boxed {
    const NAME: &'static str = "boxed words, multiply hash";
    type Request = &'static Shape;
    type Key = Box<[i64]>;
    type Probe = [i64];
    type Hasher = Multiply;

    fn fits(_: &Shape) -> bool {
        true
    }

    #[inline(always)]
    fn with_probe<R>(shape: &Shape, then: impl FnOnce(&[i64]) -> R) -> R {
        then(shape.words())
    }

    fn key(probe: &[i64]) -> Box<[i64]> {
        probe.into()
    }
}

pub trait NamedHasher: BuildHasher + Default + Clone + Send + Sync + 'static {
    const INLINE_NAME: &'static str;
}

impl NamedHasher for FixedState {
    const INLINE_NAME: &'static str = "inline words, foldhash";
}

impl NamedHasher for Weighted {
    const INLINE_NAME: &'static str = "inline words, weighted sum";
}

impl NamedHasher for Multiply {
    const INLINE_NAME: &'static str = "inline words, multiply hash";
}

/// A hasher made for shapes: one multiplication for each two words.
pub type Multiply = BuildHasherDefault<MultiplyHasher>;

#[derive(Default)]
pub struct MultiplyHasher(u64);

impl Hasher for MultiplyHasher {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        for pair in bytes.as_chunks::<16>().0 {
            let pair = u128::from_le_bytes(*pair);
            let (low, high) = (pair as u64, (pair >> 64) as u64);
            self.0 = ((self.0 ^ high).rotate_left(32) ^ low).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }

    /// The length prefix adds nothing, as the first word is the rank.
    #[inline(always)]
    fn write_usize(&mut self, _: usize) {}

    /// Hash tables want good bits at both ends.
    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0 ^ self.0 >> 32
    }
}

/// The kind of hash that shapetrie itself uses, unrolled by rank as it is there but with no key to
/// load, so that no result is owed to the choice of hash.
pub type Weighted = BuildHasherDefault<WeightedHasher>;

#[derive(Default)]
pub struct WeightedHasher(u64);

impl Hasher for WeightedHasher {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        const WEIGHTS: [u64; 9] = [
            0x2545_f491,
            0x4f6c_dd1d,
            0x1b87_3593,
            0x5bd1_e995,
            0x27d4_eb2f,
            0x1656_67b1,
            0x7feb_352d,
            0x3c6e_f373,
            0x6a09_e667,
        ];
        #[inline(always)]
        fn sum(words: &[[u8; 8]]) -> u64 {
            let [_rank, weighted @ .., ews, order] = words else { return 0 };
            let terms = weighted
                .iter()
                .zip(WEIGHTS)
                .map(|(word, weight)| u64::from_ne_bytes(*word).wrapping_mul(weight));
            terms.chain([*ews, *order].map(u64::from_ne_bytes)).fold(0, u64::wrapping_add)
        }
        let (words, _) = bytes.as_chunks();
        self.0 = match words.len() {
            4 => sum(&words[..4]),
            6 => sum(&words[..6]),
            8 => sum(&words[..8]),
            10 => sum(&words[..10]),
            _ => sum(&words[..12]),
        };
    }

    #[inline(always)]
    fn write_usize(&mut self, _: usize) {}

    #[inline(always)]
    fn finish(&self) -> u64 {
        MultiplyHasher(self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15)).finish()
    }
}
