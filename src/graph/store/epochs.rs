//! A table of shared values whose readers never wait for a writer.
//!
//! Readers see immutable buckets of weak references, which a writer replaces whole and crossbeam
//! frees later. The strong references are the writers' alone, so a value goes as soon as it has been
//! removed and its last user is done, however long the garbage waits.

#![expect(unsafe_code)]

use alloc::vec::Vec;
use core::{
    cell::RefCell,
    sync::atomic::Ordering::{AcqRel, Acquire, Relaxed},
};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crossbeam_epoch::{Atomic, Collector, Guard, LocalHandle, Owned};
use portable_atomic_util::{Arc, Weak};

use crate::graph::Map;

/// Enough that a write copies a small part of even a large table.
const BUCKETS: usize = 256;

type Bucket<T> = Vec<(i64, Weak<T>)>;

pub struct Table<T> {
    collector: Arc<Collector>,
    buckets: [Atomic<Bucket<T>>; BUCKETS],
    owners: Mutex<Map<i64, Arc<T>>>,
}

std::thread_local! {
    /// This thread's registration with each table that it has used.
    static HANDLES: RefCell<Vec<(Weak<Collector>, LocalHandle)>> = const { RefCell::new(Vec::new()) };
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        let buckets = core::array::from_fn(|_| Atomic::null());
        Self { collector: Arc::default(), buckets, owners: Mutex::default() }
    }
}

impl<T: Send + Sync + 'static> Table<T> {
    fn pin(&self) -> Guard {
        let registered = HANDLES.try_with(|handles| {
            let mut handles = handles.borrow_mut();
            handles.retain(|(collector, _)| collector.strong_count() != 0);
            let own = handles.iter().position(|(_, it)| *it.collector() == *self.collector);
            let own = own.unwrap_or_else(|| {
                handles.push((Arc::downgrade(&self.collector), self.collector.register()));
                handles.len() - 1
            });
            handles[own].1.pin()
        });
        // The thread is exiting. A guard keeps its registration alive.
        registered.unwrap_or_else(|_| self.collector.register().pin())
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
        let guard = self.pin();
        loop {
            let (_, value) = self.entries(id, &guard).iter().find(|&&(own, _)| own == id)?;
            // A value that is gone was let go after its successor had been published.
            if let Some(value) = value.upgrade() {
                return Some(value);
            }
        }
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
        let guard = self.pin();
        let others = self.entries(id, &guard).iter().filter(|&&(own, _)| own != id).cloned();
        let bucket: Bucket<T> = others.chain(value.map(|it| (id, Arc::downgrade(it)))).collect();
        // Release: publishes the bucket to the load in `entries`. Acquire: we are to free the old one.
        let old = self.bucket(id).swap(Owned::new(bucket), AcqRel, &guard);
        if !old.is_null() {
            // SAFETY: it is unlinked, by this swap alone, and may be dropped on any thread.
            unsafe { guard.defer_destroy(old) };
            guard.flush();
        }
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
