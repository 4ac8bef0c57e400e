//! The counters behind the statistics. All are `Relaxed`: they order nothing.
//!
//! A *level* (entries, words) falls before the exchange that it accounts for and rises after it.
//! So it never overstates and at rest it is exact. Its peak was really reached, but can miss the
//! inserts that were between their exchange and their rise. When a shape replaces one of the same
//! rank, neither level is written.

use super::{Cause, Pinned};
use crate::interner::{
    arena::{Arena, Header},
    sync::{AtomicU32, Relaxed},
};

/// What one exchange of a seat does: the word counts of the shapes that leave and enter, or 0.
#[derive(Clone, Copy)]
pub struct Change {
    pub leaves: usize,
    pub enters: usize,
}

/// A 64-bit count in two cells, low half first; exact at rest.
type Counter<'a> = [&'a AtomicU32; 2];

fn read([low, high]: Counter<'_>) -> u64 {
    u64::from(high.load(Relaxed)) << 32 | u64::from(low.load(Relaxed))
}

/// Adds one. Unless the counter is `shared`, that needs no read-modify-write.
#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline(never))]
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
    #[inline]
    pub fn level(self, level: Header) -> u32 {
        self.header(level).load(Relaxed).cast_signed().max(0).cast_unsigned()
    }

    /// Whether every seat is taken. Exact at rest; otherwise it errs towards `false`.
    #[inline]
    pub fn is_at_capacity(self) -> bool {
        self.header(Header::Entries).load(Relaxed) == self.capacity()
    }

    pub fn misses_and_evictions(self) -> (u64, u64) {
        let replaced: u64 =
            (0..=self.shared_lane()).map(|lane| read(self.lane(lane).replacements())).sum();
        (replaced + read(self.fills()), replaced + read(self.removals()))
    }

    fn fills(self) -> Counter<'a> {
        [self.header(Header::FillsLow), self.header(Header::FillsHigh)]
    }

    fn removals(self) -> Counter<'a> {
        [self.header(Header::RemovalsLow), self.header(Header::RemovalsHigh)]
    }

    /// Moves the levels by the part of `change` that lowers them, times `sign`.
    #[inline(never)]
    fn apply_fall(self, Change { leaves, enters }: Change, sign: i32) {
        let (entries, words) = (i32::from(enters == 0), leaves.saturating_sub(enters) as i32);
        for (level, peak, by) in [
            (Header::Entries, Header::PeakEntries, entries),
            (Header::Words, Header::PeakWords, words),
        ] {
            if by != 0 {
                let by = sign * by;
                let now = self
                    .header(level)
                    .fetch_add(by.cast_unsigned(), Relaxed)
                    .cast_signed()
                    .wrapping_add(by);
                if now > self.header(peak).load(Relaxed).cast_signed() {
                    self.header(peak).fetch_max(now.cast_unsigned(), Relaxed);
                }
            }
        }
    }
}

impl Pinned<'_> {
    /// Runs `exchange`, which says whether `change` happened, and keeps the books around it.
    #[inline(always)]
    pub(super) fn account(
        &self,
        change: Change,
        cause: Cause,
        exchange: impl FnOnce() -> bool,
    ) -> bool {
        let Change { leaves, enters } = change;
        if enters < leaves {
            self.arena.apply_fall(change, -1);
        }
        let happened = exchange();
        if leaves != enters {
            // What rises is what the reverse change would lower; a failure puts back the fall.
            self.arena.apply_fall(
                if happened { Change { leaves: enters, enters: leaves } } else { change },
                1,
            );
        }
        match (leaves, enters) {
            _ if !happened || cause == Cause::Cleared => {}
            (0, _) => count(self.arena.fills(), true),
            (_, 0) => count(self.arena.removals(), true),
            _ => count(self.lane.replacements(), self.shared),
        }
        happened
    }

    /// Whether this lane has evicted enough shapes that it should move the epoch on. Four steps
    /// for each turn of its ring of victims let each be free when its turn comes.
    #[inline(always)]
    pub fn advance_is_due(&self) -> bool {
        self.lane.replacements()[0].load(Relaxed).wrapping_add(1) & (self.arena.recent_mask() / 4)
            == 0
    }
}
