//! Seats: who is live, and the one exchange that changes it.

use super::{Pinned, tally::Change};
use crate::interner::{
    EvictError, Stale,
    arena::{Header, ID_MASK, Leaf},
    sync::{Acquire, AtomicU32, Relaxed, Release},
};

/// What a seat holds.
///
/// ```text
///  31   30     29        28..0
///  1    used   claimed   leaf id      a live shape
///  0    0      0         ticket       a vacancy
/// ```
///
/// *Used* is CLOCK's reference bit. *Claimed* says that a phase has held this leaf at some time;
/// it is never cleared. Apart from *used*, a seat does not return to an earlier value under a
/// pin: its leaf cannot be reused, and each vacancy has its own ticket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupant(pub u32);

const OCCUPIED: u32 = 1 << 31;
const USED: u32 = 1 << 30;
const CLAIMED: u32 = 1 << 29;

impl Occupant {
    #[inline]
    fn new(leaf: Leaf<'_>, claimed: bool) -> Self {
        Self(OCCUPIED | if claimed { CLAIMED } else { 0 } | leaf.id)
    }

    /// Whether this is a shape that has not been used lately, and that no phase has held.
    #[inline]
    pub fn is_idle(self) -> bool {
        self.0 & (OCCUPIED | USED | CLAIMED) == OCCUPIED
    }

    /// The seated leaf's id; `None` for a vacancy.
    #[inline]
    pub fn leaf(self) -> Option<u32> {
        (self.0 & OCCUPIED != 0).then_some(self.0 & ID_MASK)
    }

    #[inline]
    pub fn is(self, leaf: Leaf<'_>) -> bool {
        self.0 & !(USED | CLAIMED) == OCCUPIED | leaf.id
    }

    /// The seated leaf's id, if a phase may hold it.
    #[inline]
    pub fn claimed_leaf(self) -> Option<u32> {
        (self.0 & CLAIMED != 0).then_some(self.0 & ID_MASK)
    }

    /// As [`claimed_leaf`](Self::claimed_leaf), with an id that no leaf has for `None`. One range
    /// check then does for both, which matters in a scan over residents.
    #[inline]
    pub fn claimed_id(self) -> u32 {
        (self.0 & !(OCCUPIED | USED)).wrapping_sub(CLAIMED)
    }

    #[inline]
    pub fn is_used(self) -> bool {
        self.0 & USED != 0
    }

    #[inline]
    pub fn unused(self) -> Self {
        Self(self.0 & !USED)
    }

    #[inline]
    pub fn claimed(self) -> Self {
        Self(self.0 | CLAIMED)
    }

    /// Gives the occupant a second chance. A shape in steady use writes nothing.
    #[inline]
    pub fn mark_used(self, seat: &AtomicU32) {
        if !self.is_used() {
            core::hint::cold_path();
            // Relaxed: the bit is only advice to the clock, and so is a failure.
            let _ = seat.compare_exchange(self.0, self.0 | USED, Relaxed, Relaxed);
        }
    }
}

/// A new leaf's one attempt to become live: to replace this occupant of this seat.
#[derive(Clone, Copy, Debug)]
pub struct Proposal {
    pub seat: u32,
    pub replaces: Occupant,
}

impl Proposal {
    /// Left in a leaf once its owner knows the outcome. No occupant has all these bits.
    const SETTLED: u32 = u32::MAX;

    /// The *used* bit is free here, and says whether the leaf is resident from birth.
    #[inline]
    pub fn encode(self, resident: bool) -> u32 {
        self.replaces.unused().0 | if resident { USED } else { 0 }
    }
}

/// Why a shape leaves its seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Evicted,
    Cleared,
}

impl Pinned<'_> {
    /// Carries out a linked leaf's proposal if that is still possible, and says whether the leaf
    /// is live. A leaf that is not live after this never will be.
    pub(super) fn settle(&self, leaf: Leaf<'_>) -> bool {
        let seat = self.arena.seat(leaf.seat());
        loop {
            // Acquire, here and below: pairs with the exchange in `replace`.
            let occupant = Occupant(seat.load(Acquire));
            if occupant.is(leaf) {
                return true;
            }
            // Read after the seat: the replaced leaf can come back to that seat only once the
            // owner has unpinned, and by then this is `SETTLED`.
            // Acquire: pairs with `settle_own`, so the seat read next shows the outcome.
            let proposal = leaf.proposal().load(Acquire);
            if proposal == Proposal::SETTLED {
                return Occupant(seat.load(Acquire)).is(leaf);
            }
            if occupant.unused() != Occupant(proposal).unused() {
                return false;
            }
            let seated = Occupant::new(leaf, proposal & USED != 0);
            if self.replace_slowly(seat, occupant, seated, Cause::Evicted) {
                return true;
            }
        }
    }

    /// As [`settle`](Self::settle), for the owner of a leaf of `words` words that it has just
    /// linked. It knows the proposal, and afterwards withdraws it.
    #[inline(always)]
    pub(super) fn settle_own(
        &self,
        leaf: Leaf<'_>,
        words: usize,
        proposal: Proposal,
        resident: bool,
    ) -> bool {
        let (seat, seated) = (self.arena.seat(proposal.seat), Occupant::new(leaf, resident));
        let live = self.replace(seat, proposal.replaces, seated, words, Cause::Evicted)
            || self.settle(leaf);
        // Release: pairs with the load in `settle`.
        leaf.proposal().store(Proposal::SETTLED, Release);
        live
    }

    /// Takes a cached shape out of its seat, leaving a vacancy.
    pub fn vacate(&self, leaf: Leaf<'_>, cause: Cause) -> Result<(), EvictError> {
        let seat = self.arena.seat(leaf.seat());
        loop {
            // Acquire: pairs with the exchange in `replace`.
            let occupant = Occupant(seat.load(Acquire));
            if !occupant.is(leaf) {
                return Err(Stale.into());
            }
            if !self.arena.seal(occupant) {
                return Err(EvictError::Resident);
            }
            // Relaxed: only uniqueness matters. Tickets start at 1, as a fresh seat holds 0.
            let ticket = self.arena.header(Header::Ticket).fetch_add(1, Relaxed).wrapping_add(1);
            if self.replace_slowly(seat, occupant, Occupant(ticket % CLAIMED), cause) {
                return Ok(());
            }
        }
    }

    /// The linearisation point of every insertion and eviction. The winner keeps the books and
    /// unlinks the shape that it displaced.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn replace(
        &self,
        seat: &AtomicU32,
        old: Occupant,
        new: Occupant,
        enters: usize,
        cause: Cause,
    ) -> bool {
        let victim = old.leaf().map(|id| self.arena.leaf(id));
        let change =
            Change { leaves: victim.map_or(0, |leaf| self.arena.word_count(leaf)), enters };
        // Release: publishes the new leaf to every Acquire load of a seat. The victim was
        // acquired when `old` was read.
        let won = self.account(change, cause, || {
            seat.compare_exchange(old.0, new.0, Release, Relaxed).is_ok()
        });
        if won && let Some(victim) = victim {
            self.unlink(victim);
        }
        won
    }

    /// One copy of `replace` for all its rare uses.
    #[inline(never)]
    fn replace_slowly(&self, seat: &AtomicU32, old: Occupant, new: Occupant, cause: Cause) -> bool {
        let enters = new.leaf().map_or(0, |id| self.arena.word_count(self.arena.leaf(id)));
        self.replace(seat, old, new, enters, cause)
    }
}
