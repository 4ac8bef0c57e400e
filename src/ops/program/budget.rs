//! Counting the bytes that a run holds.

use portable_atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use portable_atomic_util::Arc;

use crate::ops::OpError;

/// The bytes held by one run. Accesses are Relaxed: only that run's thread acts on the count.
#[derive(Debug)]
pub(super) struct Budget {
    limit: usize,
    held: Arc<AtomicUsize>,
}

/// Bytes that count against a [`Budget`] until this is dropped.
#[derive(Debug)]
pub(super) struct Charge {
    bytes: usize,
    held: Arc<AtomicUsize>,
    is_claimed: AtomicBool,
}

impl Charge {
    /// Its bytes the first time, and 0 from then on.
    pub fn claim(&self) -> usize {
        if self.is_claimed.swap(true, Relaxed) { 0 } else { self.bytes }
    }
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self { limit, held: Arc::new(AtomicUsize::new(0)) }
    }

    /// Checks that so many bytes would fit if nothing else were held.
    pub fn check_alone(&self, bytes: usize) -> Result<(), OpError> {
        self.check_total(bytes as u64)
    }

    /// Checks that so many more bytes would fit.
    pub fn check(&self, bytes: u64) -> Result<(), OpError> {
        self.check_total(bytes.saturating_add(self.held.load(Relaxed) as u64))
    }

    fn check_total(&self, needed: u64) -> Result<(), OpError> {
        let limit = self.limit;
        if needed > limit as u64 { Err(OpError::ByteLimit { needed, limit }) } else { Ok(()) }
    }

    pub fn charge(&self, bytes: usize) -> Result<Charge, OpError> {
        self.check(bytes as u64)?;
        self.held.add(bytes, Relaxed);
        Ok(Charge { bytes, held: self.held.clone(), is_claimed: AtomicBool::new(false) })
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.held.sub(self.bytes, Relaxed);
    }
}

impl super::Program<'_> {
    /// Checks that so many bytes would fit the run's limit if nothing else were held.
    pub(in crate::ops) fn check_room_alone(&self, bytes: usize) -> Result<(), OpError> {
        self.budget.check_alone(bytes)
    }

    /// Checks that `count` values of `T` fit the run's limit, before a rule collects so many.
    pub(crate) fn check_room<T>(&self, count: u64) -> Result<(), OpError> {
        self.budget.check(count.saturating_mul(size_of::<T>() as u64))
    }
}
