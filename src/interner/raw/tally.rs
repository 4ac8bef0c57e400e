//! Counts by group of seats, with which a search passes over the groups that have nothing for it.
//!
//! A count falls before the exchange that it accounts for and rises after it. So it never
//! overstates (I11): a group that counts as full was full, and a participant that stalls in
//! between only makes searches look into one group for nothing. A shape that takes another's seat
//! changes no count.

use crate::interner::{
    arena::{Arena, GROUP},
    sync::{AtomicU32, Relaxed},
};

/// What is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tally {
    Occupied,
    Resident,
}

// Relaxed throughout: the exchanges on seats and claims order a fall before the rise that it makes
// room for, and nothing is read on the strength of a count.

impl Arena<'_> {
    /// Adds to the count of each group that holds the seat. Group 0 holds all and is not counted.
    #[cold]
    #[inline(never)]
    pub(super) fn add_to_tally(self, tally: Tally, seat: u32, change: i32) {
        let mut group = self.first_group() + seat / GROUP;
        while group != 0 {
            self.tallies(group)[tally as usize].fetch_add(change.cast_unsigned(), Relaxed);
            group = (group - 1) / GROUP;
        }
    }

    /// The first seat from this one on whose group does not count as full, or one past the last.
    pub(super) fn skip_full_groups(self, tally: Tally, mut seat: u32) -> u32 {
        let (mut group, mut size) = (self.first_group() + seat / GROUP, GROUP);
        while seat < self.capacity() {
            let siblings = (GROUP - group.wrapping_sub(1) % GROUP) as usize;
            let row = self.tallies_from(group);
            let row = row.get(..siblings).unwrap_or(row);
            let is_open = |counts: &[AtomicU32; 2]| counts[tally as usize].load(Relaxed) != size;
            let full = row.iter().position(is_open).unwrap_or(row.len());
            seat = seat.max((seat & !(size - 1)) + full as u32 * size);
            group += full as u32;
            if full == siblings {
                (group, size) = ((group - 1) / GROUP, size * GROUP);
            } else if size == GROUP {
                break;
            } else {
                (group, size) = (group * GROUP + 1, size / GROUP);
            }
        }
        seat
    }

    /// How many groups have another count than `is_counted` makes of their seats, at rest.
    pub fn miscounted_groups(self, tally: Tally, is_counted: impl Fn(u32) -> bool) -> usize {
        let stored = |group| self.tallies(group)[tally as usize].load(Relaxed);
        let counted = |group: u32| match group.checked_sub(self.first_group()) {
            Some(index) => {
                let seats = index * GROUP..self.capacity().min((index + 1) * GROUP);
                seats.filter(|&seat| is_counted(seat)).count() as u32
            }
            None => {
                let parts = group * GROUP + 1..self.groups().min((group + 1) * GROUP + 1);
                parts.map(stored).fold(0, u32::wrapping_add)
            }
        };
        (1..self.groups()).filter(|&group| stored(group) != counted(group)).count()
    }
}
