//! Finding or inserting a shape under a pin.

use super::{Occupant, Pinned, trie::Edge};
use crate::interner::{
    Handle,
    arena::Leaf,
    sync::{Acquire, Relaxed},
};

/// A shape's handle, and whether this call stored the shape.
#[derive(Clone, Copy, Debug)]
pub struct Interned {
    pub handle: Handle,
    pub stored: bool,
}

/// Why a shape was not stored.
#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    /// No leaf is free in this pin's epoch.
    NoFreeSlot,
    AllResident,
}

impl<'a> Pinned<'a> {
    /// The leaf of a live handle. It stays whole for as long as this pin lasts.
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn live_leaf(&self, handle: Handle, mark: bool) -> Option<Leaf<'a>> {
        let leaf = self.arena.leaf(handle.leaf());
        let seat = self.arena.seat(leaf.seat());
        // Acquire: pairs with the exchange in `replace`. The generation is read after this, when
        // the pin keeps it from changing.
        let occupant = Occupant(seat.load(Acquire));
        if !occupant.is(leaf) || leaf.handle() != handle {
            return None;
        }
        if mark {
            occupant.mark_used(seat);
        }
        Some(leaf)
    }

    /// The live shape with these words. Unlike a miss in `hit`, `None` is exact.
    pub fn find(&self, words: &[i64], hash: u32, mark: bool) -> Option<Handle> {
        let (edge, found) = self.search(words, hash);
        let handle = found.then(|| self.arena.leaf(edge.link.id()).handle())?;
        self.live_leaf(handle, mark).map(|_| handle)
    }

    /// Finds or inserts a shape that fits a leaf, and makes it resident if `phase` has a bit set.
    ///
    /// Each further round follows from a successful exchange by another participant.
    #[inline(always)]
    pub fn intern(&self, words: &[i64], hash: u32, phase: u32) -> Result<Interned, Refusal> {
        loop {
            let (edge, found) = self.search(words, hash);
            if found {
                match self.adopt(edge, phase) {
                    Some(handle) => return Ok(Interned { handle, stored: false }),
                    None => continue,
                }
            }
            // The leaf comes first, so that nothing is evicted for a shape with no slot.
            let leaf = self.take_leaf().ok_or(Refusal::NoFreeSlot)?;
            let Some(proposal) = self.choose_seat() else {
                self.give_back(leaf);
                // Advice, hence Relaxed: the next attempt finds this leaf without a search.
                self.oldest_victim().store(leaf.id, Relaxed);
                // Look once more: the last seat may have gone to this very shape.
                if self.is_linked(words, hash) {
                    continue;
                }
                return Err(Refusal::AllResident);
            };
            self.oldest_victim().store(proposal.replaces.leaf().unwrap_or(0), Relaxed);
            self.arena.write(leaf, words, hash, proposal, phase);
            if !self.link(edge, leaf, hash) {
                self.give_back(leaf);
            } else if self.settle_own(leaf, words.len(), proposal, phase != 0) {
                return Ok(Interned { handle: leaf.handle(), stored: true });
            } else {
                self.discard(leaf);
            }
        }
    }

    /// The handle of the leaf that a search found, made live and resident if need be. If the leaf
    /// is dead, gets it out of the way.
    #[cold]
    #[cfg_attr(target_os = "none", inline(always))]
    fn adopt(&self, edge: Edge<'_>, phase: u32) -> Option<Handle> {
        let leaf = self.arena.leaf(edge.link.id());
        if self.settle(leaf) && (phase == 0 || self.claim(leaf, phase)) {
            let handle = leaf.handle();
            // Counts as a use. The shape may be gone again already, as it could be on return.
            self.live_leaf(handle, true);
            return Some(handle);
        }
        self.discard(leaf);
        None
    }

    #[cold]
    #[inline(never)]
    fn discard(&self, leaf: Leaf<'_>) {
        self.unlink(leaf);
    }
}
