//! Interning a trace and checking every handle.

use alloc::vec::Vec;
use core::time::Duration;
use std::{io, sync::RwLock, thread, time::Instant};

use super::Trace;
use crate::{Config, Handle, HeapInterner, InternError, interner::ArenaError};

/// What [`Trace::replay`] measured.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Replay {
    /// The interner's configuration.
    pub config: Config,
    /// The number of threads.
    pub threads: usize,
    /// The trace's length times the number of threads.
    pub requests: u64,
    /// Requests that found their shape.
    pub hits: u64,
    /// Requests that stored their shape.
    pub misses: u64,
    /// Shapes evicted to make room.
    pub evictions: u64,
    /// The most shapes live at once.
    pub peak_entries: usize,
    /// Wall-clock time to intern and verify all requests.
    pub elapsed: Duration,
}

impl Replay {
    /// The share of requests that hit, from 0 to 1.
    pub fn hit_rate(&self) -> f64 {
        self.hits as f64 / self.requests.max(1) as f64
    }

    /// Wall-clock nanoseconds for each request, verification included.
    pub fn ns_per_request(&self) -> f64 {
        if self.requests == 0 { 0.0 } else { self.elapsed.as_nanos() as f64 / self.requests as f64 }
    }
}

/// Why a replay stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// The interner could not be made.
    #[error(transparent)]
    Arena(#[from] ArenaError),
    /// The number of threads is not from 1 to [`Trace::MAX_THREADS`].
    #[error("threads must be from 1 to {}, not {threads}", Trace::MAX_THREADS)]
    Threads {
        /// The number asked for.
        threads: usize,
    },
    /// A thread could not be started.
    #[error("cannot start a thread: {0}")]
    Spawn(io::Error),
    /// A shape was refused.
    #[error("request {request}: {cause}")]
    Intern {
        /// Its position in the trace, from 1.
        request: usize,
        /// Why.
        cause: InternError,
    },
    /// A handle did not resolve to its shape, which is a bug in this crate.
    #[error("request {request}: handle {handle} does not resolve to its shape")]
    WrongShape {
        /// Its position in the trace, from 1.
        request: usize,
        /// The handle.
        handle: Handle,
    },
}

/// Requests between two reports of progress.
const PROGRESS_STEP: usize = 1 << 16;

impl Trace {
    /// The most threads that a replay starts.
    pub const MAX_THREADS: usize = 1024;

    /// Interns the whole trace from each of `threads` threads into one new interner, and checks
    /// that each handle resolves to its shape. With several threads a handle may also be stale by
    /// then. Now and then, `progress` is told how many more requests are done.
    ///
    /// # Errors
    /// If the interner or a thread cannot be made, or a request fails.
    pub fn replay(
        &self,
        config: Config,
        threads: usize,
        progress: impl Fn(u64) + Sync,
    ) -> Result<Replay, ReplayError> {
        if !(1..=Self::MAX_THREADS).contains(&threads) {
            return Err(ReplayError::Threads { threads });
        }
        let interner = HeapInterner::new(config)?;
        // Held shut until all threads exist. Unlike a barrier, it opens if one fails to start.
        let gate = RwLock::new(());
        let work = || {
            drop(gate.read());
            self.replay_once(&interner, threads > 1, &progress)
        };
        let elapsed = thread::scope(|scope| {
            let shut = gate.write();
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work);
            let others: Vec<_> =
                (1..threads).map(spawn).collect::<Result<_, _>>().map_err(ReplayError::Spawn)?;
            let started = Instant::now();
            drop(shut);
            work()?;
            for other in others {
                other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            }
            Ok::<_, ReplayError>(started.elapsed())
        })?;

        let (stats, requests) = (interner.stats(), self.len() as u64 * threads as u64);
        Ok(Replay {
            config,
            threads,
            requests,
            hits: requests - stats.misses,
            misses: stats.misses,
            evictions: stats.evictions,
            peak_entries: stats.peak_entries,
            elapsed,
        })
    }

    fn replay_once(
        &self,
        interner: &HeapInterner,
        others_evict: bool,
        progress: &impl Fn(u64),
    ) -> Result<(), ReplayError> {
        for (shape, request) in self.iter().zip(1..) {
            let handle =
                interner.intern(shape).map_err(|cause| ReplayError::Intern { request, cause })?;
            if !interner.resolve(handle).map_or(others_evict, |stored| *stored == *shape) {
                return Err(ReplayError::WrongShape { request, handle });
            }
            if request % PROGRESS_STEP == 0 {
                progress(PROGRESS_STEP as u64);
            }
        }
        progress((self.len() % PROGRESS_STEP) as u64);
        Ok(())
    }
}
