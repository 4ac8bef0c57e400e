//! A table of shared values behind a spin lock, for targets without `std`.

use alloc::vec::Vec;

use portable_atomic_util::Arc;
use spin::mutex::SpinMutex;

use crate::graph::Map;

pub struct Table<T>(SpinMutex<Map<i64, Arc<T>>>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(SpinMutex::default())
    }
}

impl<T> Table<T> {
    pub fn get(&self, id: i64) -> Option<Arc<T>> {
        self.0.lock().get(&id).cloned()
    }

    pub fn ids(&self) -> Vec<i64> {
        self.0.lock().keys().copied().collect()
    }

    /// Whether the id was free.
    pub fn insert_new(&self, id: i64, value: Arc<T>) -> bool {
        self.0.lock().try_insert(id, value.clone()).is_ok()
    }

    /// Gives the old value.
    pub fn set(&self, id: i64, value: Option<Arc<T>>) -> Option<Arc<T>> {
        let mut values = self.0.lock();
        match value {
            Some(value) => values.insert(id, value),
            None => values.remove(&id),
        }
    }
}
