//! A lock-free table of objects that can be destroyed while they are in use.
//!
//! A user announces itself, fences, and then checks that the slot is still live. Destroying marks
//! the slot as dying, fences, and looks for users; it waits for nobody, since whoever is the last to
//! leave frees the object. Of a user and a destroyer, at least one therefore sees the other.
//!
//! A call announces itself in a cache line that it borrows, and its thread keeps to that line, so
//! calls write nothing that is shared. A lasting user, or a call that finds every line taken, is
//! counted in the slot.
//!
//! `loom-tests` includes this file as it is, so it imports nothing but atomics and habits.

use core::{mem::MaybeUninit, ops::Deref};

#[cfg(loom)]
use loom::cell::UnsafeCell;

use crate::interner::{
    habit::Habit,
    sync::{Acquire, AtomicU32, Relaxed, Release, SeqCst, exchange_and_fence, fence},
};

// A state is a generation above one of these stages.
const VACANT: u32 = 0;
/// One thread is putting an object in, or taking it out.
const CHANGING: u32 = 1;
const LIVE: u32 = 2;
const DYING: u32 = 3;
const STAGE: u32 = 3;

/// Names an object: its slot, and that slot's state while the object is live.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub index: usize,
    pub stamp: u32,
}

/// One more than the index of the slot that a call is using, or 0. Hosts fetch lines in pairs.
#[cfg_attr(target_os = "none", repr(align(64)))]
#[cfg_attr(not(target_os = "none"), repr(align(128)))]
struct Line(AtomicU32);

struct Slot<T> {
    state: AtomicU32,
    /// The users that have no line.
    counted: AtomicU32,
    /// Initialised while live or dying.
    object: UnsafeCell<MaybeUninit<T>>,
}

pub struct Table<T, const SLOTS: usize, const LINES: usize> {
    lines: [Line; LINES],
    slots: [Slot<T>; SLOTS],
}

// SAFETY: objects are shared, and dropped by any thread. One is written only by the thread that
// made its state `CHANGING`, when it has no users.
unsafe impl<T: Send + Sync> Sync for Slot<T> {}

/// Keeps an object alive, even once it is destroyed.
pub struct User<'a, T, const SLOTS: usize, const LINES: usize> {
    table: &'a Table<T, SLOTS, LINES>,
    slot: &'a Slot<T>,
    /// `None` if it is counted in the slot.
    line: Option<&'a Line>,
}

impl<T, const SLOTS: usize, const LINES: usize> Table<T, SLOTS, LINES> {
    #[cfg(not(loom))]
    pub const fn new() -> Self {
        // SAFETY: zeros are free lines and vacant slots, whose objects need not be initialised.
        unsafe { core::mem::zeroed() }
    }

    /// Loom's cells cannot be made in a `const fn`.
    #[cfg(loom)]
    pub fn new() -> Self {
        Self {
            lines: core::array::from_fn(|_| Line(AtomicU32::new(0))),
            slots: core::array::from_fn(|_| Slot {
                state: AtomicU32::new(VACANT),
                counted: AtomicU32::new(0),
                object: UnsafeCell::new(MaybeUninit::uninit()),
            }),
        }
    }

    /// Drops the object and gives `None` if no slot is vacant.
    pub fn insert(&self, object: T) -> Option<Key> {
        let take = |state| (state & STAGE == VACANT).then_some(state | CHANGING);
        let (index, slot, vacant) = self.slots.iter().enumerate().find_map(|(index, slot)| {
            // Acquire: pairs with the store in `reap`, after which the old object is not read.
            Some((index, slot, slot.state.fetch_update(Acquire, Relaxed, take).ok()?))
        })?;
        // SAFETY: we made the state `CHANGING`.
        slot.object.with_mut(|place| unsafe { place.write(MaybeUninit::new(object)) });
        // Release: publishes the object to the load in `admit`.
        slot.state.store(vacant | LIVE, Release);
        Some(Key { index, stamp: vacant | LIVE })
    }

    /// Uses an object for the length of a call; `None` if it has been destroyed.
    #[inline]
    pub fn enter(&self, key: Key, habit: Habit) -> Option<User<'_, T, SLOTS, LINES>> {
        let (slot, name) = (self.slot(key)?, key.index as u32 + 1);
        let usual = self.lines.get(habit.line() as usize);
        let line = usual.filter(|line| exchange_and_fence(&line.0, 0, name));
        self.admit(key, slot, line.or_else(|| self.take_any_line(name, habit)))
    }

    /// As [`enter`](Self::enter), for a user that lasts, and so must not take a line from the calls.
    pub fn lease(&self, key: Key) -> Option<User<'_, T, SLOTS, LINES>> {
        self.admit(key, self.slot(key)?, None)
    }

    /// `false` if the object has been destroyed already.
    pub fn destroy(&self, key: Key) -> bool {
        let Some(slot) = self.slot(key) else { return false };
        let is_first = exchange_and_fence(&slot.state, key.stamp, key.stamp | DYING);
        if is_first {
            self.reap(slot, key.stamp | DYING);
        }
        is_first
    }

    pub fn destroy_all(&self) {
        for (index, slot) in self.slots.iter().enumerate() {
            // Relaxed: `destroy` checks it.
            self.destroy(Key { index, stamp: slot.state.load(Relaxed) });
        }
    }

    /// The objects that have not been freed yet.
    pub fn count(&self) -> usize {
        // Relaxed: the slots are only counted.
        self.slots.iter().filter(|slot| slot.state.load(Relaxed) & STAGE != VACANT).count()
    }

    #[inline]
    fn slot(&self, key: Key) -> Option<&Slot<T>> {
        // Relaxed: only keeps callers who are plainly stale from holding up a dying slot.
        let is_current = |slot: &&Slot<T>| slot.state.load(Relaxed) == key.stamp;
        self.slots.get(key.index).filter(|_| key.stamp & STAGE == LIVE).filter(is_current)
    }

    #[cold]
    fn take_any_line(&self, name: u32, habit: Habit) -> Option<&Line> {
        let (index, line) = self.lines.iter().enumerate().find(|(_, line)| {
            // Relaxed: only spares a busy line a write.
            line.0.load(Relaxed) == 0 && exchange_and_fence(&line.0, 0, name)
        })?;
        habit.set_line(index as u32);
        Some(line)
    }

    /// Lets in a user who has taken this line, with a fence, or who has none.
    #[inline]
    fn admit<'a>(
        &'a self,
        key: Key,
        slot: &'a Slot<T>,
        line: Option<&'a Line>,
    ) -> Option<User<'a, T, SLOTS, LINES>> {
        if line.is_none() {
            // Relaxed: the fence orders it, and pairs with the one in `destroy`.
            slot.counted.fetch_add(1, Relaxed);
            fence(SeqCst);
        }
        let user = User { table: self, slot, line };
        // Acquire: pairs with the store in `insert`.
        (slot.state.load(Acquire) == key.stamp).then_some(user)
    }

    /// Frees a dying object if it has no users. If it has, the last of them comes here again.
    #[cold]
    fn reap(&self, slot: &Slot<T>, dying: u32) {
        let name = self.slots.element_offset(slot).map_or(0, |index| index as u32 + 1);
        // Pairs with the fence of a user's arrival. The caller may have only read that the slot is
        // dying, and this puts the search after that.
        fence(SeqCst);
        // Acquire, on both: pairs with a user's leaving, to come after all that it did.
        let is_used = slot.counted.load(Acquire) != 0
            || self.lines.iter().any(|line| line.0.load(Acquire) == name);
        let changing = dying & !STAGE | CHANGING;
        // Acquire: pairs with the store in `insert`, which a stale caller has not seen.
        if !is_used && slot.state.compare_exchange(dying, changing, Acquire, Relaxed).is_ok() {
            // SAFETY: we made the state `CHANGING`, and nobody is let into a dying slot.
            slot.object.with_mut(|object| unsafe { (*object).assume_init_drop() });
            // Release: pairs with the exchange in `insert`. This is the next generation, vacant.
            slot.state.store(dying.wrapping_add(1), Release);
        }
    }
}

impl<T, const SLOTS: usize, const LINES: usize> Deref for User<'_, T, SLOTS, LINES> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the slot was live after this user had announced itself, so it is not reaped yet.
        self.slot.object.with(|object| unsafe { (*object).assume_init_ref() })
    }
}

impl<T, const SLOTS: usize, const LINES: usize> Drop for User<'_, T, SLOTS, LINES> {
    #[inline]
    fn drop(&mut self) {
        // Release, on both: pairs with the loads in `reap`.
        match self.line {
            Some(line) => line.0.store(0, Release),
            None => _ = self.slot.counted.fetch_sub(1, Release),
        }
        // Pairs with the fence in `destroy`, and with itself: whoever comes last sees that the slot
        // is dying, and that all the others have left.
        fence(SeqCst);
        let state = self.slot.state.load(Relaxed);
        if state & STAGE == DYING {
            self.table.reap(self.slot, state);
        }
    }
}

/// The real cell, with the methods of loom's.
#[cfg(not(loom))]
struct UnsafeCell<T>(core::cell::UnsafeCell<T>);

#[cfg(not(loom))]
impl<T> UnsafeCell<T> {
    fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        read(self.0.get())
    }

    fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        write(self.0.get())
    }
}
