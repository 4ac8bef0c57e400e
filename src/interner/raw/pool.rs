//! Taking and giving back leaves and branches.
//!
//! There is no free list, and so no ABA and nothing stranded with an idle thread: each leaf has a
//! cell that says free, taken or retired, and a retired leaf becomes free just by the epoch
//! moving on. A branch is free while its left link is empty.
//!
//! There are as many branches as leaves, and they cannot run out: a trie has fewer branches than
//! leaves, a pruned branch waits with the leaf that left with it, and an insert takes its leaf
//! before it takes its one branch.

use super::{Link, Pinned, index_of, search_ring};
use crate::interner::{
    arena::Leaf,
    epoch::Epoch,
    sync::{Acquire, AtomicU32, Relaxed, Release},
};

const FREE: u32 = 0;
const TAKEN: u32 = 1;
/// With the epoch in which the retiring participant was pinned.
const RETIRED: u32 = 2;

/// The state of a leaf.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Free,
    Taken,
    Retired,
}

impl Slot {
    /// What a pool cell means to one who has seen the epoch `now`.
    #[inline]
    pub fn of(cell: u32, now: Epoch) -> Self {
        match cell {
            // No other state has this bit, and a scan tests it in one instruction.
            _ if cell & TAKEN != 0 => Self::Taken,
            FREE => Self::Free,
            _ if Epoch::untag(cell).grace_is_over(now) => Self::Free,
            _ => Self::Retired,
        }
    }
}

impl<'a> Pinned<'a> {
    /// `None` if no leaf was free when it was looked at.
    #[inline(always)]
    pub(super) fn take_leaf(&self) -> Option<Leaf<'a>> {
        // A lane first tries the oldest victim that it remembers, which needs no search and is
        // likely in its own cache. That is only advice, hence Relaxed: anyone may take any leaf.
        let oldest = self.oldest_victim().load(Relaxed);
        let id = match self.arena.pool().get(oldest.wrapping_sub(1) as usize) {
            Some(cell) if self.try_take(cell, cell.load(Relaxed)) => oldest,
            _ => self.search_pool()?,
        };
        let leaf = self.arena.leaf(id);
        let pruned = leaf.pruned().load(Relaxed);
        if pruned != 0 {
            leaf.pruned().store(0, Relaxed);
            self.free_branch(pruned);
        }
        Some(leaf)
    }

    /// The place in the lane's ring that its next replacement reads and then overwrites.
    #[inline(always)]
    pub(super) fn oldest_victim(&self) -> &'a AtomicU32 {
        self.lane.recent(self.lane.replacements()[0].load(Relaxed) & self.arena.recent_mask())
    }

    #[inline(never)]
    fn search_pool(&self) -> Option<u32> {
        let (pool, cursor) = (self.arena.pool(), self.lane.cursor());
        let mut first_spare = None;
        // Relaxed: the cursor is advice too.
        let taken = search_ring(pool, cursor.load(Relaxed), |cell| {
            let seen = cell.load(Relaxed);
            if Slot::of(seen, self.epoch) == Slot::Taken {
                return None;
            }
            first_spare.get_or_insert(cell);
            self.try_take(cell, seen).then_some(())
        });
        let id = taken.map(|(index, ())| index + 1);
        // After a failure the search is repeated, and need not pass the live leaves again.
        cursor.store(id.or(first_spare.map(|cell| index_of(cell, pool)))?, Relaxed);
        id
    }

    #[inline(always)]
    fn try_take(&self, cell: &AtomicU32, seen: u32) -> bool {
        // Acquire: pairs with the store in `set_slot`. Readers of the old shape are ordered
        // before us through the epoch that we pinned.
        Slot::of(seen, self.epoch) == Slot::Free
            && cell.compare_exchange(seen, TAKEN, Acquire, Relaxed).is_ok()
    }

    /// Frees a leaf that never entered the trie, and so was never resolvable.
    pub(super) fn give_back(&self, leaf: Leaf<'_>) {
        self.set_slot(leaf, FREE);
    }

    /// Starts the grace period of an unlinked leaf, and of the branch pruned with it, or 0.
    #[inline]
    pub(super) fn retire(&self, leaf: Leaf<'_>, pruned: u32) {
        leaf.pruned().store(pruned, Relaxed);
        self.set_slot(leaf, self.epoch.tag(RETIRED));
    }

    #[inline]
    fn set_slot(&self, leaf: Leaf<'_>, state: u32) {
        if let Some(cell) = self.arena.pool().get(leaf.id.wrapping_sub(1) as usize) {
            // Release: pairs with the exchange in `try_take`, handing over the leaf's cells.
            cell.store(state, Release);
        }
    }

    /// Takes a branch by filling its left link. The caller holds `leaf`, so one is free.
    #[inline]
    pub(super) fn take_branch(&self, leaf: Leaf<'_>, left: Link) -> u32 {
        let mut id = leaf.id;
        loop {
            let cell = &self.arena.branch(id)[0];
            // Acquire: pairs with the store in `free_branch`.
            if cell.load(Relaxed) == Link::EMPTY.0
                && cell.compare_exchange(Link::EMPTY.0, left.0, Acquire, Relaxed).is_ok()
            {
                return id;
            }
            id = if id == self.arena.slots() { 1 } else { id + 1 };
        }
    }

    /// Frees a branch that never entered the trie, or whose grace period is over.
    #[inline]
    pub(super) fn free_branch(&self, id: u32) {
        // Release: pairs with the exchange in `take_branch`, so that its writes follow all ours.
        self.arena.branch(id)[0].store(Link::EMPTY.0, Release);
    }
}
