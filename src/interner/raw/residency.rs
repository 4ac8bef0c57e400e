//! Residency: the claims of phases and holds against the evictor.
//!
//! The two meet on the leaf's claims. A claimer first sets the seat's *claimed* bit, which spoils
//! any proposal made without it; from then on an evictor must *seal* the empty word before it
//! proposes, and a sealed word takes no claim (I12).
//!
//! ```text
//!  31       30..16   15..0
//!  sealed   holds    a bit for each phase
//! ```

use super::{Call, Cause, Occupant, Tally};
use crate::interner::{
    arena::{Arena, Header, Leaf, layout},
    sync::{Acquire, Relaxed, Release, fence},
};

const SEALED: u32 = 1 << 31;

/// One reason for a shape to stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim(u32);

impl Claim {
    /// Holds are counted. A phase has a shape or has not.
    pub const HOLD: Self = Self(1 << Self::PHASES);
    const PHASES: u32 = layout::PHASES as u32;
    pub const MAX_HOLDS: u32 = SEALED / Self::HOLD.0 - 1;

    /// The claim of the phase at this place in the table.
    pub const fn of_phase(index: u32) -> Self {
        Self(1 << (index % Self::PHASES))
    }

    pub const fn bits(self) -> u32 {
        self.0
    }

    /// The bits of a leaf's claims that claims like this one use.
    fn field(self) -> u32 {
        if self == Self::HOLD { SEALED - self.0 } else { self.0 }
    }
}

/// Why a claim was not made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unclaimed {
    Dead,
    TooManyHolds,
}

impl Leaf<'_> {
    /// The leaf's claims, without the seal.
    #[inline]
    pub fn claimed_by(self) -> u32 {
        // Relaxed: whoever acts on this does so with an exchange of the same word.
        self.claims().load(Relaxed) & !SEALED
    }

    #[inline]
    pub fn is_resident(self) -> bool {
        self.claimed_by() != 0
    }

    pub fn has(self, claim: Claim) -> bool {
        self.claimed_by() & claim.field() != 0
    }

    /// Shuts out further claims on a named leaf; `false` if it is resident.
    pub(super) fn seal(self) -> bool {
        // Acquire: pairs with the exchange in `release`, so that the slot is reused only after all
        // that its last holder, or that holder's device, has read.
        matches!(self.claims().compare_exchange(0, SEALED, Acquire, Acquire), Ok(_) | Err(SEALED))
    }
}

impl<'a> Arena<'a> {
    /// The leaves in the seats that may be resident. The caller does not rely on them.
    pub fn claimed_leaves(self) -> impl Iterator<Item = Leaf<'a>> {
        self.seats().iter().filter_map(move |seat| Occupant(seat.load(Relaxed)).claimed_leaf(self))
    }

    /// Takes one claim away from a named leaf that has been live; `false` if it had none such.
    pub fn release(self, leaf: Leaf<'_>, claim: Claim) -> bool {
        loop {
            let claims = leaf.claims().load(Relaxed);
            if claims & claim.field() == 0 {
                return false;
            }
            let is_last = claims == claim.0;
            if is_last {
                self.add_to_tally(Tally::Resident, leaf.seat(), -1);
            }
            // Release: pairs with the exchanges in `seal` and `claim`.
            if leaf.claims().compare_exchange(claims, claims - claim.0, Release, Relaxed).is_ok() {
                if is_last {
                    // Release, on both: they pair with the load and the fence in `is_all_resident`.
                    self.header(Header::Releases).fetch_add(1, Release);
                    fence(Release);
                }
                return true;
            }
            if is_last {
                self.add_to_tally(Tally::Resident, leaf.seat(), 1);
            }
        }
    }
}

impl<'a> Call<'a> {
    /// Makes a named leaf that was live resident.
    pub fn claim(&mut self, leaf: Leaf<'a>, claim: Claim) -> Result<(), Unclaimed> {
        let claim_seat = |word| Occupant(word).is(leaf).then(|| Occupant(word).claimed().0);
        // Relaxed: the bit only makes others' exchanges of this word fail.
        let seat = self.arena.seat(leaf.seat());
        seat.fetch_update(Relaxed, Relaxed, claim_seat).or(Err(Unclaimed::Dead))?;
        let add = |claims: u32| {
            let more = if claim == Claim::HOLD { claims + claim.0 } else { claims | claim.0 };
            (more < SEALED).then_some(more)
        };
        // Acquire: pairs with the exchange in `release`, so that the tally fell before it rises.
        match leaf.claims().fetch_update(Acquire, Relaxed, add) {
            Ok(0) => self.arena.add_to_tally(Tally::Resident, leaf.seat(), 1),
            Ok(_) => {}
            Err(SEALED) => {
                // Finish the eviction, since whoever sealed the leaf may be stalled. An error can
                // only mean that it is finished already.
                let _ = self.vacate(leaf, Cause::Evicted);
                return Err(Unclaimed::Dead);
            }
            Err(_) => return Err(Unclaimed::TooManyHolds),
        }
        Ok(())
    }

    /// Takes a claim away from every seated leaf, and says whether any had it.
    pub fn release_all(&mut self, claim: Claim) -> bool {
        let (arena, mut any) = (self.arena, false);
        for (seat, cell) in (0..).zip(arena.seats()) {
            // Relaxed: the caller has acquired every claim that it must find.
            let claimed = Occupant(cell.load(Relaxed)).claimed_leaf(arena);
            if claimed.is_some_and(|leaf| leaf.has(claim)) {
                any |= self.leaf_in_seat(seat).is_some_and(|leaf| arena.release(leaf, claim));
            }
        }
        any
    }
}
