//! Lists with one item for each axis of a shape.
//!
//! They are made here because `collect` and `extend` panic on overflow. No valid rank overflows,
//! but that path would still be linked into firmware.

use core::convert::Infallible;

use super::MAX_RANK;

pub(super) type PerAxis<T = i64> = heapless::Vec<T, MAX_RANK>;

/// Collects at most [`MAX_RANK`] items.
pub(super) fn gather<T>(items: impl Iterator<Item = T>) -> PerAxis<T> {
    let Ok(list) = try_gather(items.map(Ok::<T, Infallible>));
    list
}

/// Collects at most [`MAX_RANK`] items, or gives the first error.
pub(super) fn try_gather<T, E>(items: impl Iterator<Item = Result<T, E>>) -> Result<PerAxis<T>, E> {
    let mut list = PerAxis::new();
    for item in items {
        let fits = list.push(item?).is_ok();
        debug_assert!(fits);
    }
    Ok(list)
}
