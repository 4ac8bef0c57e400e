//! The two proofs that a leaf is not reused, which alone lend its words as plain numbers.

#![expect(unsafe_code)]

use super::{Link, Occupant, Reading, lanes::free_lane};
use crate::{
    Shape,
    interner::{
        Handle,
        arena::{Arena, Lane, Leaf},
        sync::{Acquire, SeqCst, fence},
    },
};

/// Keeps one leaf from being reused, and nothing else.
#[derive(Debug)]
pub struct Reader<'a> {
    arena: Arena<'a>,
    leaf: Leaf<'a>,
    /// `None` if it is counted among the leaf's users.
    lane: Option<Lane<'a>>,
}

impl<'a> Reader<'a> {
    /// `None` if the handle is stale. Counts as a use.
    ///
    /// A reader that is refused has named the leaf for a moment, so `refused` is called after it
    /// has let go.
    #[inline]
    pub fn new(
        arena: Arena<'a>,
        handle: Handle,
        reading: Reading,
        refused: impl FnOnce(Leaf<'a>),
    ) -> Option<Self> {
        let leaf = arena.leaf_in_range(handle.leaf())?;
        let lane = arena.take_lane(reading.of(leaf.id)).map(|index| arena.lane(index));
        if lane.is_none() {
            arena.count_user(Link::leaf(leaf.id), 1);
            // As in `take_lane`.
            fence(SeqCst);
        }
        let reader = Self { arena, leaf, lane };
        if arena.seated_as(leaf, handle, true) {
            return Some(reader);
        }
        drop(reader);
        refused(leaf);
        None
    }

    #[inline]
    pub fn arena(&self) -> Arena<'a> {
        self.arena
    }

    #[inline]
    pub fn leaf(&self) -> Leaf<'a> {
        self.leaf
    }

    #[inline]
    pub fn shape(&self) -> &Shape {
        // SAFETY: the leaf was live after this reader had named it, so it is not reused until the
        // reader is dropped (I5), and the result borrows the reader.
        unsafe { lend(self.arena, self.leaf) }
    }
}

impl Drop for Reader<'_> {
    #[inline]
    fn drop(&mut self) {
        match self.lane {
            Some(lane) => free_lane(lane),
            None => self.arena.count_user(Link::leaf(self.leaf.id), -1),
        }
    }
}

/// An arena whose epoch is held back for `'p`, so that no node that is seen in it is reused.
#[derive(Clone, Copy, Debug)]
pub struct Pinned<'p>(Arena<'p>);

/// A live shape, as [`Guard::entries`](crate::interner::Guard::entries) finds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry<'a> {
    /// Its handle.
    pub handle: Handle,
    /// The shape, at its address in the arena.
    pub shape: &'a Shape,
    /// Whether a phase or a hold keeps it from being evicted.
    pub resident: bool,
}

impl<'p> Pinned<'p> {
    /// # Safety
    /// A pin of this arena's source of epochs lasts for all of `'p`.
    #[inline]
    pub unsafe fn new(arena: Arena<'p>) -> Self {
        Self(arena)
    }

    pub fn arena(self) -> Arena<'p> {
        self.0
    }

    /// The shape of a live handle. With `mark`, counts as a use.
    #[inline]
    pub fn live(self, handle: Handle, mark: bool) -> Option<Entry<'p>> {
        let leaf = self.0.leaf_in_range(handle.leaf())?;
        self.0.seated_as(leaf, handle, mark).then(|| self.entry(leaf))
    }

    /// The shape in a seat; `None` for a vacancy.
    pub fn seated(self, seat: u32) -> Option<Entry<'p>> {
        // Acquire: pairs with the exchange in `replace`, to read the leaf.
        let id = Occupant(self.0.seat(seat).load(Acquire)).leaf()?;
        Some(self.entry(self.0.leaf(id)))
    }

    #[inline]
    fn entry(self, leaf: Leaf<'p>) -> Entry<'p> {
        // SAFETY: both callers have seen the leaf in its seat under the pin, so it is retired too
        // late for its grace to end before the pin does (I6).
        let shape = unsafe { lend(self.0, leaf) };
        Entry { handle: leaf.handle(), shape, resident: leaf.is_resident() }
    }
}

/// # Safety
/// The leaf has been seen in a seat, and is not reused for `'a`.
#[inline]
unsafe fn lend<'a>(arena: Arena<'a>, leaf: Leaf<'a>) -> &'a Shape {
    // SAFETY: by the caller's word.
    Shape::from_valid_words(unsafe { arena.lend(leaf, arena.word_count(leaf)) })
}
