//! Interning that waits out a guard.

use core::time::Duration;
use std::time::Instant;

use crate::{
    DType, Shape, ShapeError,
    interner::{
        DeriveError, DimsError, Epochs, Handle, InternError, Interner, Phase, ShapeHasher, Storage,
        arena::Header,
        dims::with_dense,
        held::HeldGuard,
        sync::{self, Relaxed},
    },
};

const DEFAULT_DEADLINE: Duration = Duration::from_secs(10);

impl<S: Storage, E: Epochs, H: ShapeHasher> Interner<S, E, H> {
    /// The shape's handle: the everyday call on a host.
    ///
    /// It is [`try_intern`](Self::try_intern), retried while that is [`Busy`](InternError::Busy),
    /// up to the [deadline](Self::set_retry_deadline). While it retries it waits for another
    /// thread, so it is not lock-free. It does not wait while the calling thread has a guard or
    /// a resolved shape, which may be what it would wait for.
    ///
    /// # Errors
    /// As `try_intern`.
    pub fn intern(&self, shape: &Shape) -> Result<Handle, InternError> {
        match self.try_intern(shape) {
            Err(InternError::Busy { .. }) => self.retry(&|| self.try_intern(shape)),
            outcome => outcome,
        }
    }

    /// [`try_intern_dims`](Self::try_intern_dims), retried as [`intern`](Self::intern) is.
    ///
    /// # Errors
    /// As `try_intern_dims`.
    #[inline]
    pub fn intern_dims(&self, dtype: DType, dims: &[i64]) -> Result<Handle, DimsError> {
        match self.try_intern_dims(dtype, dims) {
            Err(DimsError::Intern(InternError::Busy { .. })) => {
                with_dense(dtype, dims, |shape| Ok(self.intern(shape)?))
            }
            outcome => outcome,
        }
    }

    /// [`try_intern_in`](Self::try_intern_in), retried as [`intern`](Self::intern) is.
    ///
    /// # Errors
    /// As `try_intern_in`.
    pub fn intern_in(&self, phase: Phase, shape: &Shape) -> Result<Handle, InternError> {
        match self.try_intern_in(phase, shape) {
            Err(InternError::Busy { .. }) => self.retry(&|| self.try_intern_in(phase, shape)),
            outcome => outcome,
        }
    }

    /// [`try_derive`](Self::try_derive), retried as [`intern`](Self::intern) is.
    ///
    /// # Errors
    /// As `try_derive`.
    pub fn derive<T: AsRef<Shape>>(
        &self,
        handle: Handle,
        derive: impl FnOnce(&Shape) -> Result<T, ShapeError>,
    ) -> Result<Handle, DeriveError> {
        let derived = derive(&self.resolve(handle)?)?;
        Ok(self.intern(derived.as_ref())?)
    }

    /// How long [`intern`](Self::intern) retries.
    pub fn retry_deadline(&self) -> Duration {
        // Relaxed, here and below: a setting that guards no other data.
        let millis = self.arena().header(Header::Deadline).load(Relaxed).checked_sub(1);
        millis.map_or(DEFAULT_DEADLINE, |millis| Duration::from_millis(millis.into()))
    }

    /// Sets how long [`intern`](Self::intern) retries: 10 seconds at first. It is kept in whole
    /// milliseconds, up to 49 days.
    pub fn set_retry_deadline(&self, deadline: Duration) {
        let stored = u32::try_from(deadline.as_millis() + 1).unwrap_or(u32::MAX);
        self.arena().header(Header::Deadline).store(stored, Relaxed);
    }

    #[cold]
    fn retry(
        &self,
        attempt: &dyn Fn() -> Result<Handle, InternError>,
    ) -> Result<Handle, InternError> {
        /// A reader that is running unpins within microseconds. After this long it must be
        /// descheduled or slow, and sleeping leaves it the processor.
        const PATIENCE: Duration = Duration::from_micros(200);

        let started = Instant::now();
        let deadline =
            if HeldGuard::blocks(self.arena()) { Duration::ZERO } else { self.retry_deadline() };
        loop {
            let (outcome, waited) = (attempt(), started.elapsed());
            if !matches!(outcome, Err(InternError::Busy { .. })) || waited >= deadline {
                return outcome;
            }
            if waited < PATIENCE || cfg!(any(loom, shuttle)) {
                sync::yield_now();
            } else {
                std::thread::sleep((waited / 4).min(Duration::from_millis(2)));
            }
        }
    }
}
