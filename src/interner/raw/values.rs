//! The values that shapes own, as bytes.
//!
//! Each leaf has a cell, which names one *place* for a value and says whether the place is full.
//! A value is made in the place of a spare leaf, and attached by one exchange that swaps the two
//! leaves' places. So racing makers never wait for each other, and exactly one wins (I13).
//!
//! ```text
//!  31     30        23..0
//!  full   claimed   the place's number, XOR the leaf's id, so that zeros are an empty table
//! ```
//!
//! Whoever would drop a value *claims* its cell first. Until the cell is empty the leaf is not
//! reused, so the claimer can then check at leisure that the shape is dead and unread (I14).

#![expect(unsafe_code)]

use core::{fmt, ptr::NonNull};

use super::pool::Spare;
use crate::interner::{
    arena::{Arena, ID_MASK, Leaf},
    sync::{Acquire, AtomicU32, Relaxed, Release, SeqCst, Word, fence},
};

const FULL: u32 = 1 << 31;
const CLAIMED: u32 = 1 << 30;

/// Knows how to drop values of one type.
pub trait DropValue: Sync {
    /// # Safety
    /// The place holds a value of that type, which nobody uses again.
    unsafe fn drop_value(&self, place: NonNull<u8>);

    /// The work of [`Values::drop_if_unread`]. It is reached through this trait so that a program
    /// whose values need no dropping does not link it.
    fn drop_if_unread(&self, values: Values<'_>, arena: Arena<'_>, leaf: Leaf<'_>) {
        values.drop_promptly(arena, leaf);
    }
}

pub type Dropper<'a> = &'a dyn DropValue;

/// A borrowed table of values: all that the algorithm knows of them.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    cells: &'a [AtomicU32],
    places: NonNull<u8>,
    size: usize,
    dropper: Option<Dropper<'a>>,
    /// A model checker's atomics are not bytes, so these stand for the places of copied values.
    #[cfg(any(loom, shuttle))]
    words: &'a [Word],
}

impl<'a> Values<'a> {
    /// # Safety
    /// There is a cell for each slot of one arena, and as many places of `size` bytes, valid for
    /// `'a`. The cells started as zeros, and all are used only with that arena. `dropper` may be
    /// called once on each value that is attached, from any thread.
    #[inline]
    pub unsafe fn new(
        cells: &'a [AtomicU32],
        places: NonNull<u8>,
        size: usize,
        dropper: Option<Dropper<'a>>,
    ) -> Self {
        Self {
            cells,
            places,
            size,
            dropper,
            #[cfg(any(loom, shuttle))]
            words: &[],
        }
    }

    #[cfg(any(loom, shuttle))]
    pub fn modelled_by(self, words: &'a [Word]) -> Self {
        Self { words, ..self }
    }

    pub fn size(self) -> usize {
        self.size
    }

    #[inline]
    fn cell(self, id: u32) -> Option<&'a AtomicU32> {
        self.cells.get(id.wrapping_sub(1) as usize)
    }

    /// The address of the place that the cell of leaf `id` names.
    #[inline]
    fn address(self, id: u32, cell: u32) -> NonNull<u8> {
        let index = (place(id, cell).wrapping_sub(1) as usize).min(self.cells.len() - 1);
        // SAFETY: the index is clamped into the table.
        unsafe { self.places.add(index * self.size) }
    }

    /// The value of a leaf that the caller is reading.
    #[inline]
    pub fn get(self, leaf: Leaf<'_>) -> Option<NonNull<u8>> {
        // Acquire: pairs with the exchange in `attach`, to see the value whole.
        let cell = self.cell(leaf.id)?.load(Acquire);
        (cell & FULL != 0).then(|| self.address(leaf.id, cell))
    }

    /// The empty place of a spare leaf, which is the caller's for as long as the leaf is.
    pub fn place_of(self, spare: &Spare<'_>) -> NonNull<u8> {
        self.address(spare.leaf.id, self.peek(spare.leaf.id))
    }

    fn peek(self, id: u32) -> u32 {
        // Relaxed: the caller owns the leaf, or checks this with an exchange.
        self.cell(id).map_or(0, |cell| cell.load(Relaxed))
    }

    /// Gives a leaf that the caller is reading the value in the spare's place. If the leaf has one
    /// already, drops the caller's and says `false`.
    ///
    /// # Safety
    /// The spare's place holds a value.
    pub unsafe fn attach(self, spare: &Spare<'_>, leaf: Leaf<'_>) -> bool {
        let (Some(cell), Some(spare_cell)) = (self.cell(leaf.id), self.cell(spare.leaf.id)) else {
            return false;
        };
        let made = place(spare.leaf.id, self.peek(spare.leaf.id));
        let fill = |cell: u32| (cell & FULL == 0).then_some(FULL | made ^ leaf.id);
        // Release: publishes the value to `get`.
        match cell.fetch_update(Release, Relaxed, fill) {
            Ok(empty) => {
                // Relaxed: giving the spare back publishes this.
                spare_cell.store(place(leaf.id, empty) ^ spare.leaf.id, Relaxed);
                true
            }
            Err(_) => {
                // SAFETY: the place holds the caller's value, which nobody else has seen.
                self.dropper.inspect(|it| unsafe { it.drop_value(self.place_of(spare)) });
                false
            }
        }
    }

    /// Drops a leaf's value if its shape is dead and nobody reads it. Anyone may call this at any
    /// time, and the evictor and each reader do when they have let go of the leaf.
    #[inline]
    pub fn drop_if_unread(self, arena: Arena<'_>, leaf: Leaf<'_>) {
        // A value with nothing to drop is simply forgotten when its leaf is reused.
        if let Some(dropper) = self.dropper {
            dropper.drop_if_unread(self, arena, leaf);
        }
    }

    #[inline]
    fn drop_promptly(self, arena: Arena<'_>, leaf: Leaf<'_>) {
        let is_unread = || !arena.is_live(leaf) && !arena.has_value_readers(leaf.id);
        loop {
            // Pairs with itself: of those who let go at the same time, the last sees all the others
            // gone.
            fence(SeqCst);
            let seen = self.peek(leaf.id);
            let is_due = seen & FULL != 0 && is_unread();
            let Some(claim) = is_due.then(|| self.claim(leaf.id, seen)).flatten() else { return };
            // The leaf may have been reused before the claim, though not since.
            if is_unread() {
                return claim.drop_value();
            }
        }
    }

    /// Claims a cell that was seen full and unclaimed, if it still is.
    fn claim(self, id: u32, seen: u32) -> Option<Claimed<'a>> {
        let cell = self.cell(id).filter(|_| seen & (FULL | CLAIMED) == FULL)?;
        // Acquire: pairs with the exchange in `attach`, and with the end of an earlier claim.
        cell.compare_exchange(seen, seen | CLAIMED, Acquire, Relaxed).ok()?;
        Some(Claimed { values: self, id, cell, afterwards: seen })
    }

    /// Drops every value, for an owner that nobody else can reach any more.
    pub fn drop_all(self) {
        for id in self.ids().filter(|_| self.dropper.is_some()) {
            if let Some(claim) = self.claim(id, self.peek(id)) {
                claim.drop_value();
            }
        }
    }

    fn ids(self) -> core::ops::RangeInclusive<u32> {
        1..=self.cells.len() as u32
    }

    /// The place of each leaf, numbered from 1.
    pub fn places(self) -> impl Iterator<Item = u32> {
        self.ids().map(move |id| place(id, self.peek(id)))
    }

    /// Keeps the values of the live leaves, and deals the other places out afresh, since a maker
    /// that died may have left one with two leaves. The arena has just been rebuilt, so its counts
    /// of users are free to serve as marks. Relaxed throughout: nobody else is at work.
    pub fn repair(self, arena: Arena<'_>) {
        for (leaf, cell) in arena.leaves().zip(self.cells) {
            let seen = cell.load(Relaxed);
            if seen & FULL != 0 && arena.is_live(leaf) {
                cell.store(seen & !CLAIMED, Relaxed);
                arena.users(place(leaf.id, seen)).store(1, Relaxed);
            } else if !self.detach(leaf) {
                // Its claimer died, perhaps half way through dropping it.
                cell.store(seen & ID_MASK, Relaxed);
            }
        }
        let mut empty = self.ids().filter(|&id| self.peek(id) & FULL == 0);
        for place in self.ids().filter(|&place| arena.users(place).swap(0, Relaxed) == 0) {
            if let Some((id, cell)) = empty.next().and_then(|id| Some((id, self.cell(id)?))) {
                cell.store(place ^ id, Relaxed);
            }
        }
    }
}

#[inline]
fn place(id: u32, cell: u32) -> u32 {
    cell & ID_MASK ^ id
}

/// Values that are copied out with no reader's name on the leaf (I15).
///
/// # Safety
/// For each of these, the places are whole, aligned [`Word`]s, which only `store` ever writes. A
/// `place` is one of the table's.
impl<'a> Values<'a> {
    /// Copies a leaf's value, if it has one. The caller has seen the leaf live, and checks
    /// afterwards that its generation is still that one.
    #[inline(always)]
    pub unsafe fn copy(self, id: u32, bytes: &mut [u8]) -> bool {
        let Some(cell) = self.cell(id) else { return false };
        // Acquire: pairs with the exchange in `attach`, to see the value whole.
        let seen = cell.load(Acquire);
        if seen & FULL == 0 {
            return false;
        }
        // SAFETY: by the caller's word, and a place that was seen full has been stored to.
        unsafe { self.load(self.address(id, seen), bytes) };
        // Acquire: pairs with the fence in `store`. If a word came from a later value, the load
        // below sees that the cell was emptied for it.
        fence(Acquire);
        // Acquire: pairs with the exchange in `attach`, so a later value brings its generation.
        cell.load(Acquire) == seen
    }

    /// Reads a place that has been stored to.
    #[inline(always)]
    pub unsafe fn load(self, place: NonNull<u8>, bytes: &mut [u8]) {
        // SAFETY: by the caller's word.
        for (word, chunk) in unsafe { self.words(place) }.iter().zip(bytes.as_chunks_mut().0) {
            // Relaxed: the cell was acquired, and a later value is thrown away.
            *chunk = word.load(Relaxed).to_ne_bytes();
        }
    }

    /// Fills the place of a spare leaf that the caller owns.
    pub unsafe fn store(self, place: NonNull<u8>, bytes: &[u8]) {
        // Release: pairs with the fence in `copy`.
        fence(Release);
        // SAFETY: by the caller's word.
        for (word, chunk) in unsafe { self.words(place) }.iter().zip(bytes.as_chunks().0) {
            // Relaxed: `attach` publishes the value.
            word.store(i64::from_ne_bytes(*chunk), Relaxed);
        }
    }

    #[inline(always)]
    unsafe fn words(self, place: NonNull<u8>) -> &'a [Word] {
        core::cfg_select! {
            any(loom, shuttle) => {
                &self.words[(place.addr().get() - self.places.addr().get()) / 8..][..self.size / 8]
            }
            _ => {
                // SAFETY: by the caller's word.
                unsafe { core::slice::from_raw_parts(place.cast().as_ptr(), self.size / 8) }
            }
        }
    }
}

/// What [`Attachments`](super::Attachments) asks.
impl Values<'_> {
    pub fn is_busy(&self, leaf: Leaf<'_>) -> bool {
        self.peek(leaf.id) & CLAIMED != 0
    }

    pub fn detach(&self, leaf: Leaf<'_>) -> bool {
        // Acquire: pairs with the end of a claim, so that the drop is over before the place is used.
        let seen = self.cell(leaf.id).map_or(0, |cell| cell.load(Acquire));
        seen & FULL == 0 || self.claim(leaf.id, seen).map(Claimed::drop_value).is_some()
    }
}

impl fmt::Debug for Values<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Values").field("size", &self.size).finish_non_exhaustive()
    }
}

/// A claim on a full cell, which ends when this is dropped.
struct Claimed<'a> {
    values: Values<'a>,
    id: u32,
    cell: &'a AtomicU32,
    afterwards: u32,
}

impl Claimed<'_> {
    /// The cell is empty afterwards, even if the value panics.
    fn drop_value(mut self) {
        self.afterwards &= !FULL;
        let place = self.values.address(self.id, self.afterwards);
        // SAFETY: the cell was full, and its claimer has seen that nobody reads the value (I14).
        self.values.dropper.inspect(|it| unsafe { it.drop_value(place) });
    }
}

impl Drop for Claimed<'_> {
    fn drop(&mut self) {
        // Release: pairs with the loads in `detach`, `claim` and `get`.
        self.cell.store(self.afterwards, Release);
    }
}
