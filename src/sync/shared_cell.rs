//! A shared value whose readers and writers may allocate.

use super::Lock;

/// A value that is often read and seldom changed.
///
/// With `std` it is simply behind a [`Lock`]. Without, nothing may allocate under a lock, so the
/// lock guards only a pointer to the current version, and a writer changes a copy.
#[derive(Debug, Default)]
pub(crate) struct SharedCell<T>(Lock<Version<T>>);

#[cfg(feature = "std")]
type Version<T> = T;
#[cfg(not(feature = "std"))]
type Version<T> = portable_atomic_util::Arc<T>;

impl<T: Clone> SharedCell<T> {
    pub fn read<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        core::cfg_select! {
            feature = "std" => self.0.with(|value| look(value)),
            _ => look(&self.0.with(|current| current.clone())),
        }
    }

    /// Changes the value atomically. `change` runs again if another writer got in first. It should
    /// return what it takes out of the value, so that this is dropped outside the lock.
    pub fn update<R>(&self, change: impl Fn(&mut T) -> R) -> R {
        core::cfg_select! {
            feature = "std" => self.0.with(change),
            _ => loop {
                // Holding the old version keeps its address from being reused, and frees it here.
                let old = self.0.with(|current| current.clone());
                let mut value = T::clone(&old);
                let outcome = change(&mut value);
                let mut new = Version::new(value);
                let is_published = self.0.with(|current| {
                    let is_unchanged = Version::ptr_eq(current, &old);
                    if is_unchanged {
                        core::mem::swap(current, &mut new);
                    }
                    is_unchanged
                });
                if is_published {
                    return outcome;
                }
            },
        }
    }
}
