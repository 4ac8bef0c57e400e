//! The table of interners: static, so that it needs no heap, and lock-free.
//!
//! A call counts itself into its slot and then checks that the slot is live. Destroying marks the
//! slot as dying and waits for nobody: whoever is the last to leave frees the interner. With `std`
//! each thread counts in a cache line of its own, so a hit still writes nothing that is shared.
//!
//! Counts and states are `SeqCst`. A user changes its count and then reads the state, and a
//! destroyer changes the state and then reads the counts, so at least one sees the other.

use core::{cell::UnsafeCell, mem::MaybeUninit, ops::Deref};

use portable_atomic::{
    AtomicU32,
    Ordering::{Acquire, Relaxed, Release, SeqCst},
};

use super::{Id, Kind, Loan, Outcome, fail};
use crate::{BufferInterner, ffi::status::ST_FULL};

const SLOTS: usize = if cfg!(target_os = "none") { 4 } else { 256 };
const STRIPES: usize = if cfg!(feature = "std") { 16 } else { 1 };

// A state is a generation above one of these stages. A handle's stamp is its live state.
const VACANT: u32 = 0;
/// One thread is putting an interner in, or taking it out.
const CHANGING: u32 = 1;
const LIVE: u32 = 2;
const DYING: u32 = 3;
const STAGE: u32 = 3;

/// What keeps an arena's bytes valid.
#[expect(dead_code, reason = "held only to be dropped")]
pub enum Backing {
    Lent(Loan),
    #[cfg(feature = "alloc")]
    Heap(alloc::boxed::Box<crate::HeapInterner>),
    #[cfg(feature = "std")]
    Global,
}

#[cfg_attr(feature = "std", repr(align(128)))]
struct Users(AtomicU32);

struct Slot {
    state: AtomicU32,
    /// Initialised while live or dying.
    value: UnsafeCell<MaybeUninit<(BufferInterner<'static>, Backing)>>,
    users: [Users; STRIPES],
}

// SAFETY: the value is `Send` and `Sync`, and is written only by the thread that made the state
// `CHANGING`, when it has no users.
unsafe impl Sync for Slot {}

static TABLE: [Slot; SLOTS] = [const {
    Slot {
        state: AtomicU32::new(VACANT),
        value: UnsafeCell::new(MaybeUninit::uninit()),
        users: [const { Users(AtomicU32::new(0)) }; STRIPES],
    }
}; SLOTS];

/// Keeps an interner alive, even once it is destroyed.
pub struct Lease {
    slot: &'static Slot,
    users: &'static AtomicU32,
}

/// `backing` keeps the interner's memory valid, so `'static` means until it is dropped.
pub fn insert(interner: BufferInterner<'static>, backing: Backing) -> Outcome<u64> {
    for (index, slot) in TABLE.iter().enumerate() {
        let take = |state| (state & STAGE == VACANT).then_some(state | CHANGING);
        // Acquire: pairs with the store in `reap`, after which the old value is no longer read.
        if let Ok(vacant) = slot.state.fetch_update(Acquire, Relaxed, take) {
            // SAFETY: we made the state `CHANGING`.
            unsafe { slot.value.get().write(MaybeUninit::new((interner, backing))) };
            // Release: publishes the value to the second load in `lease`.
            slot.state.store(vacant | LIVE, Release);
            return Ok(Id { kind: Kind::Interner, index, stamp: vacant | LIVE }.to_bits());
        }
    }
    Err(fail(ST_FULL, format_args!("all {SLOTS} interner handles are in use")))
}

#[inline]
fn slot_of(id: Id) -> Option<&'static Slot> {
    // Relaxed: only keeps callers who are plainly stale from holding up a dying slot.
    let is_current = |slot: &&Slot| slot.state.load(Relaxed) == id.stamp;
    TABLE.get(id.index).filter(|_| id.stamp & STAGE == LIVE).filter(is_current)
}

#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn lease(handle: u64) -> Outcome<Lease> {
    let id = Id::of_kind(handle, Kind::Interner)?;
    let slot = slot_of(id).ok_or_else(|| id.stale())?;
    let users = &slot.users[stripe()].0;
    users.fetch_add(1, SeqCst);
    let lease = Lease { slot, users };
    if slot.state.load(SeqCst) == id.stamp { Ok(lease) } else { Err(id.stale()) }
}

pub fn destroy(id: Id) -> Outcome {
    if slot_of(id).is_some_and(|slot| slot.condemn(id.stamp)) { Ok(()) } else { Err(id.stale()) }
}

pub fn destroy_all() {
    for slot in &TABLE {
        // Relaxed: `condemn` checks it.
        slot.condemn(slot.state.load(Relaxed) & !STAGE | LIVE);
    }
}

pub fn live() -> usize {
    // Relaxed: the slots are only counted.
    TABLE.iter().filter(|slot| slot.state.load(Relaxed) & STAGE != VACANT).count()
}

impl Slot {
    fn condemn(&self, live: u32) -> bool {
        let condemned = self.state.compare_exchange(live, live | DYING, SeqCst, Relaxed);
        condemned.map(|_| self.reap(live | DYING)).is_ok()
    }

    /// Frees a dying interner if it has no users. If it has, the last of them comes here again.
    #[cold]
    fn reap(&self, dying: u32) {
        let changing = dying & !STAGE | CHANGING;
        if self.users.iter().all(|users| users.0.load(SeqCst) == 0)
            && self.state.compare_exchange(dying, changing, SeqCst, Relaxed).is_ok()
        {
            // SAFETY: we made the state `CHANGING`, and no lease begins on a dying slot.
            drop(unsafe { self.value.get().read().assume_init() });
            // Release: pairs with the exchange in `insert`. This is the next generation, vacant.
            self.state.store(dying.wrapping_add(1), Release);
        }
    }
}

impl Deref for Lease {
    type Target = BufferInterner<'static>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        // SAFETY: the slot was live after this lease was counted, so it is not reaped yet.
        unsafe { &(*self.slot.value.get()).assume_init_ref().0 }
    }
}

impl Drop for Lease {
    #[inline]
    fn drop(&mut self) {
        self.users.fetch_sub(1, SeqCst);
        let state = self.slot.state.load(SeqCst);
        if state & STAGE == DYING {
            self.slot.reap(state);
        }
    }
}

/// Threads take the stripes in turn. The thread-local has no destructor, so exit handlers have it.
#[inline]
fn stripe() -> usize {
    core::cfg_select! {
        feature = "std" => {
            static THREADS: AtomicU32 = AtomicU32::new(0);
            std::thread_local! {
                static STRIPE: core::cell::Cell<Option<u32>> = const { core::cell::Cell::new(None) };
            }
            STRIPE.with(|stripe| {
                // Relaxed: any number will do.
                stripe.get().unwrap_or_else(|| {
                    let next = THREADS.fetch_add(1, Relaxed);
                    stripe.set(Some(next));
                    next
                }) as usize % STRIPES
            })
        }
        _ => 0,
    }
}
