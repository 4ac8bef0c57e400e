//! Rebuilding an arena from its seats, which are the sole truth about who is live (I1).
//!
//! Nobody else is at work, and whatever stopped them has ordered their accesses before these, so
//! all here are `Relaxed`.

use super::{Call, Occupant, Tally};
use crate::interner::{
    arena::{Arena, Header, Leaf},
    sync::{AtomicU32, Relaxed},
};

fn zero<'c>(cells: impl IntoIterator<Item = &'c AtomicU32>) {
    cells.into_iter().for_each(|cell| cell.store(0, Relaxed));
}

impl Arena<'_> {
    /// Forgets every call, reader and guard, and makes all but the live leaves free. Only the
    /// claims in `kept_claims` stay. A repair that is itself cut short can be made again.
    pub fn rebuild(self, kept_claims: u32) {
        for lane in self.lanes() {
            zero(lane.names().iter().chain([lane.state()]));
        }
        let levels = [Header::Entries, Header::Words];
        zero(
            levels
                .into_iter()
                .chain([Header::EvenGuards, Header::OddGuards])
                .map(|it| self.header(it)),
        );
        zero(self.roots());
        zero((0..self.groups()).flat_map(|group| self.tallies(group)));
        for leaf in self.leaves() {
            zero([self.users(leaf.id), &self.branch(leaf.id)[0]]);
            if !leaf.is_unwritten() {
                leaf.mark_unseen();
            }
        }

        self.gather_spares();
        for (seat, cell) in (0..).zip(self.seats()) {
            if let Some(id) = Occupant(cell.load(Relaxed)).leaf() {
                self.reinstate(self.leaf(id), seat, kept_claims);
            }
        }
        // A call that was cut short may have stored a shape without counting it.
        let (misses, evictions) = self.misses_and_evictions();
        (misses..evictions + u64::from(self.level(Header::Entries)))
            .for_each(|_| self.count_fill());
    }

    /// Puts each leaf that no seat keeps into a spare cell. The counts of users serve as marks.
    fn gather_spares(self) {
        for (seat, cell) in (0..).zip(self.seats()) {
            self.users(Occupant(cell.load(Relaxed)).kept_leaf(seat)).store(1, Relaxed);
        }
        let mut cells = self.spares().iter();
        for leaf in self.leaves() {
            if self.users(leaf.id).swap(0, Relaxed) == 0
                && let Some(cell) = cells.next()
            {
                cell.store(leaf.id, Relaxed);
            }
        }
    }

    /// Links and counts a live leaf.
    fn reinstate(self, leaf: Leaf<'_>, seat: u32, kept_claims: u32) {
        leaf.mark_in_use();
        leaf.note_seated();
        leaf.claims().store(leaf.claimed_by() & kept_claims, Relaxed);
        self.shift_levels(seat, 0, self.word_count(leaf));
        if leaf.is_resident() {
            self.add_to_tally(Tally::Resident, seat, 1);
        }
        let hash = leaf.hash().load(Relaxed);
        let edge = Call::begin(self).place_for(leaf, hash);
        // Nobody else changes a link, and a trie has fewer branches than leaves.
        let linked = self.link(edge, leaf);
        debug_assert!(matches!(linked, Ok(true)));
    }
}
