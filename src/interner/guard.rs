//! Borrowing shapes in place.

use core::{fmt, iter::FusedIterator, marker::PhantomData, ops::Deref, slice};

use super::{
    Dump, Epochs, FixedEpochs, Handle, Stale,
    arena::{Arena, Leaf},
    raw::{Occupant, Pinned},
    sync::{Acquire, AtomicU32},
};
use crate::Shape;

/// Keeps every shape borrowed through it in place, even one that is evicted meanwhile.
///
/// While a guard lives, its interner reuses no slot, so inserts draw on the reserve and then get
/// [`Busy`](super::InternError::Busy). A guard that is leaked does so for ever, and its thread's
/// `intern` stops retrying on any later interner at the same address.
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
    pin: E::Pin<'a>,
    #[cfg(feature = "std")]
    _held: super::host::HeldGuard,
    /// With `std` a guard is noted in its thread, and features must not change what is `Send`.
    _not_send: PhantomData<*const ()>,
}

impl<'a, E: Epochs> Guard<'a, E> {
    #[inline]
    pub(super) fn new(arena: Arena<'a>, epochs: &'a E) -> Self {
        Self {
            pin: epochs.pin(arena),
            #[cfg(feature = "std")]
            _held: super::host::HeldGuard::note(arena),
            _not_send: PhantomData,
        }
    }

    /// Borrows the handle's shape for the life of this guard. Counts as a use.
    ///
    /// # Errors
    /// [`Stale`] if the shape has been evicted or cleared.
    #[inline]
    pub fn resolve(&self, handle: Handle) -> Result<&Shape, Stale> {
        Ok(self.pin.shape(self.pin.live_leaf(handle, true).ok_or(Stale)?))
    }

    #[inline]
    pub(super) fn into_resolved(self, handle: Handle) -> Result<Resolved<'a, E>, Stale> {
        let leaf = self.pin.live_leaf(handle, true).ok_or(Stale)?;
        Ok(Resolved { guard: self, leaf })
    }

    /// The live shapes, in no useful order. Each that stays live throughout is met once.
    pub fn entries(&self) -> Entries<'_> {
        Entries { pinned: &self.pin, seats: self.pin.arena.seats().iter() }
    }

    /// The trie as text.
    pub fn dump(&self) -> Dump<'_> {
        Dump::new(&self.pin)
    }
}

impl Pinned<'_> {
    /// The shape in a leaf that this pin has seen in a seat or in the trie.
    #[inline]
    #[expect(unsafe_code)]
    pub(super) fn shape<'p>(&'p self, leaf: Leaf<'p>) -> &'p Shape {
        // SAFETY: the leaf was not yet retired when this pin saw it, so it is not reused until
        // the pin is dropped, and the result borrows the pin.
        Shape::from_valid_words(unsafe { self.arena.lend(leaf, self.arena.word_count(leaf)) })
    }

    pub(super) fn entry<'p>(&'p self, leaf: Leaf<'p>) -> Entry<'p> {
        Entry { handle: leaf.handle(), shape: self.shape(leaf), resident: leaf.holders() != 0 }
    }
}

impl<E: Epochs> fmt::Debug for Guard<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guard").finish_non_exhaustive()
    }
}

/// One [`Shape`] borrowed in place, with a [`Guard`] of its own.
pub struct Resolved<'a, E: Epochs = FixedEpochs> {
    guard: Guard<'a, E>,
    leaf: Leaf<'a>,
}

impl<E: Epochs> Deref for Resolved<'_, E> {
    type Target = Shape;

    #[inline]
    fn deref(&self) -> &Shape {
        self.guard.pin.shape(self.leaf)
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

/// A live shape, as [`Guard::entries`] finds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry<'a> {
    /// Its handle.
    pub handle: Handle,
    /// The shape, at its address in the arena.
    pub shape: &'a Shape,
    /// Whether a phase holds it.
    pub resident: bool,
}

/// The iterator that [`Guard::entries`] returns.
#[derive(Clone)]
pub struct Entries<'a> {
    pinned: &'a Pinned<'a>,
    seats: slice::Iter<'a, AtomicU32>,
}

impl<'a> Iterator for Entries<'a> {
    type Item = Entry<'a>;

    fn next(&mut self) -> Option<Entry<'a>> {
        // Acquire: pairs with the exchange that seated the leaf.
        let id = self.seats.find_map(|seat| Occupant(seat.load(Acquire)).leaf())?;
        Some(self.pinned.entry(self.pinned.arena.leaf(id)))
    }
}

impl FusedIterator for Entries<'_> {}

impl fmt::Debug for Entries<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
