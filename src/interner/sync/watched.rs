//! Loom's `AtomicU32`, with loads that its search cannot overlook.
//!
//! Loom looks for races against the latest access to an atomic only. So when one thread loads a
//! cell, and another loads it and then exchanges it, the second load hides the first, and the
//! schedule with the exchange in front is never tried. The interner does that everywhere.

use core::{ops::Deref, sync::atomic::Ordering};

use loom::sync::{Condvar, atomic};

#[derive(Debug, Default)]
pub struct AtomicU32 {
    cell: atomic::AtomicU32,
    /// Notified before each load, so that loom tries any two loads in both orders. Nothing waits
    /// on it, so it orders nothing.
    witness: Condvar,
}

impl AtomicU32 {
    pub fn new(value: u32) -> Self {
        Self { cell: atomic::AtomicU32::new(value), witness: Condvar::new() }
    }

    #[track_caller]
    pub fn load(&self, order: Ordering) -> u32 {
        self.witness.notify_one();
        self.cell.load(order)
    }

    #[track_caller]
    pub fn fetch_update(
        &self,
        set: Ordering,
        fetch: Ordering,
        update: impl FnMut(u32) -> Option<u32>,
    ) -> Result<u32, u32> {
        self.witness.notify_one();
        self.cell.fetch_update(set, fetch, update)
    }
}

impl Deref for AtomicU32 {
    type Target = atomic::AtomicU32;

    fn deref(&self) -> &Self::Target {
        &self.cell
    }
}
