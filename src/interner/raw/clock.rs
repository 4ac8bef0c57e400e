//! Choosing a seat for a new shape: a vacancy if there is one, or else CLOCK's victim.
//!
//! The hand deals seats out to lanes in runs, so that threads seldom want the same one. A
//! choice is only advice, and so made with `Relaxed` accesses: the insert confirms it.

use core::ops::Range;

use super::{Call, Occupant, Tally, seat::Proposal};
use crate::interner::{
    arena::{Arena, GROUP, Header},
    sync::{Acquire, AtomicU32, Relaxed, fence},
};

/// Seats dealt to a lane at a time: a cache line of them.
const RUN: u32 = 16;

/// The seats among which one attempt grants second chances, which bounds its work when all are in
/// use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patience {
    FirstAttempt = 64,
    /// The call has spent time already, on moving the epoch or on a race that it lost.
    Retry = 8,
}

impl Call<'_> {
    /// `None` if every seat held a resident when it was looked at.
    pub(super) fn choose_seat(&self, patience: Patience) -> Option<Proposal> {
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
        self.sweep(seat, patience)
    }

    fn sweep(&self, mut start: u32, patience: Patience) -> Option<Proposal> {
        let (arena, shared_hand) = (self.arena, self.arena.header(Header::Hand));
        let fresh_run = start.is_multiple_of(RUN) || start >= arena.capacity();
        if fresh_run {
            start = Some(shared_hand.load(Relaxed))
                .filter(|&seat| seat < arena.capacity())
                .unwrap_or(0);
        }
        let vacancy =
            if arena.is_at_capacity() { None } else { arena.first_seat(Sought::Vacant, start) };
        let seat = match vacancy {
            Some(seat) => seat,
            None => arena.victim(start, patience)?,
        };
        self.lane.hand().store(seat + 1, Relaxed);
        if fresh_run || seat / RUN != start / RUN {
            shared_hand.store((seat / RUN + 1) * RUN, Relaxed);
        }
        // If another has taken the vacancy since, this proposal is not confirmed.
        let occupant = Occupant(arena.seat(seat).load(Relaxed));
        Some(Proposal {
            seat,
            replaces: if vacancy.is_some() { occupant.vacated() } else { occupant },
        })
    }
}

/// The seats at which a search stops. Each kind takes in vacancies.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sought {
    Vacant,
    Cached,
    /// Cached and not in use. The search marks the cached shapes that it passes as unused.
    Idle,
}

impl Arena<'_> {
    /// Whether all seats held residents at one time. A look at each in turn is not enough, since a
    /// handler may release a shape that has been looked at, and hold one that has not.
    #[inline(never)]
    pub fn is_all_resident(self) -> bool {
        // Acquire: pairs with the count in `release`, so the search sees each release counted.
        let releases = self.header(Header::Releases).load(Acquire);
        let is_full = self.first_seat(Sought::Cached, 0).is_none();
        // Acquire: pairs with the fence in `release`, so a later claim brings its count with it.
        fence(Acquire);
        is_full && self.header(Header::Releases).load(Relaxed) == releases
    }

    /// Goes once round the seats, past the groups that count as full.
    fn first_seat(self, sought: Sought, start: u32) -> Option<u32> {
        let tally = if sought == Sought::Vacant { Tally::Occupied } else { Tally::Resident };
        let (mut seat, mut end) = (start, self.capacity());
        loop {
            seat = self.skip_full_groups(tally, seat);
            let group_end = end.min((seat | (GROUP - 1)) + 1);
            seat = self.pass_seats(sought, seat..group_end);
            if seat < group_end {
                return Some(seat);
            }
            if seat >= end {
                if end == start || start == 0 {
                    return None;
                }
                (seat, end) = (0, start);
            }
        }
    }

    /// The first idle shape from this seat on. If patience runs out it takes the next, so that
    /// those which it has spared get a whole turn of the clock.
    fn victim(self, start: u32, patience: Patience) -> Option<u32> {
        let first = self.first_seat(Sought::Cached, start)?;
        // The residents on the way have used up some of the patience.
        let passed = first.wrapping_sub(start);
        let end = first + (patience as u32).saturating_sub(passed).max(Patience::Retry as u32);
        let mut seats = first..end.min(self.capacity());
        loop {
            let seat = self.pass_seats(Sought::Idle, seats.clone());
            if seat < seats.end {
                return Some(seat);
            }
            if seats.start == 0 || end <= self.capacity() {
                let next = if seat == self.capacity() { 0 } else { seat };
                let is_cached = self.pass_seats(Sought::Cached, next..next + 1) == next;
                return Some(if is_cached { next } else { first });
            }
            seats = 0..first.min(end - self.capacity());
        }
    }

    /// The first sought seat in the range, or else its end. Nearly all of a dear insert is spent in
    /// this loop, which is kept apart so that a board has registers enough for it.
    #[cfg_attr(target_os = "none", inline(never))]
    fn pass_seats(self, sought: Sought, seats: Range<u32>) -> u32 {
        let cells = self.seats().get(seats.start as usize..seats.end as usize).unwrap_or_default();
        let occupant = |cell: &AtomicU32| Occupant(cell.load(Relaxed));
        let found = match sought {
            Sought::Vacant => cells.iter().position(|cell| occupant(cell).leaf().is_none()),
            _ => cells.iter().position(|cell| {
                let occupant = occupant(cell);
                if occupant.is_resident(self) {
                    return false;
                }
                let is_spared = sought == Sought::Idle && occupant.is_used();
                if is_spared {
                    Occupant::mark_unused(cell);
                }
                !is_spared
            }),
        };
        seats.start + found.unwrap_or(cells.len()) as u32
    }
}
