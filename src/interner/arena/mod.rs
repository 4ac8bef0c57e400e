//! Typed access to an arena's memory.
//!
//! Every accessor clamps its index into range, so that no number, whether forged or read during
//! a race, can reach outside the arena, and none needs a panic path.

#![expect(unsafe_code)]

#[cfg_attr(any(loom, shuttle), path = "model.rs")]
mod block;
pub mod layout;

pub use block::Block;
#[cfg(any(loom, shuttle))]
pub use block::ModelMemory;
pub use layout::{Header, Layout};

use super::{
    Config, Phase,
    sync::{AtomicU32, Word},
};
use layout::{HEADER_BYTES, LANE_BYTES, LANE_CELLS, LEAF_CELLS, PHASE_CELLS, RECENT, ROOTS_AT};

/// Leaves and branches are numbered from 1, in this many bits.
pub const ID_BITS: u32 = 24;
pub const ID_MASK: u32 = (1 << ID_BITS) - 1;

const _: () = assert!(Config::MAX_CAPACITY + Config::MAX_RESERVE <= ID_MASK as usize);

/// A borrowed arena: all that the algorithm knows of storage.
#[derive(Clone, Copy, Debug)]
pub struct Arena<'a> {
    block: Block<'a>,
    layout: &'a Layout,
}

// SAFETY: an arena is a shared reference to atomics.
unsafe impl Send for Arena<'_> {}
// SAFETY: as above.
unsafe impl Sync for Arena<'_> {}

/// One participant's cache line.
#[derive(Clone, Copy, Debug)]
pub struct Lane<'a>(&'a [AtomicU32; LANE_CELLS]);

impl<'a> Lane<'a> {
    /// The pinned epoch, or 0 while the lane is free.
    #[inline(always)]
    pub fn pin(self) -> &'a AtomicU32 {
        &self.0[0]
    }

    /// The next seat that this lane's clock looks at.
    #[inline(always)]
    pub fn hand(self) -> &'a AtomicU32 {
        &self.0[1]
    }

    /// The next pool cell that this lane looks at.
    #[inline(always)]
    pub fn cursor(self) -> &'a AtomicU32 {
        &self.0[2]
    }

    /// One of the leaves that this lane evicted lately, by position in a ring.
    #[inline(always)]
    pub fn recent(self, position: u32) -> &'a AtomicU32 {
        &self.0[LANE_CELLS - RECENT + position as usize % RECENT]
    }

    /// Counts the shapes that took another's seat: low half, then high half.
    #[inline(always)]
    pub fn replacements(self) -> [&'a AtomicU32; 2] {
        [&self.0[3], &self.0[4]]
    }
}

/// A slot for one shape.
#[derive(Clone, Copy, Debug)]
pub struct Leaf<'a> {
    pub id: u32,
    block: Block<'a>,
}

impl<'a> Leaf<'a> {
    #[inline(always)]
    fn cell<const INDEX: usize>(self) -> &'a AtomicU32 {
        // SAFETY: only `leaf_at` makes a leaf, whose block starts with its cells.
        unsafe { &self.block.cells(0, LEAF_CELLS)[INDEX] }
    }

    /// The low 32 bits of the generation. Changes before anything else when the slot is reused.
    #[inline(always)]
    pub fn version(self) -> &'a AtomicU32 {
        self.cell::<4>()
    }

    /// The leaf's seat, under the high 8 bits of the generation.
    #[inline(always)]
    pub fn place(self) -> &'a AtomicU32 {
        self.cell::<5>()
    }

    /// The occupant that the leaf proposes to replace.
    #[inline(always)]
    pub fn proposal(self) -> &'a AtomicU32 {
        self.cell::<0>()
    }

    /// A bit for each phase that holds the shape.
    #[inline(always)]
    pub fn phases(self) -> &'a AtomicU32 {
        self.cell::<1>()
    }

    #[inline(always)]
    pub fn hash(self) -> &'a AtomicU32 {
        self.cell::<2>()
    }

    /// The branch that left the trie with this leaf and waits with it, or 0.
    #[inline(always)]
    pub fn pruned(self) -> &'a AtomicU32 {
        self.cell::<3>()
    }
}

impl<'a> Arena<'a> {
    /// # Safety
    /// For `'a`, `block` is aligned to 8 and holds `layout.used_bytes()` bytes that started as
    /// zeros and are changed only through arenas with this layout.
    #[inline(always)]
    pub unsafe fn new(block: Block<'a>, layout: &'a Layout) -> Self {
        Self { block, layout }
    }

    #[inline(always)]
    pub fn config(self) -> Config {
        self.layout.config
    }

    #[inline(always)]
    pub fn capacity(self) -> u32 {
        self.layout.config.capacity() as u32
    }

    /// The number of leaves, which is also the number of branches.
    #[inline(always)]
    pub fn slots(self) -> u32 {
        self.layout.slots
    }

    /// The number of the shared lane, which follows those of the participant table.
    #[inline(always)]
    pub fn shared_lane(self) -> u32 {
        self.layout.config.participants() as u32
    }

    /// One less than the number of victims, a power of two, that each lane remembers.
    #[inline(always)]
    pub fn recent_mask(self) -> u32 {
        self.layout.recent_mask
    }

    /// The first `N` cells of record `index`, clamped, in a table of `count` records.
    ///
    /// # Safety
    /// The table is one that the layout lists, and its records start with `N` cells.
    #[inline(always)]
    unsafe fn record<const N: usize>(
        self,
        at: usize,
        stride: usize,
        count: u32,
        index: u32,
    ) -> &'a [AtomicU32; N] {
        // SAFETY: no table is empty, so the clamped record exists; the slice has `N` cells.
        unsafe {
            let cells = self.block.cells(at + index.min(count - 1) as usize * stride, N);
            cells.first_chunk().unwrap_unchecked()
        }
    }

    #[inline(always)]
    pub fn header(self, cell: Header) -> &'a AtomicU32 {
        // SAFETY: the header is a table of cells at offset 0.
        unsafe { &self.record::<1>(0, 4, HEADER_BYTES as u32 / 4, cell as u32)[0] }
    }

    /// A phase's state, generation and name.
    #[inline(always)]
    pub fn phase(self, index: u32) -> &'a [AtomicU32; PHASE_CELLS] {
        // SAFETY: the phase table follows the header.
        unsafe { self.record(HEADER_BYTES, 4 * PHASE_CELLS, Phase::MAX_OPEN as u32, index) }
    }

    #[inline(always)]
    pub fn lane(self, index: u32) -> Lane<'a> {
        // SAFETY: there is a line for each participant and one more.
        Lane(unsafe {
            self.record(self.layout.lanes_at, LANE_BYTES, self.shared_lane() + 1, index)
        })
    }

    #[inline(always)]
    pub fn leaf(self, id: u32) -> Leaf<'a> {
        // SAFETY: clamped.
        unsafe { self.leaf_at(id, id.wrapping_sub(1).min(self.layout.slots - 1)) }
    }

    /// `None` for 0, and for an id that no leaf has.
    #[inline(always)]
    pub fn leaf_in_range(self, id: u32) -> Option<Leaf<'a>> {
        let index = id.wrapping_sub(1);
        // SAFETY: checked.
        (index < self.layout.slots).then(|| unsafe { self.leaf_at(id, index) })
    }

    /// # Safety
    /// `index` is below the number of slots.
    #[inline(always)]
    unsafe fn leaf_at(self, id: u32, index: u32) -> Leaf<'a> {
        let at = self.layout.leaves_at + index as usize * self.layout.leaf_bytes;
        // SAFETY: the leaf lies in the arena.
        Leaf { id, block: unsafe { self.block.skip(at) } }
    }

    /// The offset of a leaf's words in the arena.
    pub fn words_at(self, leaf: Leaf<'_>) -> usize {
        self.layout.leaves_at + (leaf.id as usize - 1) * self.layout.leaf_bytes + 4 * LEAF_CELLS
    }

    /// All the words that a leaf of this arena has room for.
    #[inline(always)]
    pub fn words(self, leaf: Leaf<'a>) -> &'a [Word] {
        // SAFETY: they follow its cells. No call in this crate has two arenas to mix up.
        unsafe { leaf.block.words(4 * LEAF_CELLS, self.layout.leaf_words) }
    }

    /// The first `len` [`words`](Self::words), as plain numbers.
    ///
    /// # Safety
    /// The leaf is not reused while the result is in use.
    #[inline(always)]
    pub unsafe fn lend(self, leaf: Leaf<'a>, len: usize) -> &'a [i64] {
        // SAFETY: in bounds as above, and only reuse writes a leaf's words.
        unsafe { leaf.block.lend(4 * LEAF_CELLS, len.min(self.layout.leaf_words)) }
    }

    /// A branch's two links.
    #[inline(always)]
    pub fn branch(self, id: u32) -> &'a [AtomicU32; 2] {
        // SAFETY: a table of two cells for each slot.
        unsafe { self.record(self.layout.branches_at, 8, self.layout.slots, id.wrapping_sub(1)) }
    }

    /// Whether each leaf is free, taken or retired, from leaf 1 on.
    #[inline(always)]
    pub fn pool(self) -> &'a [AtomicU32] {
        // SAFETY: a table of one cell for each slot.
        unsafe { self.block.cells(self.layout.pool_at, self.layout.slots as usize) }
    }

    #[inline(always)]
    pub fn seats(self) -> &'a [AtomicU32] {
        // SAFETY: a table of one cell for each unit of capacity.
        unsafe { self.block.cells(self.layout.seats_at, self.capacity() as usize) }
    }

    #[inline(always)]
    pub fn seat(self, index: u32) -> &'a AtomicU32 {
        // SAFETY: as in `seats`.
        unsafe { &self.record::<1>(self.layout.seats_at, 4, self.capacity(), index)[0] }
    }

    pub fn roots(self) -> &'a [AtomicU32] {
        // SAFETY: a table of `roots` cells.
        unsafe { self.block.cells(ROOTS_AT, self.layout.roots as usize) }
    }

    /// The root link that the top bits of `hash` choose.
    #[inline(always)]
    pub fn root(self, hash: u32) -> &'a AtomicU32 {
        let index = (u64::from(hash) * u64::from(self.layout.roots)) >> 32;
        // SAFETY: `hash` is below 2^32, so `index` is below `roots`.
        unsafe { &self.block.cells(ROOTS_AT + 4 * index as usize, 1)[0] }
    }
}
