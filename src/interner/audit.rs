//! Checking that an arena is whole and that nothing has leaked.

use super::{
    Epochs, Interner, ShapeHasher, Storage,
    arena::Arena,
    raw::{Call, Occupant, Pinned, Slot, Tally, Walk, mix},
    sync::Relaxed,
};
use crate::Shape;

/// Where every node of an arena is, by [`Interner::audit`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Census {
    /// The slots that hold shapes.
    pub leaves: PoolCensus,
    /// The trie's inner nodes.
    pub branches: PoolCensus,
    /// The most branches above any leaf.
    pub depth: usize,
}

/// The nodes of one kind. They add up to the capacity plus the reserve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct PoolCensus {
    /// Ready for use.
    pub free: usize,
    /// Reached from the trie's roots.
    pub live: usize,
    /// Waiting out a grace period, or for a reader.
    pub retired: usize,
}

impl PoolCensus {
    fn count(&mut self, slot: Slot) {
        match slot {
            Slot::Free => self.free += 1,
            Slot::Young | Slot::Named => self.retired += 1,
            Slot::InUse => {}
        }
    }

    /// Free, live and retired together.
    pub const fn total(self) -> usize {
        self.free + self.live + self.retired
    }
}

/// An invariant that did not hold: a bug in this crate, stray writes to the arena, or an audit
/// that was not made at rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[error("{what}: expected {expected}, found {found}")]
#[non_exhaustive]
pub struct AuditError {
    /// What was counted.
    pub what: &'static str,
    /// The count that the invariant calls for.
    pub expected: u64,
    /// The count in the arena.
    pub found: u64,
}

fn expect(what: &'static str, expected: usize, found: usize) -> Result<(), AuditError> {
    let (expected, found) = (expected as u64, found as u64);
    if expected == found { Ok(()) } else { Err(AuditError { what, expected, found }) }
}

impl<S: Storage, E: Epochs, H: ShapeHasher> Interner<S, E, H> {
    /// Counts every node and checks trie, seats, pool, phases and statistics against each other.
    /// For tests and fuzzers. The interner must be at rest: shapes and values may be borrowed, but
    /// no call may be under way.
    ///
    /// ```
    /// # use shapetrie::{DType, ShapeBuf, StaticInterner};
    /// let shapes = StaticInterner::<8, 1, 4>::new();
    /// for len in 0..100 {
    ///     shapes.try_intern(&ShapeBuf::vector(DType::U8, len)?)?;
    /// }
    /// let leaves = shapes.audit()?.leaves;
    /// assert_eq!((leaves.live, leaves.total()), (8, 12));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// It holds a [guard](Self::pin) while it looks.
    ///
    /// # Errors
    /// The first invariant that does not hold.
    pub fn audit(&self) -> Result<Census, AuditError> {
        let guard = self.pin();
        let census = guard.pinned().audit(|shape| H::hash_keyed(shape, self.arena().key()))?;
        let slots = self.arena().slots();
        let is_whole = self.storage.values().is_none_or(|it| is_permutation(it.places(), slots));
        expect("each place for a value with one leaf", 1, is_whole.into()).map(|()| census)
    }
}

/// Whether `ids` are the numbers from 1 to `count`, each once, but for a chance of 2^-64.
fn is_permutation(ids: impl Iterator<Item = u32>, count: u32) -> bool {
    let add = |sum: u64, id: u32| sum.wrapping_add(mix(id.into()));
    ids.fold(0, add) == (1..=count).fold(0, add)
}

// Relaxed throughout: at rest, whatever stopped the other calls has ordered them before this one.

impl Pinned<'_> {
    fn audit(self, hash: impl Fn(&Shape) -> u32) -> Result<Census, AuditError> {
        let (arena, mut census) = (self.arena(), Census::default());
        self.count_trie(&mut census)?;
        for leaf in arena.leaves() {
            census.leaves.count(arena.leaf_slot(leaf, false));
            census.branches.count(arena.branch_slot(leaf.id).0);
        }
        let slots = arena.slots() as usize;
        expect("free, live and retired leaves", slots, census.leaves.total())?;
        expect("free, live and retired branches", slots, census.branches.total())?;
        self.check_seats(census.leaves.live, hash)?;
        check_spares(arena)?;
        check_tallies(arena)?;
        Ok(census)
    }

    fn count_trie(self, census: &mut Census) -> Result<(), AuditError> {
        let mut marked = 0;
        // Bounded, so that a damaged trie with a cycle fails the totals instead of hanging.
        for visit in Walk::new(self).take(2 * self.arena().slots() as usize + 1) {
            let pool =
                if visit.link.is_branch() { &mut census.branches } else { &mut census.leaves };
            pool.live += 1;
            marked += usize::from(visit.link.is_marked());
            census.depth = census.depth.max(visit.depth);
        }
        expect("links left marked", 0, marked)
    }

    fn check_seats(self, linked: usize, hash: impl Fn(&Shape) -> u32) -> Result<(), AuditError> {
        let arena = self.arena();
        let (mut seated, mut sound, mut words, mut orphans) = (0, 0, 0, 0);
        for (seat, cell) in (0..).zip(arena.seats()) {
            let Some(entry) = self.seated(seat) else { continue };
            let (shape, leaf) = (entry.shape, arena.leaf(entry.handle.leaf()));
            let found = Call::begin(arena).find(shape.words(), hash(shape), false);
            let may_be_claimed = Occupant(cell.load(Relaxed)).claimed_leaf(arena).is_some();
            let allowed = if may_be_claimed { arena.standing_claims() } else { 0 };
            seated += 1;
            sound += usize::from(found == Some(entry.handle) && leaf.seat() == seat);
            words += shape.words().len();
            orphans += usize::from(leaf.claimed_by() & !allowed != 0);
        }
        let stats = arena.stats();
        expect("leaves in the trie", seated, linked)?;
        expect("seated shapes that a search finds", seated, sound)?;
        expect("shapes held by no open phase's claim", 0, orphans)?;
        expect("entries in the statistics", seated, stats.entries)?;
        expect("words in the statistics", words, (stats.bytes / 8) as usize)
    }
}

fn check_spares(arena: Arena<'_>) -> Result<(), AuditError> {
    let seats = (0..).zip(arena.seats());
    let kept = seats.map(|(seat, cell)| Occupant(cell.load(Relaxed)).kept_leaf(seat));
    let all = kept.chain(arena.spare_leaves().map(|leaf| leaf.id));
    let is_whole = is_permutation(all, arena.slots());
    expect("each leaf in one seat or one spare cell", 1, is_whole.into())
}

fn check_tallies(arena: Arena<'_>) -> Result<(), AuditError> {
    let occupant = |seat| Occupant(arena.seat(seat).load(Relaxed));
    let is_resident = |seat| occupant(seat).claimed_leaf(arena).is_some_and(|it| it.is_resident());
    let wrong = arena.miscounted_groups(Tally::Occupied, |seat| occupant(seat).leaf().is_some())
        + arena.miscounted_groups(Tally::Resident, is_resident);
    expect("groups of seats that are miscounted", 0, wrong)
}
