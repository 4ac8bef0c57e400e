//! Epochs from crossbeam-epoch.

use alloc::{
    sync::{Arc, Weak},
    vec::Vec,
};
use core::cell::RefCell;

use crossbeam_epoch::{Collector, Guard, LocalHandle};

use super::{Epochs, sealed::Source};
use crate::interner::{
    arena::Arena,
    raw::Epoch,
    sync::{AtomicU32, Relaxed, Release, thread_local},
};

/// An epoch source built on crossbeam-epoch, with a collector of its own.
///
/// Any number of threads hold guards without sharing a counter. But it allocates, for a thread's first
/// pin and for each step of the epoch, so it is only as lock-free as the allocator, and is not
/// for interrupt handlers or shared memory. A call that stalls while it moves the epoch stops reuse,
/// as a guard does.
///
/// A thread that has used it pins once more as it exits, so it counts as a reader until it has
/// been joined. The end of a [`std::thread::scope`] does not wait for that.
///
/// ```
/// use shapetrie::{Config, DType, HeapInterner, ShapeBuf, interner::CrossbeamEpochs};
///
/// let shapes = HeapInterner::<CrossbeamEpochs>::with_config(Config::new(1024, 4))?;
/// let handle = shapes.intern(&ShapeBuf::scalar(DType::F32))?;
/// assert!(shapes.contains(handle));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct CrossbeamEpochs {
    collector: Collector,
    clock: Arc<Clock>,
}

/// Says how far the arena's epoch may go. Deferred work touches nothing else, so it is harmless
/// after the arena is gone.
#[derive(Debug, Default)]
struct Clock {
    allowed: AtomicU32,
    /// The epoch that the latest deferred step leads to, so that a stalled reader does not make
    /// steps pile up.
    requested: AtomicU32,
    /// The registrations that have ended, and how many of those a finished step came after. Each
    /// leaves a bag in crossbeam's queue. Only advice, so `Relaxed`, and hidden from checkers.
    departed: portable_atomic::AtomicUsize,
    drained: portable_atomic::AtomicUsize,
}

/// A thread's membership of one collector.
struct Registration {
    clock: Weak<Clock>,
    handle: LocalHandle,
}

impl Drop for Registration {
    fn drop(&mut self) {
        if let Some(clock) = self.clock.upgrade() {
            clock.departed.fetch_add(1, Relaxed);
        }
    }
}

thread_local! {
    /// This thread's registration with each collector that it has used.
    #[allow(clippy::missing_const_for_thread_local, reason = "loom's macro has no const form")]
    static HANDLES: RefCell<Vec<Registration>> = RefCell::default();
}

impl CrossbeamEpochs {
    fn register(&self) -> Registration {
        Registration { clock: Arc::downgrade(&self.clock), handle: self.collector.register() }
    }

    fn guard(&self) -> Guard {
        let registered = HANDLES.try_with(|handles| {
            let mut handles = handles.try_borrow_mut().ok()?;
            let own = handles.iter().position(|it| it.clock.as_ptr() == Arc::as_ptr(&self.clock));
            let own = own.unwrap_or_else(|| {
                handles.retain(|it| it.clock.strong_count() > 0);
                handles.push(self.register());
                handles.len() - 1
            });
            Some(handles[own].handle.pin())
        });
        // A thread that is exiting has no list; a guard keeps its own registration alive.
        registered.ok().flatten().unwrap_or_else(|| self.register().handle.pin())
    }
}

impl Epochs for CrossbeamEpochs {}

impl Source for CrossbeamEpochs {
    type Pin<'a> = Guard;

    fn pin(&self, _: Arena<'_>) -> Guard {
        self.guard()
    }

    fn lets_pass(&self, now: Epoch) -> bool {
        /// Crossbeam runs deferred work two of its own epochs later, and a flush makes one step.
        const FLUSHES: usize = 3;
        /// Half of the bags that a flush takes off the queue.
        const BAGS_PER_FLUSH: usize = 4;

        let (now, next) = (now.count(), now.next().count());
        let departed = self.clock.departed.load(Relaxed);
        let backlog = departed.saturating_sub(self.clock.drained.load(Relaxed));
        (0..FLUSHES + backlog / BAGS_PER_FLUSH).any(|_| {
            let guard = self.guard();
            // Relaxed: a step that is requested twice is allowed once.
            if self.clock.requested.swap(next, Relaxed) != next {
                // Weak, so that only the interner keeps its clock, and its registrations, alive.
                let clock = Arc::downgrade(&self.clock);
                // Runs once every guard that could have read an earlier epoch is gone.
                // Release: passes crossbeam's ordering on to the load below.
                guard.defer(move || {
                    clock.upgrade().map(|clock| {
                        clock.drained.store(departed, Relaxed);
                        clock.allowed.compare_exchange(now, next, Release, Relaxed)
                    })
                });
            }
            guard.flush();
            // Relaxed: the fence in `advance`, which follows, pairs with the deferred exchange. If
            // `now` is out of date, this is true at once, and the caller's own step fails.
            self.clock.allowed.load(Relaxed) != now
        })
    }
}
