//! Vectors whose length depends on the input, and for which running out of memory is an error.

use alloc::vec::Vec;

use super::ArrayError;

/// Makes room for so many more items.
#[inline]
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<(), ArrayError> {
    let bytes = items.len().saturating_add(more).saturating_mul(size_of::<T>());
    items.try_reserve(more).map_err(|_| ArrayError::OutOfMemory { bytes })
}

/// An empty vector with room for exactly so many items.
#[inline]
pub fn with_capacity<T>(len: usize) -> Result<Vec<T>, ArrayError> {
    let (mut items, bytes) = (Vec::new(), len.saturating_mul(size_of::<T>()));
    items.try_reserve_exact(len).map(|()| items).map_err(|_| ArrayError::OutOfMemory { bytes })
}

/// As `vec![item; len]`.
pub fn filled<T: Clone>(item: T, len: usize) -> Result<Vec<T>, ArrayError> {
    let mut items = with_capacity(len)?;
    items.resize(len, item);
    Ok(items)
}

/// As [`Vec::push`].
#[inline]
pub fn push<T>(items: &mut Vec<T>, item: T) -> Result<(), ArrayError> {
    reserve(items, 1).map(|()| items.push(item))
}

/// As [`Iterator::collect`].
pub fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>, ArrayError> {
    try_collect(items.into_iter().map(Ok))
}

/// The same, up to the first error.
pub fn try_collect<T, E: From<ArrayError>>(
    items: impl IntoIterator<Item = Result<T, E>>,
) -> Result<Vec<T>, E> {
    let items = items.into_iter();
    let mut all = with_capacity(items.size_hint().0)?;
    for item in items {
        push(&mut all, item?)?;
    }
    Ok(all)
}
