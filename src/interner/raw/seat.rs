//! Proposals, and the one exchange that changes who is live.

use super::{Call, Cause, Occupant, books::Change, call::Role};
use crate::interner::{
    EvictError, Stale,
    arena::Leaf,
    sync::{Acquire, AtomicU32, Relaxed, Release},
};

/// A new leaf's one attempt to become live: to replace this occupant of this seat.
#[derive(Clone, Copy, Debug)]
pub struct Proposal {
    pub seat: u32,
    pub replaces: Occupant,
}

// What takes the place of a leaf's proposal once the outcome is known. No occupant has these bits.
const SEATED: u32 = u32::MAX;
const WITHDRAWN: u32 = u32::MAX - 1;

/// The linearisation point of every insertion and eviction (I1).
#[cfg_attr(target_os = "none", inline(never))]
fn replace(seat: &AtomicU32, old: Occupant, new: Occupant) -> bool {
    // Release: publishes the new leaf, and the note in the old one, to every Acquire load of a
    // seat. The old leaf was acquired when `old` was read.
    seat.compare_exchange(old.0, new.0, Release, Relaxed).is_ok()
}

impl Leaf<'_> {
    /// Leaves the proposal in a leaf that is not yet linked, for others to carry out. The *used*
    /// bit is free there, and says whether the leaf is resident from birth.
    pub(super) fn propose(self, proposal: Proposal, claims: u32) {
        // Relaxed: linking the leaf publishes these.
        self.proposal().store(proposal.replaces.with_used(claims != 0).0, Relaxed);
        self.claims().store(claims, Relaxed);
    }

    /// Records that the leaf has had its seat. Its owner may be stalled, and must be able to tell
    /// that from a failure, so whoever would unseat the leaf does this first (I3).
    pub(super) fn note_seated(self) {
        if self.proposal().load(Acquire) != SEATED {
            // Release: pairs with the loads in `settle`, which then see the leaf in its seat, or gone.
            self.proposal().store(SEATED, Release);
        }
    }
}

impl<'a> Call<'a> {
    /// Checks a choice of seat after its leaf has been named, and readies the occupant to leave.
    /// `None` if the seat has changed hands, or its shape has become resident.
    pub fn confirm(&self, Proposal { seat, replaces }: Proposal) -> Option<Proposal> {
        // Acquire: pairs with the exchange in `replace`, to read the occupant's leaf.
        let occupant = Occupant(self.arena.seat(seat).load(Acquire));
        (occupant.is_like(replaces) && self.ready_to_leave(occupant))
            .then_some(Proposal { seat, replaces: occupant })
    }

    /// `false` if the occupant, whose leaf is named, is resident.
    fn ready_to_leave(&self, occupant: Occupant) -> bool {
        if let Some(id) = occupant.leaf() {
            self.arena.leaf(id).note_seated();
        }
        occupant.claimed_leaf(self.arena).is_none_or(Leaf::seal)
    }

    /// Carries out the proposal of a named leaf that has been linked, if that is still possible,
    /// and says whether the leaf has ever been live. If not, it never will be.
    #[cold]
    pub(super) fn settle(&mut self, leaf: Leaf<'_>) -> bool {
        let seat = self.arena.seat(leaf.seat());
        loop {
            // Acquire, here and below: pairs with the stores of the outcome.
            let proposal = leaf.proposal().load(Acquire);
            if proposal >= WITHDRAWN {
                return proposal == SEATED;
            }
            let proposed = Occupant(proposal);
            self.announce(Role::Replaced, proposed.node());
            // Acquire: pairs with the exchange in `replace`, to see a note that came before it.
            let occupant = Occupant(seat.load(Acquire));
            if occupant.is(leaf) {
                return true;
            }
            // While the proposal stands, its owner still names the leaf that it replaces. So that
            // leaf has not been reused, and from now on our own name keeps it so.
            if leaf.proposal().load(Acquire) != proposal {
                continue;
            }
            if !occupant.is_like(proposed) {
                return false;
            }
            if replace(seat, occupant, Occupant::new(leaf, proposed.is_used())) {
                return true;
            }
        }
    }

    /// As [`settle`](Self::settle), for the owner of a leaf that it has just linked. It knows the
    /// proposal, and afterwards puts the outcome in its place.
    pub(super) fn settle_own(
        &mut self,
        leaf: Leaf<'_>,
        proposal: Proposal,
        resident: bool,
    ) -> bool {
        let seat = self.arena.seat(proposal.seat);
        let seated =
            replace(seat, proposal.replaces, Occupant::new(leaf, resident)) || self.settle(leaf);
        // Release: pairs with the loads in `settle`.
        leaf.proposal().store(if seated { SEATED } else { WITHDRAWN }, Release);
        seated
    }

    /// Takes the cached shape of a named leaf out of its seat, leaving a vacancy.
    #[inline(always)]
    pub fn vacate(&mut self, leaf: Leaf<'a>, cause: Cause) -> Result<(), EvictError> {
        self.unseat(leaf, cause)?;
        self.unlink(leaf);
        Ok(())
    }

    /// Apart from the unlinking, so that their frames do not add up on a board's stack.
    #[cfg_attr(target_os = "none", inline(never))]
    fn unseat(&mut self, leaf: Leaf<'a>, cause: Cause) -> Result<(), EvictError> {
        let change = Change { seat: leaf.seat(), leaves: self.arena.word_count(leaf), enters: 0 };
        let seat = self.arena.seat(change.seat);
        loop {
            // Relaxed: the caller has acquired the leaf, and we look at no other.
            let occupant = Occupant(seat.load(Relaxed));
            if !occupant.is(leaf) {
                return Err(Stale.into());
            }
            if !self.ready_to_leave(occupant) {
                return Err(EvictError::Resident);
            }
            self.book_attempt(change);
            let vacated = replace(seat, occupant, occupant.vacated());
            self.book_outcome(change, vacated, cause);
            if vacated {
                self.evicted = leaf.id;
                return Ok(());
            }
        }
    }
}
