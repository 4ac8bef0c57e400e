//! The atomics of the unit tests: real ones that count their operations, and can run an interrupt
//! before any one of them.

use core::{cell::Cell, sync::atomic::Ordering};
use std::{boxed::Box, vec::Vec};

use super::causality;

/// Runs in place of a call's step number `at`, counted from 0. The call then goes on.
pub struct Interrupt {
    pub at: usize,
    pub handler: Box<dyn FnOnce()>,
}

struct Watch {
    steps: usize,
    limit: usize,
    interrupts: Vec<Interrupt>,
}

std::thread_local!(static WATCH: Cell<Option<Watch>> = const { Cell::new(None) });

/// Gives the result of `call` and the number of its atomic operations, the handler's apart.
///
/// # Panics
/// If it needs more than `limit`.
pub fn watch<T>(
    limit: usize,
    interrupts: impl IntoIterator<Item = Interrupt>,
    call: impl FnOnce() -> T,
) -> (T, usize) {
    WATCH.set(Some(Watch { steps: 0, limit, interrupts: interrupts.into_iter().collect() }));
    let result = causality::as_a_thread(call);
    (result, WATCH.take().expect("only a handler may start another watch").steps)
}

/// Says whether a call is being watched. What a handler does between its calls is not.
fn step() -> bool {
    let Ok(Some(mut watch)) = WATCH.try_with(Cell::take) else { return false };
    assert!(watch.steps < watch.limit, "a call did not finish in {} steps", watch.limit);
    if let Some(due) = watch.interrupts.iter().position(|it| it.at == watch.steps) {
        (watch.interrupts.remove(due).handler)();
    }
    watch.steps += 1;
    WATCH.set(Some(watch));
    true
}

pub fn fence(order: Ordering) {
    portable_atomic::fence(order);
    if let Ok(Some(watch)) = WATCH.try_with(Cell::take) {
        causality::fence(order);
        WATCH.set(Some(watch));
    }
}

/// Has no `Deref`, so an operation that is not listed here fails to compile and is not missed.
#[derive(Debug, Default)]
#[repr(transparent)]
pub struct Stepped<A>(A);

pub type AtomicU32 = Stepped<portable_atomic::AtomicU32>;
#[cfg(target_pointer_width = "64")]
pub type Word = Stepped<portable_atomic::AtomicI64>;

impl<A> Stepped<A> {
    /// Makes one step, which is an `operation`, and tells `note` of it if it is watched.
    fn make<T>(&self, operation: impl FnOnce(&A) -> T, note: impl FnOnce(usize, &T)) -> T {
        let is_watched = step();
        let result = operation(&self.0);
        if is_watched {
            note(core::ptr::from_ref(self).addr(), &result);
        }
        result
    }
}

#[cfg(target_pointer_width = "64")]
impl Word {
    pub fn load(&self, order: Ordering) -> i64 {
        self.make(|word| word.load(order), |at, _| causality::read_word(at))
    }

    pub fn store(&self, value: i64, order: Ordering) {
        self.make(|word| word.store(value, order), |at, ()| causality::write_plain(at));
    }
}

macro_rules! modifiers {
    ($($name:ident),*) => {$(
        pub fn $name(&self, value: u32, order: Ordering) -> u32 {
            self.make(|cell| cell.$name(value, order), |at, _| causality::modify(at, order))
        }
    )*};
}

impl AtomicU32 {
    modifiers!(swap, fetch_add, fetch_sub, fetch_and, fetch_or, fetch_max);

    pub fn load(&self, order: Ordering) -> u32 {
        self.make(|cell| cell.load(order), |at, _| causality::load(at, order))
    }

    pub fn store(&self, value: u32, order: Ordering) {
        self.make(|cell| cell.store(value, order), |at, ()| causality::store(at, order));
    }

    pub fn compare_exchange(
        &self,
        old: u32,
        new: u32,
        set: Ordering,
        fetch: Ordering,
    ) -> Result<u32, u32> {
        let note = |at, outcome: &Result<u32, u32>| match outcome {
            Ok(_) => causality::modify(at, set),
            Err(_) => causality::load(at, fetch),
        };
        self.make(|cell| cell.compare_exchange(old, new, set, fetch), note)
    }

    /// Spelled out, so that an interrupt can come between the load and the exchange.
    pub fn fetch_update(
        &self,
        set: Ordering,
        fetch: Ordering,
        mut update: impl FnMut(u32) -> Option<u32>,
    ) -> Result<u32, u32> {
        let mut old = self.load(fetch);
        loop {
            match self.compare_exchange(old, update(old).ok_or(old)?, set, fetch) {
                Ok(old) => return Ok(old),
                Err(seen) => old = seen,
            }
        }
    }
}
