//! The atomics of the unit tests: real ones that count their operations, and can run an interrupt
//! before any one of them.

use core::{cell::Cell, sync::atomic::Ordering};
use std::boxed::Box;

/// Runs in place of a call's step number `at`, counted from 0. The call then goes on.
pub struct Interrupt {
    pub at: usize,
    pub handler: Box<dyn FnOnce()>,
}

struct Watch {
    steps: usize,
    limit: usize,
    interrupt: Option<Interrupt>,
}

std::thread_local!(static WATCH: Cell<Option<Watch>> = const { Cell::new(None) });

/// Gives the result of `call` and the number of its atomic operations, the handler's apart.
///
/// # Panics
/// If it needs more than `limit`.
pub fn watch<T>(
    limit: usize,
    interrupt: Option<Interrupt>,
    call: impl FnOnce() -> T,
) -> (T, usize) {
    WATCH.set(Some(Watch { steps: 0, limit, interrupt }));
    let result = call();
    (result, WATCH.take().expect("only a handler may start another watch").steps)
}

fn step() {
    let Ok(Some(mut watch)) = WATCH.try_with(Cell::take) else { return };
    assert!(watch.steps < watch.limit, "a call did not finish in {} steps", watch.limit);
    if let Some(interrupt) = watch.interrupt.take_if(|interrupt| interrupt.at == watch.steps) {
        (interrupt.handler)();
    }
    watch.steps += 1;
    WATCH.set(Some(watch));
}

/// Has no `Deref`, so an operation that is not listed here fails to compile and is not missed.
#[derive(Debug, Default)]
#[repr(transparent)]
pub struct Stepped<A>(A);

pub type AtomicU32 = Stepped<portable_atomic::AtomicU32>;
#[cfg(target_pointer_width = "64")]
pub type Word = Stepped<portable_atomic::AtomicI64>;

macro_rules! forward {
    ($($name:ident($($arg:ident: $type:ty),*) -> $result:ty;)*) => {$(
        pub fn $name(&self, $($arg: $type),*) -> $result {
            step();
            self.0.$name($($arg),*)
        }
    )*};
}

#[cfg(target_pointer_width = "64")]
impl Word {
    forward! {
        load(order: Ordering) -> i64;
        store(value: i64, order: Ordering) -> ();
    }
}

impl AtomicU32 {
    forward! {
        load(order: Ordering) -> u32;
        store(value: u32, order: Ordering) -> ();
        swap(value: u32, order: Ordering) -> u32;
        fetch_add(value: u32, order: Ordering) -> u32;
        fetch_sub(value: u32, order: Ordering) -> u32;
        fetch_and(value: u32, order: Ordering) -> u32;
        fetch_or(value: u32, order: Ordering) -> u32;
        fetch_max(value: u32, order: Ordering) -> u32;
        compare_exchange(old: u32, new: u32, set: Ordering, fetch: Ordering) -> Result<u32, u32>;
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
