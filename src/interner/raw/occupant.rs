//! What a seat holds.

use super::Link;
use crate::interner::{
    arena::{Arena, ID_MASK, Leaf},
    sync::{AtomicU32, Relaxed},
};

/// The word in a seat.
///
/// ```text
///  31   30     29        23..0
///  1    used   claimed   leaf id      a live shape
///  0    0      0         leaf id      a vacancy, which keeps the leaf of its last shape
///  0    0      0         0            a seat that was never used; seat n keeps leaf n + 1
/// ```
///
/// *Used* is CLOCK's reference bit. *Claimed* says that this leaf has been resident at some time;
/// it is never cleared. So apart from *used*, a seat does not return to an earlier value while
/// that value's leaf is named (I4).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupant(pub u32);

const OCCUPIED: u32 = 1 << 31;
const USED: u32 = 1 << 30;
const CLAIMED: u32 = 1 << 29;

impl Arena<'_> {
    /// The seats that hold a shape when they are looked at.
    pub fn occupied_seats(self) -> impl Iterator<Item = u32> {
        // Relaxed: only a guess, for the caller to check.
        let is_occupied =
            move |&seat: &u32| Occupant(self.seat(seat).load(Relaxed)).leaf().is_some();
        (0..self.capacity()).filter(is_occupied)
    }
}

impl Occupant {
    pub fn new(leaf: Leaf<'_>, claimed: bool) -> Self {
        Self(OCCUPIED | if claimed { CLAIMED } else { 0 } | leaf.id)
    }

    /// The vacancy that this occupant leaves, or is.
    pub fn vacated(self) -> Self {
        Self(self.0 & ID_MASK)
    }

    /// Whether this is a shape that has not been used lately, and has never been resident.
    pub fn is_idle(self) -> bool {
        self.0 & (OCCUPIED | USED | CLAIMED) == OCCUPIED
    }

    /// The seated leaf's id; `None` for a vacancy.
    pub fn leaf(self) -> Option<u32> {
        (self.0 & OCCUPIED != 0).then_some(self.0 & ID_MASK)
    }

    /// The id of the leaf that goes with this occupant of that seat, live or not.
    pub fn kept_leaf(self, seat: u32) -> u32 {
        if self.is_unwritten() { seat + 1 } else { self.0 & ID_MASK }
    }

    /// What to name so that the seat does not come back to this value. None comes back to 0.
    pub fn node(self) -> Link {
        Link::leaf(self.0 & ID_MASK)
    }

    pub fn is_unwritten(self) -> bool {
        self.0 == 0
    }

    pub fn is(self, leaf: Leaf<'_>) -> bool {
        self.0 & !(USED | CLAIMED) == OCCUPIED | leaf.id
    }

    /// The seated leaf, if it may be resident.
    pub fn claimed_leaf(self, arena: Arena<'_>) -> Option<Leaf<'_>> {
        // Without the bit this is an id that no leaf has, so one range check does for both.
        arena.leaf_in_range((self.0 & !(OCCUPIED | USED)).wrapping_sub(CLAIMED))
    }

    pub fn is_resident(self, arena: Arena<'_>) -> bool {
        self.claimed_leaf(arena).is_some_and(Leaf::is_resident)
    }

    pub fn is_used(self) -> bool {
        self.0 & USED != 0
    }

    /// The same with *used* set or cleared.
    pub fn with_used(self, used: bool) -> Self {
        Self(self.0 & !USED | if used { USED } else { 0 })
    }

    /// Whether the two differ in *used* at most.
    pub fn is_like(self, other: Self) -> bool {
        (self.0 ^ other.0) & !USED == 0
    }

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

    /// Takes the second chance away from whoever is in the seat.
    pub fn mark_unused(seat: &AtomicU32) {
        // Relaxed: as in `mark_used`.
        seat.fetch_and(!USED, Relaxed);
    }
}
