//! A table of shared values whose readers never wait for a writer.
//!
//! Readers see immutable buckets of weak references, which a writer replaces whole and crossbeam
//! frees later. The strong references are the writers' alone, so a value goes as soon as it has been
//! removed and its last user is done, however long the garbage waits.

#![expect(unsafe_code)]

use alloc::vec::Vec;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crossbeam_epoch::{Atomic, Collector, Guard, LocalHandle, Owned};
use portable_atomic_util::{Arc, Weak};
use spin::mutex::SpinMutex;

use crate::graph::Map;

/// Enough that a write copies a small part of even a large table.
const BUCKETS: usize = 256;

/// The number of registered participants. A pin lasts only for a look-up, so few are held at once.
/// A reader that finds none idle registers another for that one pin.
const PARTICIPANTS: usize = 16;

type Bucket<T> = Vec<(i64, Weak<T>)>;

pub struct Table<T> {
    collector: Collector,
    /// Not thread-locals: one that is first used while its thread exits is never destroyed.
    participants: [SpinMutex<Option<Participant>>; PARTICIPANTS],
    buckets: [Atomic<Bucket<T>>; BUCKETS],
    owners: Mutex<Map<i64, Arc<T>>>,
}

struct Participant(LocalHandle);

// SAFETY: a handle is tied to its thread only by the unsynchronised counts that it shares with its
// guards, and `pinned` drops each guard before it unlocks the participant.
unsafe impl Send for Participant {}

impl<T> Default for Table<T> {
    fn default() -> Self {
        let (collector, participants, owners) = Default::default();
        Self { collector, participants, buckets: core::array::from_fn(|_| Atomic::null()), owners }
    }
}

impl<T: Send + Sync + 'static> Table<T> {
    fn pinned<R>(&self, body: impl FnOnce(&Guard) -> R) -> R {
        let register = || Participant(self.collector.register());
        let mut idle = self.participants.iter().find_map(SpinMutex::try_lock);
        // Declared after the lock, and so dropped before it. A guard keeps its registration alive.
        let guard = match &mut idle {
            Some(participant) => participant.get_or_insert_with(register).0.pin(),
            None => register().0.pin(),
        };
        body(&guard)
    }

    fn bucket(&self, id: i64) -> &Atomic<Bucket<T>> {
        &self.buckets[((id as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize % BUCKETS]
    }

    fn entries<'g>(&self, id: i64, guard: &'g Guard) -> &'g [(i64, Weak<T>)] {
        // Acquire: pairs with the swap in `publish`.
        let bucket = self.bucket(id).load(Acquire, guard);
        // SAFETY: a bucket is freed only through this table's collector, which `guard` pins.
        unsafe { bucket.as_ref() }.map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, id: i64) -> Option<Arc<T>> {
        self.pinned(|guard| {
            loop {
                let (_, value) = self.entries(id, guard).iter().find(|&&(own, _)| own == id)?;
                // A value that is gone was let go after its successor had been published.
                if let Some(value) = value.upgrade() {
                    return Some(value);
                }
            }
        })
    }

    fn owners(&self) -> MutexGuard<'_, Map<i64, Arc<T>>> {
        self.owners.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn ids(&self) -> Vec<i64> {
        self.owners().keys().copied().collect()
    }

    /// Whether the id was free.
    pub fn insert_new(&self, id: i64, value: Arc<T>) -> bool {
        let mut owners = self.owners();
        let is_free = owners.try_insert(id, value.clone()).is_ok();
        if is_free {
            self.publish(id, Some(&value), &owners);
        }
        is_free
    }

    /// Gives the old value.
    pub fn set(&self, id: i64, value: Option<Arc<T>>) -> Option<Arc<T>> {
        let mut owners = self.owners();
        self.publish(id, value.as_ref(), &owners);
        match value {
            Some(value) => owners.insert(id, value),
            None => owners.remove(&id),
        }
    }

    fn publish(&self, id: i64, value: Option<&Arc<T>>, _lock: &MutexGuard<'_, Map<i64, Arc<T>>>) {
        self.pinned(|guard| {
            let others = self.entries(id, guard).iter().filter(|&&(own, _)| own != id).cloned();
            let bucket: Bucket<T> =
                others.chain(value.map(|it| (id, Arc::downgrade(it)))).collect();
            // Release: publishes the bucket to the load in `entries`. Acquire: pairs with the swap
            // that published the old one, which we are to free.
            let old = self.bucket(id).swap(Owned::new(bucket), AcqRel, guard);
            if !old.is_null() {
                // SAFETY: it is unlinked, by this swap alone, and may be dropped on any thread.
                unsafe { guard.defer_destroy(old) };
                guard.flush();
            }
        });
    }
}

impl<T> Drop for Table<T> {
    fn drop(&mut self) {
        for bucket in &self.buckets {
            // SAFETY: the table is ours alone, so nobody reads its buckets; hence Relaxed, too.
            drop(unsafe { bucket.load(Relaxed, crossbeam_epoch::unprotected()).try_into_owned() });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nobody_waits_for_a_participant() {
        let table = Table::default();
        let _all = table.participants.each_ref().map(SpinMutex::lock);
        for value in 0..3 {
            table.set(1, Some(Arc::new(value)));
            assert_eq!(table.get(1).as_deref(), Some(&value));
        }
    }
}
