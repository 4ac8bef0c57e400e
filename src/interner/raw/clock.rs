//! Choosing a seat for a new shape: a vacancy if there is one, or else CLOCK's victim.
//!
//! The hand deals seats out to lanes in runs, so that threads seldom want the same one. All that
//! is read and written here is only advice, and so `Relaxed`: the insert confirms the choice.

use super::{Call, Occupant, Tally, seat::Proposal};
use crate::interner::{
    arena::{Arena, GROUP, Header, Leaf},
    sync::Relaxed,
};

/// Seats dealt to a lane at a time: a cache line of them.
const RUN: u32 = 16;
/// The seats among which one insert grants second chances, which bounds its work when all are in
/// use.
const MAX_LOOKS: u32 = 64;

impl Call<'_> {
    /// `None` if every seat held a resident when it was looked at.
    pub(super) fn choose_seat(&self) -> Option<Proposal> {
        // Most often the next seat of the lane's run will do.
        let seat = self.lane.hand().load(Relaxed);
        if !seat.is_multiple_of(RUN)
            && self.arena.is_at_capacity()
            && let Some(cell) = self.arena.seats().get(seat as usize)
        {
            let replaces = Occupant(cell.load(Relaxed));
            if replaces.is_idle() {
                self.lane.hand().store(seat + 1, Relaxed);
                return Some(Proposal { seat, replaces });
            }
        }
        self.sweep(seat)
    }

    fn sweep(&self, mut start: u32) -> Option<Proposal> {
        let (arena, shared_hand) = (self.arena, self.arena.header(Header::Hand));
        let fresh_run = start.is_multiple_of(RUN) || start >= arena.capacity();
        if fresh_run {
            start = Some(shared_hand.load(Relaxed))
                .filter(|&seat| seat < arena.capacity())
                .unwrap_or(0);
        }
        let vacancy =
            if arena.is_at_capacity() { None } else { arena.scan(Tally::Occupied, start, 0) };
        let proposal = vacancy.or_else(|| arena.scan(Tally::Resident, start, MAX_LOOKS))?;
        let seat = proposal.seat;
        self.lane.hand().store(seat + 1, Relaxed);
        if fresh_run || seat / RUN != start / RUN {
            shared_hand.store((seat / RUN + 1) * RUN, Relaxed);
        }
        Some(proposal)
    }
}

impl Arena<'_> {
    /// Whether each seat held a resident when it was looked at.
    pub fn is_all_resident(self) -> bool {
        self.scan(Tally::Resident, 0, 0).is_none()
    }

    /// Goes once round the seats for one that `passed` does not count. A shape that is in use and
    /// among the first `looks` is spared, unless the scan then finds no other in those.
    fn scan(self, passed: Tally, start: u32, mut looks: u32) -> Option<Proposal> {
        let (mut seat, mut end, mut spared) = (start, self.capacity(), None);
        loop {
            seat = self.skip_full_groups(passed, seat);
            let group = self.seats().get(seat as usize..end.min((seat | (GROUP - 1)) + 1) as usize);
            for cell in group.unwrap_or_default() {
                let replaces = Occupant(cell.load(Relaxed));
                let is_passed = match passed {
                    Tally::Occupied => replaces.leaf().is_some(),
                    Tally::Resident => replaces.claimed_leaf(self).is_some_and(Leaf::is_resident),
                };
                if !is_passed {
                    if looks == 0 || !replaces.is_used() {
                        return Some(Proposal { seat, replaces });
                    }
                    replaces.set_used(cell, false);
                    spared.get_or_insert(Proposal { seat, replaces: replaces.with_used(false) });
                } else if looks == 0 && spared.is_some() {
                    return spared;
                }
                (seat, looks) = (seat + 1, looks.saturating_sub(1));
            }
            if seat >= end {
                if end == start || start == 0 {
                    return spared;
                }
                (seat, end) = (0, start);
            }
        }
    }
}
