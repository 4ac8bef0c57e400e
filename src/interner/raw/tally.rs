//! The counters behind the statistics. All are `Relaxed`: they order nothing.
//!
//! A *level* (entries, words) falls before the exchange that it accounts for and rises after it.
//! So it never overstates, its peak was really reached, and at rest it is exact. When a shape
//! replaces one of the same rank, neither level is written.

use super::{Cause, Pinned};
use crate::interner::{
    arena::{Arena, Header, Leaf},
    sync::{AtomicU32, Relaxed},
};

/// What one exchange of a seat does to the books.
#[derive(Clone, Copy)]
pub struct Change {
    /// The word counts of the shapes that leave and enter; 0 for none.
    leaves: i32,
    enters: i32,
}

impl Change {
    #[inline]
    fn entries(self) -> i32 {
        self.enters.signum() - self.leaves.signum()
    }

    #[inline]
    fn words(self) -> i32 {
        self.enters - self.leaves
    }
}

/// The value of a 64-bit counter kept in two cells; exact at rest.
pub fn read_counter([low, high]: [&AtomicU32; 2]) -> u64 {
    u64::from(high.load(Relaxed)) << 32 | u64::from(low.load(Relaxed))
}

impl Arena<'_> {
    /// A level's value. It can dip below zero while calls are under way.
    #[inline]
    pub fn level(self, level: Header) -> u32 {
        self.header(level).load(Relaxed).cast_signed().max(0).cast_unsigned()
    }

    /// A lower bound on the number of live shapes; exact at rest.
    #[inline]
    pub fn entries_at_least(self) -> u32 {
        self.level(Header::Entries)
    }

    #[inline]
    fn shift_levels(self, entries: i32, words: i32) {
        if entries != 0 {
            shift(self.header(Header::Entries), self.header(Header::PeakEntries), entries);
        }
        if words != 0 {
            shift(self.header(Header::Words), self.header(Header::PeakWords), words);
        }
    }
}

fn shift(level: &AtomicU32, peak: &AtomicU32, by: i32) {
    let now = level.fetch_add(by.cast_unsigned(), Relaxed).cast_signed().wrapping_add(by);
    if now > peak.load(Relaxed).cast_signed() {
        peak.fetch_max(now.cast_unsigned(), Relaxed);
    }
}

impl Pinned<'_> {
    #[inline]
    pub(super) fn begin_change(
        &self,
        leaves: Option<Leaf<'_>>,
        enters: Option<Leaf<'_>>,
    ) -> Change {
        let words =
            |leaf: Option<Leaf<'_>>| leaf.map_or(0, |leaf| self.arena.word_count(leaf) as i32);
        let change = Change { leaves: words(leaves), enters: words(enters) };
        self.arena.shift_levels(change.entries().min(0), change.words().min(0));
        change
    }

    #[inline]
    pub(super) fn finish_change(&self, change: Change, happened: bool, cause: Cause) {
        // Add what rises, or else put back what `begin_change` took.
        let sign = if happened { 1 } else { -1 };
        self.arena.shift_levels((sign * change.entries()).max(0), (sign * change.words()).max(0));
        if happened && change.enters != 0 {
            self.count(self.own_lane().misses);
        }
        if happened && change.leaves != 0 && cause == Cause::Evicted {
            self.count(self.own_lane().evictions);
        }
    }

    #[inline]
    fn count(&self, [low, high]: [&AtomicU32; 2]) {
        let before = if self.lane == self.arena.shared_lane() {
            low.fetch_add(1, Relaxed)
        } else {
            let before = low.load(Relaxed);
            low.store(before.wrapping_add(1), Relaxed);
            before
        };
        if before == u32::MAX {
            high.fetch_add(1, Relaxed);
        }
    }

    /// Whether this lane has stored enough shapes that it should move the epoch on. Doing so
    /// about four times for each turn of the reserve keeps the oldest retired leaves free.
    #[inline]
    pub fn advance_is_due(&self) -> bool {
        let period = 1 << (self.arena.config().reserve() / 4).max(1).ilog2();
        self.own_lane().misses[0].load(Relaxed) & (period - 1) == 0
    }
}
