//! A table of shared values, for targets without `std`.

use alloc::vec::Vec;

use portable_atomic_util::Arc;

use crate::{graph::Map, sync::SharedCell};

pub struct Table<T>(SharedCell<Map<i64, Arc<T>>>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(SharedCell::default())
    }
}

impl<T> Table<T> {
    pub fn get(&self, id: i64) -> Option<Arc<T>> {
        self.0.read(|values| values.get(&id).cloned())
    }

    pub fn ids(&self) -> Vec<i64> {
        self.0.read(|values| values.keys().copied().collect())
    }

    /// Whether the id was free.
    pub fn insert_new(&self, id: i64, value: Arc<T>) -> bool {
        self.0.update(|values| values.try_insert(id, value.clone()).is_ok())
    }

    /// Gives the old value.
    pub fn set(&self, id: i64, value: Option<Arc<T>>) -> Option<Arc<T>> {
        self.0.update(|values| match &value {
            Some(value) => values.insert(id, value.clone()),
            None => values.remove(&id),
        })
    }
}
