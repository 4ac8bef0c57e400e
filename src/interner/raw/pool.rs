//! Taking spare leaves and branches, and retiring them.
//!
//! Every leaf belongs to one seat or to one spare cell (I10). An insert empties a spare cell, and
//! fills it again with the leaf that its own has displaced. So the search for a leaf never passes
//! the live ones, and there is no free list with its ABA. A branch is free while its left link is
//! empty, or shows that it was retired long enough ago.

use super::{Call, Link};
use crate::interner::{
    arena::{Arena, ID_MASK, Leaf},
    sync::{Acquire, AtomicU32, Relaxed, Release, exchange_and_fence, overwrite},
};

// A leaf's stamp is one of these, the last below the epoch in which the leaf was retired.
const UNWRITTEN: u32 = 0;
const IN_USE: u32 = 1;
/// Written, but never linked, so that nobody has relied on it.
const UNSEEN: u32 = 2;
const RETIRED: u32 = 3;

// A spare cell holds a leaf's id, or 0 for the leaf that it has from the start, or this.
const EMPTIED: u32 = u32::MAX;
/// Beside an id: the leaf comes from a vacancy, where calls could find it after its grace (I8).
const FROM_A_VACANCY: u32 = 1 << 31;

/// The state of a leaf or a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Free,
    InUse,
    /// Retired, and waiting for the epoch.
    Young,
    /// Retired long enough ago, but still named.
    Named,
}

/// No leaf, or no branch, was free when it was looked at.
#[derive(Clone, Copy, Debug)]
pub struct Shortage {
    /// Whether one of them only waits for the epoch.
    pub ripens: bool,
}

/// What shapes have attached to their leaves, which must go before a leaf is reused.
pub trait Attachments {
    /// Whether somebody is taking the leaf's attachment away, or thinking of it.
    fn is_busy(&self, leaf: Leaf<'_>) -> bool;

    /// Takes it away from a free leaf that the caller owns; `false` if it is busy.
    fn detach(&self, leaf: Leaf<'_>) -> bool;
}

/// A leaf taken from a spare cell. Dropping this fills the cell again.
#[derive(Debug)]
pub struct Spare<'a> {
    cell: &'a AtomicU32,
    refill: u32,
    pub leaf: Leaf<'a>,
}

impl Spare<'_> {
    /// Has the cell refilled with the leaf that this one has displaced from a seat.
    pub(super) fn trade_for(&mut self, leaf: Leaf<'_>, from_a_vacancy: bool) {
        self.refill = leaf.id | if from_a_vacancy { FROM_A_VACANCY } else { 0 };
    }
}

impl Drop for Spare<'_> {
    fn drop(&mut self) {
        // Release: pairs with the exchange in `try_take`, handing over the leaf's cells.
        self.cell.store(self.refill, Release);
    }
}

/// A spare cell, and what it was seen to hold.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    index: u32,
    word: u32,
}

impl Candidate {
    /// `None` if an insert had emptied the cell.
    fn leaf(self, arena: Arena<'_>) -> Option<Leaf<'_>> {
        let own = arena.capacity() + self.index + 1;
        arena.leaf_in_range(if self.word == 0 { own } else { self.word & ID_MASK })
    }

    /// Its leaf's state, for someone who would take the leaf with all that is attached to it.
    fn slot(self, arena: Arena<'_>, attached: Option<&dyn Attachments>) -> Slot {
        let Some(leaf) = self.leaf(arena) else { return Slot::InUse };
        match arena.leaf_slot(leaf, self.word & FROM_A_VACANCY != 0) {
            Slot::Free if attached.is_some_and(|it| it.is_busy(leaf)) => Slot::Named,
            slot => slot,
        }
    }
}

impl Leaf<'_> {
    // Relaxed, in these four: the leaf's owner asks and writes, or someone who has acquired it.

    pub(super) fn is_unwritten(self) -> bool {
        self.stamp().load(Relaxed) == UNWRITTEN
    }

    /// Whether the leaf has been written and not yet retired.
    pub fn is_in_use(self) -> bool {
        self.stamp().load(Relaxed) == IN_USE
    }

    pub(super) fn mark_in_use(self) {
        self.stamp().store(IN_USE, Relaxed);
    }

    /// Frees a leaf that nobody can have found, with no grace period.
    pub(super) fn mark_unseen(self) {
        self.stamp().store(UNSEEN, Relaxed);
    }
}

impl<'a> Arena<'a> {
    /// Starts the grace period of a leaf, and of the branch that went with it, if any. The caller
    /// has just unlinked them with a fence, so the epoch read here is no older than their removal.
    pub(super) fn retire(self, leaf: Leaf<'_>, branch: Option<u32>) {
        let epoch = self.now().epoch();
        // Release, on both: pairs with the load before `spare_slot`, which must then read an
        // epoch that is no older than this one.
        if let Some(id) = branch {
            overwrite(&self.branch(id)[0], Link::retired(epoch).0, Release);
        }
        leaf.stamp().store(epoch.tag(RETIRED), Release);
    }

    /// The state of a node that is not in use, given its stamp. With `ask_lanes`, looks for its
    /// name even if no lane lags.
    fn spare_slot(self, node: Link, stamp: u32, ask_lanes: bool) -> Slot {
        let now = self.now();
        if now.epoch().is_shortly_after(stamp, RETIRED) {
            Slot::Young
        } else if self.is_named(node, ask_lanes | now.has_laggards()) {
            Slot::Named
        } else {
            Slot::Free
        }
    }

    pub fn leaf_slot(self, leaf: Leaf<'_>, ask_lanes: bool) -> Slot {
        // Acquire: pairs with the store in `retire`.
        match leaf.stamp().load(Acquire) {
            IN_USE => Slot::InUse,
            stamp => self.spare_slot(Link::leaf(leaf.id), stamp, ask_lanes),
        }
    }

    /// The state of a branch, and the left link from which that follows.
    pub fn branch_slot(self, id: u32) -> (Slot, Link) {
        // Acquire: pairs with the store in `retire`.
        let left = Link(self.branch(id)[0].load(Acquire));
        let slot = match left.retired_at() {
            Some(epoch) => self.spare_slot(Link::branch(id, 1), epoch.tag(RETIRED), false),
            None if left == Link::EMPTY => Slot::Free,
            None => Slot::InUse,
        };
        (slot, left)
    }

    fn candidate(self, index: u32) -> Candidate {
        // Relaxed: a guess, which `try_take` checks.
        let word = self.spares().get(index as usize).map_or(EMPTIED, |cell| cell.load(Relaxed));
        Candidate { index, word }
    }

    /// The leaves in the spare cells.
    pub fn spare_leaves(self) -> impl Iterator<Item = Leaf<'a>> {
        (0..self.spares().len() as u32).filter_map(move |index| self.candidate(index).leaf(self))
    }

    /// How many spare cells in a row, from this one on, hold leaves that wait for the epoch. After
    /// a guard all may, so this has a loop of its own, with nothing else in it.
    #[inline(never)]
    fn young_spares_from(self, index: u32, most: u32) -> u32 {
        let now = self.now().epoch();
        // Relaxed: a stamp that is newer than `now` ends the row, and gets a closer look.
        let is_young = |leaf: Leaf<'_>| now.is_shortly_after(leaf.stamp().load(Relaxed), RETIRED);
        let cells = self.spares().get(index as usize..).unwrap_or_default();
        let cells = cells.get(..most as usize).unwrap_or(cells);
        let is_older = |cell: &AtomicU32| {
            !self.leaf_in_range(cell.load(Relaxed) & ID_MASK).is_some_and(is_young)
        };
        cells.iter().position(is_older).unwrap_or(cells.len()) as u32
    }

    /// Takes a branch by filling its left link. The search starts at the id of a leaf that the
    /// caller owns, and under a fair hash six branches in seven are free.
    pub fn take_branch(self, leaf: Leaf<'_>, left: Link) -> Result<u32, Shortage> {
        let (mut id, mut ripens) = (leaf.id, false);
        loop {
            let (slot, seen) = self.branch_slot(id);
            // A branch cannot be used and then show the same stamp, and one that is empty again
            // was never published. Acquire: pairs with the store in `give_back_branch`.
            let cell = &self.branch(id)[0];
            if slot == Slot::Free && cell.compare_exchange(seen.0, left.0, Acquire, Relaxed).is_ok()
            {
                return Ok(id);
            }
            ripens |= slot == Slot::Young;
            id = if id == self.slots() { 1 } else { id + 1 };
            if id == leaf.id {
                return Err(Shortage { ripens });
            }
        }
    }

    /// Frees a branch that never entered the trie.
    pub fn give_back_branch(self, id: u32) {
        // Release: pairs with the exchange in `take_branch`, so that its writes follow all ours.
        self.branch(id)[0].store(Link::EMPTY.0, Release);
    }
}

impl<'a> Call<'a> {
    /// The spare cell whose turn it is, and the state of its leaf.
    ///
    /// A lane goes round a window of the spare cells, so this is its own oldest victim, which needs
    /// no search and is likely in its cache. Turn and cursor are only advice, hence Relaxed: anyone
    /// may take any leaf.
    pub fn next_spare(&self, attached: Option<&dyn Attachments>) -> (Candidate, Slot) {
        let (arena, window_mask) = (self.arena, self.arena.window_mask());
        let window = self.lane_number.wrapping_mul(window_mask + 1);
        let index = window | self.lane.turn().load(Relaxed) & window_mask;
        let candidate = arena.candidate(index & arena.ring_mask());
        (candidate, candidate.slot(arena, attached))
    }

    /// Finds a free leaf without taking it: the [next](Self::next_spare) one, or else any.
    pub fn find_spare(
        &self,
        (next, slot): (Candidate, Slot),
        attached: Option<&dyn Attachments>,
    ) -> Result<Candidate, Shortage> {
        if slot == Slot::Free { Ok(next) } else { self.search_spares(attached) }
    }

    /// Moves on in the window, as an insert does. Whoever gives its leaf back free does not, so that
    /// it keeps to one cell, and others' searches cannot meet it in each.
    pub(super) fn count_turn(&self) {
        self.lane.turn().store(self.lane.turn().load(Relaxed).wrapping_add(1), Relaxed);
    }

    /// Goes once round all the spare cells, from where this lane's last search ended.
    #[cold]
    fn search_spares(&self, attached: Option<&dyn Attachments>) -> Result<Candidate, Shortage> {
        let (arena, reserve) = (self.arena, self.arena.spares().len() as u32);
        let (mut index, mut left, mut ripens) = (self.lane.cursor().load(Relaxed), reserve, false);
        while left != 0 {
            if index >= reserve {
                index = 0;
            }
            let mut passed = arena.young_spares_from(index, left);
            ripens |= passed != 0;
            if passed == 0 {
                let candidate = arena.candidate(index);
                let slot = candidate.slot(arena, attached);
                if slot == Slot::Free {
                    self.lane.cursor().store(index, Relaxed);
                    return Ok(candidate);
                }
                (ripens, passed) = (ripens | (slot == Slot::Young), 1);
            }
            (index, left) = (index + passed, left - passed);
        }
        Err(Shortage { ripens })
    }

    /// Takes the leaf, with a fence, and empties it; `None` if another has taken it since it was found.
    pub fn try_take(
        &self,
        candidate: Candidate,
        attached: Option<&dyn Attachments>,
    ) -> Option<Spare<'a>> {
        let (cell, refill) = (self.arena.spares().get(candidate.index as usize)?, candidate.word);
        let leaf = candidate.leaf(self.arena)?;
        let spare =
            exchange_and_fence(cell, refill, EMPTIED).then(|| Spare { cell, refill, leaf })?;
        // The leaf may have been used and come back to this cell meanwhile. And if it is from a
        // vacancy, the fence pairs with that of whoever named it there (I8).
        let is_free = candidate.slot(self.arena, None) == Slot::Free;
        (is_free && attached.is_none_or(|it| it.detach(leaf))).then_some(spare)
    }

    /// Whether this lane has taken enough leaves that it should move the epoch on. Four steps for
    /// each round of its window let each victim be free when its turn comes.
    pub fn advance_is_due(&self) -> bool {
        self.lane.turn().load(Relaxed) & (self.arena.window_mask() / 4) == 0
    }
}
