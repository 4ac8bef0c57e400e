//! The counters behind the statistics. All are `Relaxed`: they order nothing.
//!
//! A *level* (entries, words) falls before the exchange that it accounts for and rises after it,
//! as a [tally](super::tally) does. So it never overstates and at rest it is exact. Its peak was
//! really reached, but can miss the inserts that were between their exchange and their rise. When
//! a shape replaces one of the same rank, neither level is written.

use super::{Call, Tally};
use crate::interner::{
    arena::{Arena, Header},
    sync::{AtomicU32, Relaxed},
};

/// Why a shape leaves its seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Evicted,
    Cleared,
}

/// What one exchange of a seat does: the word counts of the shapes that leave and enter, or 0.
#[derive(Clone, Copy)]
pub struct Change {
    pub seat: u32,
    pub leaves: usize,
    pub enters: usize,
}

/// A 64-bit count in two cells, low half first; exact at rest.
type Counter<'a> = [&'a AtomicU32; 2];

fn read([low, high]: Counter<'_>) -> u64 {
    u64::from(high.load(Relaxed)) << 32 | u64::from(low.load(Relaxed))
}

/// Adds one. Unless the counter is `shared`, that needs no read-modify-write.
fn count([low, high]: Counter<'_>, shared: bool) {
    let before = if shared {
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

impl<'a> Arena<'a> {
    /// A level's value. It can dip below zero while calls are under way.
    pub fn level(self, level: Header) -> u32 {
        self.header(level).load(Relaxed).cast_signed().max(0).cast_unsigned()
    }

    /// Whether every seat is taken. Exact at rest; otherwise it errs towards `false`.
    pub(super) fn is_at_capacity(self) -> bool {
        self.header(Header::Entries).load(Relaxed) == self.capacity()
    }

    pub fn misses_and_evictions(self) -> (u64, u64) {
        let replaced: u64 =
            (0..=self.shared_lane()).map(|lane| read(self.lane(lane).replacements())).sum();
        (replaced + read(self.fills()), replaced + read(self.removals()))
    }

    /// Counts a shape that took a vacant seat.
    pub(super) fn count_fill(self) {
        count(self.fills(), true);
    }

    fn fills(self) -> Counter<'a> {
        [self.header(Header::FillsLow), self.header(Header::FillsHigh)]
    }

    fn removals(self) -> Counter<'a> {
        [self.header(Header::RemovalsLow), self.header(Header::RemovalsHigh)]
    }

    /// Moves the levels from what a seat with `from` words counts for to what one with `to` does.
    #[cold]
    pub(super) fn shift_levels(self, seat: u32, from: usize, to: usize) {
        self.add_to_level(Header::Words, Header::PeakWords, to as i32 - from as i32);
        let entries = i32::from(from == 0) - i32::from(to == 0);
        if entries != 0 {
            self.add_to_level(Header::Entries, Header::PeakEntries, entries);
            self.add_to_tally(Tally::Occupied, seat, entries);
        }
    }

    fn add_to_level(self, level: Header, peak: Header, change: i32) {
        let before = self.header(level).fetch_add(change.cast_unsigned(), Relaxed);
        let now = before.wrapping_add_signed(change);
        if now.cast_signed() > self.header(peak).load(Relaxed).cast_signed() {
            self.header(peak).fetch_max(now, Relaxed);
        }
    }
}

impl Call<'_> {
    /// Keeps the books before anyone can make the change.
    pub(super) fn book_attempt(&self, Change { seat, leaves, enters }: Change) {
        if enters < leaves {
            self.arena.shift_levels(seat, leaves, enters);
        }
    }

    /// Keeps the books once the change has `happened`, or never will.
    pub(super) fn book_outcome(&self, change: Change, happened: bool, cause: Cause) {
        let Change { seat, leaves, enters } = change;
        let (booked, actual) = (leaves.min(enters), if happened { enters } else { leaves });
        if booked != actual {
            self.arena.shift_levels(seat, booked, actual);
        }
        if happened && cause == Cause::Evicted {
            let (counter, shared) = match (leaves, enters) {
                (0, _) => (self.arena.fills(), true),
                (_, 0) => (self.arena.removals(), true),
                _ => (self.lane.replacements(), !self.has_own_lane),
            };
            count(counter, shared);
        }
    }
}
