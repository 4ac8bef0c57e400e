//! Finding or inserting a shape under a pin.

use super::{Occupant, Pinned, trie::Target};
use crate::interner::{
    Handle, InternError,
    arena::Leaf,
    sync::{Acquire, Relaxed},
};

/// A shape's handle, and whether this call stored the shape.
#[derive(Clone, Copy, Debug)]
pub struct Interned {
    pub handle: Handle,
    pub stored: bool,
}

impl<'a> Pinned<'a> {
    /// The leaf of a live handle. It stays whole for as long as this pin lasts.
    #[inline]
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
        let spot = self.descend(hash, Target::Words(words));
        let handle = spot.found.then(|| self.arena.leaf(spot.edge.link.id()).handle())?;
        self.live_leaf(handle, mark).map(|_| handle)
    }

    /// Finds or inserts a shape that fits a leaf, and makes it resident if `phase` has a bit set.
    /// `Busy` means only that no leaf is free in this pin's epoch.
    ///
    /// Each further round follows from a successful exchange by another participant.
    pub fn intern(&self, words: &[i64], hash: u32, phase: u32) -> Result<Interned, InternError> {
        // Written but not yet linked.
        let mut draft = None;
        let mut full = false;
        loop {
            let spot = self.descend(hash, Target::Words(words));
            if spot.found {
                let leaf = self.arena.leaf(spot.edge.link.id());
                if let Some(unused) = draft.take() {
                    self.give_back(unused);
                }
                if self.settle(leaf) && (phase == 0 || self.claim(leaf, phase)) {
                    let seat = self.arena.seat(leaf.seat());
                    // Relaxed: read only to set the reference bit.
                    let occupant = Occupant(seat.load(Relaxed));
                    if occupant.is(leaf) {
                        occupant.mark_used(seat);
                    }
                    return Ok(Interned { handle: leaf.handle(), stored: false });
                }
                self.unlink(leaf);
                full = false;
                continue;
            }
            let config = self.arena.config();
            if full {
                let available = config.capacity();
                return Err(InternError::Full { needed: available + 1, available });
            }

            let leaf = match draft.take() {
                Some(leaf) => leaf,
                None => {
                    // The leaf comes first, so that nothing is evicted for a shape with no slot.
                    let leaf =
                        self.take_leaf().ok_or(InternError::Busy { reserve: config.reserve() })?;
                    let Some(proposal) = self.choose_seat() else {
                        // Look once more: the last seat may have gone to this very shape.
                        self.give_back(leaf);
                        full = true;
                        continue;
                    };
                    self.arena.write(leaf, words, hash, proposal, phase);
                    leaf
                }
            };
            if !self.link(spot.edge, leaf, hash) {
                draft = Some(leaf);
                continue;
            }
            let live = self.settle(leaf);
            self.close_proposal(leaf);
            if live {
                return Ok(Interned { handle: leaf.handle(), stored: true });
            }
            self.unlink(leaf);
        }
    }
}
