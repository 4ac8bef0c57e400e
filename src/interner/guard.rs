//! Borrowing shapes in place.

use core::{
    fmt,
    iter::FusedIterator,
    marker::PhantomData,
    ops::{Deref, Range},
};

use super::{
    Dump, Entry, Epochs, FixedEpochs, Handle, Stale,
    arena::Arena,
    raw::{Pinned, Reader, Reading},
};
use crate::Shape;

/// Keeps every shape borrowed through it in place, even one that is evicted meanwhile.
///
/// While a guard lives, its interner reuses no slot, so inserts draw on the reserve and then get
/// [`Busy`](super::InternError::Busy). A guard that is leaked does so for ever, and its thread's
/// `intern` stops retrying on any later interner at the same address. To borrow one shape,
/// [`resolve`](super::Interner::resolve) it, which holds back only that slot.
///
/// ```
/// # use shapetrie::{DType, ShapeBuf, StaticInterner};
/// # static SHAPES: StaticInterner<16, 4> = StaticInterner::new();
/// let handle = SHAPES.try_intern(&ShapeBuf::vector(DType::I32, 7)?)?;
/// let guard = SHAPES.pin();
/// let words: &[i64] = guard.resolve(handle)?.words();
/// SHAPES.clear();
/// assert_eq!(words, [1, 7, 1, 131072, 1, 99]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A guard knows its interner, so it cannot be used with another, and no borrow outlives it:
///
/// ```compile_fail,E0505
/// # use shapetrie::{DType, ShapeBuf, StaticInterner};
/// # static SHAPES: StaticInterner<16, 4> = StaticInterner::new();
/// # let handle = SHAPES.try_intern(&ShapeBuf::scalar(DType::I32)).unwrap();
/// let guard = SHAPES.pin();
/// let shape = guard.resolve(handle).unwrap();
/// drop(guard);
/// shape.rank();
/// ```
#[must_use = "a guard pins only for as long as it lives"]
pub struct Guard<'a, E: Epochs = FixedEpochs> {
    arena: Arena<'a>,
    _pin: E::Pin<'a>,
    _in_thread: InThread,
}

/// With `std`, notes a borrow in its thread. Features must not change what is `Send`, so this
/// never is.
struct InThread {
    #[cfg(feature = "interner-std")]
    _held: super::held::HeldGuard,
    _not_send: PhantomData<*const ()>,
}

impl InThread {
    #[inline]
    fn note(_arena: Arena<'_>) -> Self {
        Self {
            #[cfg(feature = "interner-std")]
            _held: super::held::HeldGuard::note(_arena),
            _not_send: PhantomData,
        }
    }
}

impl<'a, E: Epochs> Guard<'a, E> {
    pub(super) fn new(arena: Arena<'a>, epochs: &'a E) -> Self {
        Self { arena, _pin: epochs.pin(arena), _in_thread: InThread::note(arena) }
    }

    #[expect(unsafe_code)]
    pub(super) fn pinned(&self) -> Pinned<'_> {
        // SAFETY: the result borrows this guard, which owns a pin of the arena's own epochs.
        unsafe { Pinned::new(self.arena) }
    }

    /// Borrows the handle's shape for the life of this guard. Counts as a use.
    ///
    /// # Errors
    /// [`Stale`] if the shape has been evicted or cleared.
    pub fn resolve(&self, handle: Handle) -> Result<&Shape, Stale> {
        Ok(self.pinned().live(handle, true).ok_or(Stale)?.shape)
    }

    /// The live shapes, in no useful order. Each that stays live throughout is met once.
    pub fn entries(&self) -> Entries<'_> {
        Entries { pinned: self.pinned(), seats: 0..self.arena.capacity() }
    }

    /// The trie as text.
    pub fn dump(&self) -> Dump<'_> {
        Dump::new(self.pinned())
    }
}

impl<E: Epochs> fmt::Debug for Guard<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guard").finish_non_exhaustive()
    }
}

/// One [`Shape`] borrowed in place. It stays whole even if it is evicted meanwhile, and holds back
/// its own slot and no other, however long it is kept.
pub struct Resolved<'a, E: Epochs = FixedEpochs> {
    reader: Reader<'a>,
    _in_thread: InThread,
    epochs: PhantomData<&'a E>,
}

impl<'a, E: Epochs> Resolved<'a, E> {
    #[inline]
    pub(super) fn new(arena: Arena<'a>, handle: Handle) -> Result<Self, Stale> {
        let reader = Reader::new(arena, handle, Reading::Shape, |_| ()).ok_or(Stale)?;
        Ok(Self { reader, _in_thread: InThread::note(arena), epochs: PhantomData })
    }
}

impl<E: Epochs> Deref for Resolved<'_, E> {
    type Target = Shape;

    fn deref(&self) -> &Shape {
        self.reader.shape()
    }
}

impl<E: Epochs> AsRef<Shape> for Resolved<'_, E> {
    fn as_ref(&self) -> &Shape {
        self
    }
}

impl<E: Epochs> fmt::Debug for Resolved<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}

impl<E: Epochs> fmt::Display for Resolved<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&**self, f)
    }
}

/// The iterator that [`Guard::entries`] returns.
#[derive(Clone)]
pub struct Entries<'a> {
    pinned: Pinned<'a>,
    seats: Range<u32>,
}

impl<'a> Iterator for Entries<'a> {
    type Item = Entry<'a>;

    fn next(&mut self) -> Option<Entry<'a>> {
        self.seats.find_map(|seat| self.pinned.seated(seat))
    }
}

impl FusedIterator for Entries<'_> {}

impl fmt::Debug for Entries<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
