//! Writing a leaf, and reading what it holds.
//!
//! The loads here are `Relaxed`. A pinned caller got the leaf by an Acquire load of a link or a
//! seat, which orders them after the writes; an unpinned one checks the version afterwards.

use super::seat::Proposal;
use crate::{
    interner::{
        Handle,
        arena::{Arena, ID_BITS, ID_MASK, Leaf},
        sync::{Relaxed, Release, fence},
    },
    shape::word_count,
};

impl Leaf<'_> {
    /// The seat that this leaf holds, held or asks for.
    #[inline]
    pub fn seat(self) -> u32 {
        self.place().load(Relaxed) & ID_MASK
    }

    /// The leaf's handle, given its version.
    #[inline]
    pub fn handle_at(self, version: u32) -> Handle {
        let high = self.place().load(Relaxed) >> ID_BITS;
        Handle::new(self.id, u64::from(high) << 32 | u64::from(version))
    }

    /// The leaf's handle, for a pinned caller.
    #[inline]
    pub fn handle(self) -> Handle {
        self.handle_at(self.version().load(Relaxed))
    }
}

impl Arena<'_> {
    /// Gives a leaf that the caller has taken from the pool its next generation and contents.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn write(
        self,
        leaf: Leaf<'_>,
        words: &[i64],
        hash: u32,
        proposal: Proposal,
        phases: u32,
    ) {
        let (version, carry) = leaf.version().load(Relaxed).overflowing_add(1);
        let high = (leaf.place().load(Relaxed) >> ID_BITS) + u32::from(carry);
        // Release: pairs with the first load in `read_live`. Whoever sees this version also sees
        // that the previous shape has lost its seat.
        leaf.version().store(version, Release);
        // Release: pairs with the fence in `read_live`. Whoever sees any store below also sees
        // the new version, and discards what it read.
        fence(Release);
        leaf.place().store(high << ID_BITS | proposal.seat, Relaxed);
        leaf.proposal().store(proposal.encode(phases != 0), Relaxed);
        leaf.phases().store(phases, Relaxed);
        leaf.hash().store(hash, Relaxed);
        for ([a, b], &[x, y]) in self.words(leaf).as_chunks().0.iter().zip(words.as_chunks().0) {
            a.store(x, Relaxed);
            b.store(y, Relaxed);
        }
    }

    /// Whether the leaf holds these words. The first word is the rank, so
    /// equal prefixes mean equal lengths.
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

    /// [`holds_words`](Self::holds_words) by id. Firmware keeps one copy for its pinned searches.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn leaf_holds(self, id: u32, words: &[i64]) -> bool {
        self.holds_words(self.leaf(id), words)
    }

    /// The number of words in the leaf's shape.
    #[inline]
    pub fn word_count(self, leaf: Leaf<'_>) -> usize {
        self.words(leaf).first().map_or(0, |rank| word_count(rank.load(Relaxed) as usize))
    }
}
