//! Checking that an arena is whole and that nothing has leaked.

use super::{
    Epochs, Interner, ShapeHasher, Storage,
    raw::{Link, Occupant, Pinned, Slot, Walk},
    sync::{Acquire, Relaxed},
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
    /// Waiting out a grace period.
    pub retired: usize,
}

impl PoolCensus {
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
    /// For tests and fuzzers. The interner must be at rest: guards may be held, but no call may be
    /// under way.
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
    /// # Errors
    /// The first invariant that does not hold.
    pub fn audit(&self) -> Result<Census, AuditError> {
        self.pinned().audit(H::hash)
    }
}

impl Pinned<'_> {
    fn audit(&self, hash: impl Fn(&Shape) -> u32) -> Result<Census, AuditError> {
        let slots = self.arena.slots() as usize;
        let mut census = Census::default();
        self.count_trie(&mut census)?;
        self.count_pool(&mut census);
        expect("free, live and retired leaves", slots, census.leaves.total())?;
        expect("free, live and retired branches", slots, census.branches.total())?;
        self.check_seats(census.leaves.live, hash)?;
        Ok(census)
    }

    fn count_trie(&self, census: &mut Census) -> Result<(), AuditError> {
        let mut marked = 0;
        // Bounded, so that a damaged trie with a cycle fails the totals instead of hanging.
        for visit in Walk::new(self).take(2 * self.arena.slots() as usize + 1) {
            let pool =
                if visit.link.is_branch() { &mut census.branches } else { &mut census.leaves };
            pool.live += 1;
            marked += usize::from(visit.link.is_marked());
            census.depth = census.depth.max(visit.depth);
        }
        expect("links left marked", 0, marked)
    }

    /// Relaxed: at rest, whatever stopped the other calls has ordered them before this one.
    fn count_pool(&self, census: &mut Census) {
        for (id, cell) in (1..).zip(self.arena.pool()) {
            let carried = usize::from(self.arena.leaf(id).pruned().load(Relaxed) != 0);
            let idle = usize::from(Link(self.arena.branch(id)[0].load(Relaxed)) == Link::EMPTY);
            census.branches.free += idle;
            match Slot::of(cell.load(Relaxed), self.epoch) {
                Slot::Taken => {}
                Slot::Free => {
                    census.leaves.free += 1;
                    census.branches.free += carried;
                }
                Slot::Retired => {
                    census.leaves.retired += 1;
                    census.branches.retired += carried;
                }
            }
        }
    }

    fn check_seats(&self, linked: usize, hash: impl Fn(&Shape) -> u32) -> Result<(), AuditError> {
        let open = self.arena.open_phases().fold(0, |bits, phase| bits | phase.bit());
        let (mut seated, mut sound, mut words, mut orphans) = (0, 0, 0, 0);
        for (seat, cell) in (0..).zip(self.arena.seats()) {
            // Acquire: pairs with the exchange that seated the leaf.
            let occupant = Occupant(cell.load(Acquire));
            let Some(leaf) = occupant.leaf().map(|id| self.arena.leaf(id)) else { continue };
            let shape = self.shape(leaf);
            let found = self.find(shape.words(), hash(shape), false) == Some(leaf.handle());
            let state = self.arena.pool().get(leaf.id.wrapping_sub(1) as usize);
            let taken =
                state.is_some_and(|cell| Slot::of(cell.load(Relaxed), self.epoch) == Slot::Taken);
            let allowed = if occupant.claimed_leaf().is_some() { open } else { 0 };
            seated += 1;
            sound += usize::from(found && taken && leaf.seat() == seat);
            words += shape.words().len();
            orphans += usize::from(leaf.holders() & !allowed != 0);
        }
        let stats = self.arena.stats(self.epoch);
        expect("leaves in the trie", seated, linked)?;
        expect("seated shapes that a search finds", seated, sound)?;
        expect("shapes held by no open phase's claim", 0, orphans)?;
        expect("entries in the statistics", seated, stats.entries)?;
        expect("words in the statistics", words, (stats.bytes / 8) as usize)
    }
}
