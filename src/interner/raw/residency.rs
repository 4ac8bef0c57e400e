//! Residency: a phase's claim against the evictor.
//!
//! The two meet on the leaf's phase word. A claim first sets the seat's *claimed* bit, which
//! spoils any proposal made without it; from then on an evictor must *seal* the empty phase word
//! before it proposes, and a sealed word takes no claim.

use super::{Cause, Occupant, Pinned};
use crate::interner::{
    Phase,
    arena::{Arena, Leaf},
    sync::Relaxed,
};

const SEALED: u32 = 1 << Phase::MAX_OPEN;

// Relaxed throughout: each decision is one read-modify-write of one word and publishes nothing.
// The phase's own state word orders claims before the sweep that closes it.

impl Leaf<'_> {
    /// A bit for each phase that holds this leaf.
    #[inline]
    pub fn holders(self) -> u32 {
        self.phases().load(Relaxed) & (SEALED - 1)
    }

    /// Takes away a phase's claim. Needs no pin: if the leaf has been reused, the bit is either
    /// clear or due to be cleared as well. Says whether there was such a claim.
    pub fn release(self, phase: u32) -> bool {
        let held = self.holders() & phase != 0;
        if held {
            self.phases().fetch_and(!phase, Relaxed);
        }
        held
    }
}

impl<'a> Arena<'a> {
    /// The seated leaves that a phase may hold.
    pub fn claimed_leaves(self) -> impl Iterator<Item = Leaf<'a>> {
        let claimed =
            self.seats().iter().filter_map(|seat| Occupant(seat.load(Relaxed)).claimed_leaf());
        claimed.map(move |id| self.leaf(id))
    }

    /// Shuts out further claims on an occupant; `false` if it is resident.
    #[inline]
    pub(super) fn seal(self, occupant: Occupant) -> bool {
        occupant.claimed_leaf().is_none_or(|id| {
            let phases = self.leaf(id).phases();
            matches!(phases.compare_exchange(0, SEALED, Relaxed, Relaxed), Ok(_) | Err(SEALED))
        })
    }
}

impl Pinned<'_> {
    /// Whether each seat held a resident when it was looked at.
    #[inline]
    pub fn is_all_resident(&self) -> bool {
        self.arena.seats().iter().all(|seat| {
            let claimed = self.arena.leaf_in_range(Occupant(seat.load(Relaxed)).claimed_id());
            claimed.is_some_and(|leaf| leaf.holders() != 0)
        })
    }

    /// Makes a leaf that was live resident in a phase. If that fails, the leaf is dead.
    pub fn claim(&self, leaf: Leaf<'_>, phase: u32) -> bool {
        let claim_seat = |word| Occupant(word).is(leaf).then(|| Occupant(word).claimed().0);
        if self.arena.seat(leaf.seat()).fetch_update(Relaxed, Relaxed, claim_seat).is_err() {
            return false;
        }
        let hold = |phases| (phases != SEALED).then_some(phases | phase);
        let held = leaf.phases().fetch_update(Relaxed, Relaxed, hold).is_ok();
        if !held {
            // Finish the eviction, since whoever sealed the leaf may be frozen. An error can
            // only mean that it is finished already.
            let _ = self.vacate(leaf, Cause::Evicted);
        }
        held
    }
}
