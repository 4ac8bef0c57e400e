//! Writing a leaf, and reading what it holds.
//!
//! The loads here are `Relaxed`. A caller that relies on the leaf got it by an Acquire load of a
//! link or a seat, which orders them after the writes; a hit checks the version afterwards.

use crate::{
    Shape,
    interner::{
        Config, Handle,
        arena::{Arena, ID_BITS, Leaf},
        sync::{LowHalf, Relaxed, Release, Word, fence},
    },
    shape::word_count,
};

/// In a leaf's place: its words fit 32 bits, and follow from its dims and options. No seat has so high a number.
const DENSE: u32 = Config::MAX_CAPACITY as u32;
const _: () = assert!(DENSE.is_power_of_two() && DENSE < 1 << ID_BITS);

/// Whether `test` accepts each axis and its dim, in order. Rank 4 is spelled out, because a build
/// that is optimised for size unrolls no loop.
#[inline(always)]
pub fn all_axes(dims: &[i64], mut test: impl FnMut(usize, &i64) -> bool) -> bool {
    match dims {
        [a, b, c, d] => test(0, a) && test(1, b) && test(2, c) && test(3, d),
        _ => dims.iter().enumerate().all(|(axis, dim)| test(axis, dim)),
    }
}

/// The low half and the high one, each by a load of its own. A 32-bit core that loaded the whole
/// word would have to keep the half that it needs later on its stack.
#[inline(always)]
pub fn halves(word: &i64) -> (u32, u32) {
    let [first, second] = bytemuck::cast_ref::<i64, [u32; 2]>(word);
    if cfg!(target_endian = "big") { (*second, *first) } else { (*first, *second) }
}

/// Whether a stored word that fits 32 bits is this dim, by one load.
#[inline]
fn is_dim(stored: &Word, dim: &i64) -> bool {
    if cfg!(target_pointer_width = "64") {
        return stored.load(Relaxed) == *dim;
    }
    let (low, high) = halves(dim);
    stored.load_low() == low && high == 0
}

impl Leaf<'_> {
    /// The seat that this leaf holds, held or asks for.
    #[inline]
    pub fn seat(self) -> u32 {
        self.place().load(Relaxed) & (DENSE - 1)
    }

    /// The leaf's handle, given its version.
    #[inline]
    pub fn handle_at(self, version: u32) -> Handle {
        let high = self.place().load(Relaxed) >> ID_BITS;
        Handle::new(self.id, u64::from(high) << 32 | u64::from(version))
    }

    /// The leaf's handle, for a caller that relies on the leaf.
    #[inline]
    pub fn handle(self) -> Handle {
        self.handle_at(self.version().load(Relaxed))
    }
}

impl Arena<'_> {
    /// Gives a spare leaf its next generation and a shape, which is to have this seat.
    pub(super) fn write(self, leaf: Leaf<'_>, shape: &Shape, hash: u32, seat: u32) {
        let (version, high) = if leaf.is_unwritten() {
            self.salt()
        } else {
            let (version, carry) = leaf.version().load(Relaxed).overflowing_add(1);
            (version, (leaf.place().load(Relaxed) >> ID_BITS) + u32::from(carry))
        };
        // Relaxed: the fence with which the leaf was taken pairs with the first load in `read_live`.
        // Whoever sees this version also sees that the previous shape has lost its seat.
        leaf.version().store(version, Relaxed);
        // Release: pairs with the fence in `read_live`. Whoever sees any store below also sees
        // the new version, and discards what it read.
        fence(Release);
        let dense = if shape.follows_from_dims() { DENSE } else { 0 };
        leaf.place().store(high << ID_BITS | dense | seat, Relaxed);
        leaf.hash().store(hash, Relaxed);
        leaf.mark_in_use();
        let pairs = shape.words().as_chunks().0;
        for ([a, b], &[x, y]) in self.words(leaf).as_chunks().0.iter().zip(pairs) {
            a.store(x, Relaxed);
            b.store(y, Relaxed);
        }
    }

    /// Whether the leaf holds these words. The first word is the rank, so equal prefixes mean
    /// equal lengths.
    #[inline(always)]
    pub fn holds_words(self, leaf: Leaf<'_>, words: &[i64]) -> bool {
        let Some(stored) = self.words(leaf).get(..words.len()) else { return false };
        let (mut stored, mut words) = (stored.as_chunks().0, words.as_chunks().0);
        if cfg!(target_pointer_width = "64") {
            let mut pairs = stored.iter().zip(words);
            return pairs.all(|([a, b], &[x, y])| a.load(Relaxed) == x && b.load(Relaxed) == y);
        }
        // The same without `zip`, whose index takes registers that a 32-bit core cannot spare.
        while let ([[a, b], stored_rest @ ..], [[x, y], rest @ ..]) = (stored, words) {
            if a.load(Relaxed) != *x || b.load(Relaxed) != *y {
                return false;
            }
            (stored, words) = (stored_rest, rest);
        }
        true
    }

    /// Whether the leaf holds the dense row-major shape with these options and these dims.
    #[inline(always)]
    pub fn holds_dims(self, leaf: Leaf<'_>, options: u32, dims: &[i64]) -> bool {
        let Some([rank, axes @ .., stored_options, _, _]) =
            self.words(leaf).get(..word_count(dims.len()))
        else {
            return false;
        };
        // The words of a leaf that is marked dense fit 32 bits, which spares a board half its loads.
        leaf.place().load(Relaxed) & DENSE != 0
            && rank.load_low() == dims.len() as u32
            && stored_options.load_low() == options
            && all_axes(dims, |axis, dim| axes.get(axis).is_some_and(|stored| is_dim(stored, dim)))
    }

    /// The number of words in the leaf's shape.
    #[inline]
    pub fn word_count(self, leaf: Leaf<'_>) -> usize {
        self.words(leaf).first().map_or(0, |rank| word_count(rank.load_low() as usize))
    }
}
