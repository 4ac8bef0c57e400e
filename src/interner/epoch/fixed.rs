//! Epochs from a fixed table inside the arena.

use core::ops::Deref;

use super::{Epoch, Epochs, sealed::Source};
use crate::interner::{
    arena::{Arena, Header, Lane},
    raw::Pinned,
    sync::{AcqRel, Acquire, AtomicU32, Relaxed, Release, SeqCst, fence, fence_after_rmw},
};

/// The default epoch source: a table of participants inside the arena. It needs no heap and no
/// registration, so it serves interrupt handlers and shared memory.
///
/// A pin borrows any free lane of the table for as long as it lasts. So an interrupt never
/// disturbs the pin beneath it, and a thread that exits leaves nothing behind. When all lanes are
/// taken, pins share two counters.
#[derive(Clone, Copy, Debug, Default)]
pub struct FixedEpochs;

const PINNED: u32 = 1;

#[derive(Debug)]
pub struct Pin<'a>(Pinned<'a>);

impl Epochs for FixedEpochs {}

impl Source for FixedEpochs {
    type Pin<'a> = Pin<'a>;

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn pin<'a>(&'a self, arena: Arena<'a>) -> Pin<'a> {
        let lane = try_lane(arena, habit::lane()).or_else(|| any_lane(arena));
        Pin(match lane {
            Some(lane) => Pinned { arena, epoch: self.now(arena), lane, shared: false },
            None => Pinned {
                arena,
                epoch: pin_shared(arena),
                lane: arena.lane(arena.shared_lane()),
                shared: true,
            },
        })
    }

    fn advance(&self, arena: Arena<'_>) -> bool {
        let now = self.now(arena);
        // Pairs with the fences in `pin` and `pin_shared`.
        fence(SeqCst);
        // Acquire, on lanes and counter: pairs with unpinning, to come after all that was read.
        let behind = |lane| ![0, now.tag(PINNED)].contains(&arena.lane(lane).pin().load(Acquire));
        if (0..arena.shared_lane()).any(behind) || overflow(arena, now.next()).load(Acquire) != 0 {
            return self.now(arena) != now;
        }
        // Release: passes that on to the load in `now`. A failure means another made the step.
        let _ = arena.header(Header::Epoch).compare_exchange(now.0, now.next().0, AcqRel, Relaxed);
        true
    }

    #[inline]
    fn now(&self, arena: Arena<'_>) -> Epoch {
        // Acquire: pairs with the exchange in `advance`.
        Epoch(arena.header(Header::Epoch).load(Acquire))
    }
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn try_lane(arena: Arena<'_>, index: u32) -> Option<Lane<'_>> {
    let lane = (index < arena.shared_lane()).then(|| arena.lane(index))?;
    // An epoch that is out of date by the time it is announced only holds the next one back.
    let announced = FixedEpochs.now(arena).tag(PINNED);
    // Also acquires the lane's counter from the Release store that freed it.
    lane.pin().compare_exchange(0, announced, SeqCst, Relaxed).ok()?;
    // Pairs with the fence in `advance`. Either that scan sees this pin, or we see the epoch that
    // it started from and every removal that came before.
    fence_after_rmw();
    Some(lane)
}

#[cold]
fn any_lane(arena: Arena<'_>) -> Option<Lane<'_>> {
    // Relaxed: only spares a busy lane's cache line a write.
    let mut free =
        (0..arena.shared_lane()).filter(|&index| arena.lane(index).pin().load(Relaxed) == 0);
    free.find_map(|index| try_lane(arena, index).inspect(|_| habit::set_lane(index)))
}

/// The counter of shared pins that hold `epoch`, or one an even number of steps from it.
#[inline]
fn overflow(arena: Arena<'_>, epoch: Epoch) -> &AtomicU32 {
    arena.header(if epoch.is_odd() { Header::OddOverflow } else { Header::EvenOverflow })
}

/// Holds both counters while it reads the epoch, so that it never has to try again.
#[cold]
fn pin_shared(arena: Arena<'_>) -> Epoch {
    // Relaxed: the fence orders these, and letting go of the spare one publishes nothing.
    arena.header(Header::EvenOverflow).fetch_add(1, Relaxed);
    arena.header(Header::OddOverflow).fetch_add(1, Relaxed);
    // Pairs with the fence in `advance`, as in `pin`.
    fence(SeqCst);
    let epoch = FixedEpochs.now(arena);
    overflow(arena, epoch.next()).fetch_sub(1, Relaxed);
    epoch
}

impl Drop for Pin<'_> {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    fn drop(&mut self) {
        let Pinned { arena, epoch, lane, shared } = self.0;
        // Release, in both arms: pairs with the scan in `advance`, and with the lane's next pin.
        if shared {
            overflow(arena, epoch).fetch_sub(1, Release);
        } else {
            lane.pin().store(0, Release);
        }
    }
}

impl<'a> Deref for Pin<'a> {
    type Target = Pinned<'a>;

    #[inline]
    fn deref(&self) -> &Pinned<'a> {
        &self.0
    }
}

/// The lane to try first. With `std` a thread keeps to the last one that it found free, so that
/// threads drift apart and each finds its lane in its own cache.
mod habit {
    core::cfg_select! {
        all(feature = "std", not(any(loom, shuttle))) => {
            std::thread_local!(static LANE: core::cell::Cell<u32> = const { core::cell::Cell::new(0) });

            #[inline]
            pub fn lane() -> u32 {
                LANE.get()
            }

            pub fn set_lane(lane: u32) {
                LANE.set(lane);
            }
        }
        _ => {
            #[inline]
            pub fn lane() -> u32 {
                0
            }

            #[inline]
            pub fn set_lane(_: u32) {}
        }
    }
}
