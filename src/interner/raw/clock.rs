//! Choosing a seat for a new shape: a vacancy if there is one, or else CLOCK's victim.
//!
//! The hand deals seats out to lanes in runs, so that threads seldom want the same one. Hands
//! are only advice, so they are read and written `Relaxed`, and races on them are harmless.

use super::{Occupant, Pinned, index_of, search_ring, seat::Proposal};
use crate::interner::{
    arena::{Arena, Header},
    sync::{Acquire, Relaxed, fence},
};

/// Seats dealt to a lane at a time: a cache line of them.
const RUN: u32 = 16;
/// The most second chances that one insert grants, which bounds its work when all are in use.
const MAX_SPARED: u32 = 64;

impl Pinned<'_> {
    /// `None` if every seat held a resident when it was looked at.
    #[inline(always)]
    pub(super) fn choose_seat(&self) -> Option<Proposal> {
        // Most often the next seat of the lane's run will do.
        let seat = self.lane.hand().load(Relaxed);
        if !seat.is_multiple_of(RUN)
            && self.arena.is_at_capacity()
            && let Some(cell) = self.arena.seats().get(seat as usize)
        {
            // Acquire: pairs with the exchange in `replace`, to read the victim's leaf.
            let replaces = Occupant(cell.load(Acquire));
            if replaces.is_idle() {
                self.lane.hand().store(seat + 1, Relaxed);
                return Some(Proposal { seat, replaces });
            }
        }
        self.sweep(seat)
    }

    #[inline(never)]
    fn sweep(&self, mut start: u32) -> Option<Proposal> {
        let shared_hand = self.arena.header(Header::Hand);
        let fresh_run = start.is_multiple_of(RUN) || start >= self.arena.capacity();
        if fresh_run {
            start = Some(shared_hand.load(Relaxed))
                .filter(|&seat| seat < self.arena.capacity())
                .unwrap_or(0);
        }
        let (seat, replaces) =
            self.arena.find_vacancy(start).or_else(|| self.arena.find_victim(start))?;
        self.lane.hand().store(seat + 1, Relaxed);
        if fresh_run || seat / RUN != start / RUN {
            shared_hand.store((seat / RUN + 1) * RUN, Relaxed);
        }
        Some(Proposal { seat, replaces })
    }
}

// These take the arena by value, so that its layout stays in registers throughout a scan.
impl Arena<'_> {
    #[inline]
    fn find_vacancy(self, start: u32) -> Option<(u32, Occupant)> {
        if self.is_at_capacity() {
            return None;
        }
        search_ring(self.seats(), start, |cell| {
            let replaces = Occupant(cell.load(Relaxed));
            replaces.leaf().is_none().then_some(replaces)
        })
        // Acquire: pairs with the exchange in `replace`, so that the levels fell for this vacancy
        // before they rise for us. Nothing else follows from a vacancy.
        .inspect(|_| fence(Acquire))
    }

    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    fn find_victim(self, mut start: u32) -> Option<(u32, Occupant)> {
        let mut chances = MAX_SPARED;
        loop {
            let mut first_spared = None;
            let victim = search_ring(self.seats(), start, |cell| {
                // Acquire: pairs with the exchange in `replace`, to read the occupant's leaf.
                let replaces = Occupant(cell.load(Acquire));
                let claimed = self.leaf_in_range(replaces.claimed_id());
                if claimed.is_some_and(|leaf| leaf.holders() != 0) {
                    return None;
                }
                if replaces.is_used() && chances > 0 {
                    chances -= 1;
                    first_spared.get_or_insert(cell);
                    let _ =
                        cell.compare_exchange(replaces.0, replaces.unused().0, Relaxed, Relaxed);
                    return None;
                }
                self.seal(replaces).then_some(replaces)
            });
            if victim.is_some() {
                return victim;
            }
            // Every cached shape was spared. The second round spares none, and so is the last.
            (start, chances) = (index_of(first_spared?, self.seats()), 0);
        }
    }
}
