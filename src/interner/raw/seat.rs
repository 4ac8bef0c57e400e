//! Seats: who is live, and the one exchange that changes it.

use super::Pinned;
use crate::interner::{
    EvictError, Stale,
    arena::{Header, ID_MASK, Leaf},
    sync::{AcqRel, Acquire, AtomicU32, Relaxed, Release},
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
    #[inline]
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
            // Acquire: pairs with `close_proposal`, so the seat read next shows the outcome.
            let proposal = leaf.proposal().load(Acquire);
            if proposal == Proposal::SETTLED {
                return Occupant(seat.load(Acquire)).is(leaf);
            }
            if occupant.unused() != Occupant(proposal).unused() {
                return false;
            }
            let claimed = if proposal & USED != 0 { CLAIMED } else { 0 };
            if self.replace(seat, occupant, Occupant(OCCUPIED | claimed | leaf.id), Cause::Evicted)
            {
                return true;
            }
        }
    }

    /// The owner's last act on a leaf that it has [settled](Self::settle).
    #[inline]
    pub(super) fn close_proposal(&self, leaf: Leaf<'_>) {
        // Release: pairs with the load in `settle`.
        leaf.proposal().store(Proposal::SETTLED, Release);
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
            if !self.seal(occupant) {
                return Err(EvictError::Resident);
            }
            // Relaxed: only uniqueness matters. Tickets start at 1, as a fresh seat holds 0.
            let ticket = self.arena.header(Header::Ticket).fetch_add(1, Relaxed).wrapping_add(1);
            if self.replace(seat, occupant, Occupant(ticket % CLAIMED), cause) {
                return Ok(());
            }
        }
    }

    /// The linearisation point of every insertion and eviction. The winner keeps the books and
    /// unlinks the shape that it displaced.
    #[inline]
    fn replace(&self, seat: &AtomicU32, old: Occupant, new: Occupant, cause: Cause) -> bool {
        let victim = old.leaf().map(|id| self.arena.leaf(id));
        let change = self.begin_change(victim, new.leaf().map(|id| self.arena.leaf(id)));
        // Release: publishes the new leaf to every Acquire load of a seat.
        // Acquire: pairs with the same exchange, which published the victim.
        let won = seat.compare_exchange(old.0, new.0, AcqRel, Relaxed).is_ok();
        self.finish_change(change, won, cause);
        if won && let Some(victim) = victim {
            self.unlink(victim);
        }
        won
    }
}
