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
use layout::{HEADER_BYTES, LANE_CELLS, LANES_AT, LEAF_CELLS, LINE, PHASE_CELLS};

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
pub struct Lane<'a> {
    /// The pinned epoch, or 0 while the lane is free.
    pub pin: &'a AtomicU32,
    /// The next seat that this lane's clock looks at.
    pub hand: &'a AtomicU32,
    /// The next pool cell that this lane looks at.
    pub cursor: &'a AtomicU32,
    /// Low half, then high half.
    pub misses: [&'a AtomicU32; 2],
    pub evictions: [&'a AtomicU32; 2],
}

/// A slot for one shape.
#[derive(Clone, Copy, Debug)]
pub struct Leaf<'a> {
    pub id: u32,
    cells: &'a [AtomicU32; LEAF_CELLS],
}

impl<'a> Leaf<'a> {
    /// The low 32 bits of the generation. Changes before anything else when the slot is reused.
    #[inline(always)]
    pub fn version(self) -> &'a AtomicU32 {
        &self.cells[4]
    }

    /// The leaf's seat, under the high 8 bits of the generation.
    #[inline(always)]
    pub fn place(self) -> &'a AtomicU32 {
        &self.cells[5]
    }

    /// The occupant that the leaf proposes to replace.
    #[inline(always)]
    pub fn proposal(self) -> &'a AtomicU32 {
        &self.cells[0]
    }

    /// A bit for each phase that holds the shape.
    #[inline(always)]
    pub fn phases(self) -> &'a AtomicU32 {
        &self.cells[1]
    }

    #[inline(always)]
    pub fn hash(self) -> &'a AtomicU32 {
        &self.cells[2]
    }

    /// The branch that left the trie with this leaf and waits with it, or 0.
    #[inline(always)]
    pub fn pruned(self) -> &'a AtomicU32 {
        &self.cells[3]
    }
}

impl<'a> Arena<'a> {
    /// # Safety
    /// For `'a`, `block` is aligned to 8 and holds `layout.bytes()` bytes that started as zeros
    /// and are changed only through arenas with this layout.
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
        let cells =
            unsafe { self.record::<LANE_CELLS>(LANES_AT, LINE, self.shared_lane() + 1, index) };
        let [pin, hand, cursor, misses, misses_high, evictions, evictions_high] = cells;
        Lane {
            pin,
            hand,
            cursor,
            misses: [misses, misses_high],
            evictions: [evictions, evictions_high],
        }
    }

    #[inline(always)]
    pub fn leaf(self, id: u32) -> Leaf<'a> {
        let Layout { leaves_at, leaf_bytes, slots, .. } = *self.layout;
        // SAFETY: each leaf starts with its cells.
        Leaf { id, cells: unsafe { self.record(leaves_at, leaf_bytes, slots, id.wrapping_sub(1)) } }
    }

    /// The offset of a leaf's words in the arena.
    #[inline(always)]
    pub fn words_at(self, leaf: Leaf<'_>) -> usize {
        let index = leaf.id.wrapping_sub(1).min(self.layout.slots - 1) as usize;
        self.layout.leaves_at + index * self.layout.leaf_bytes + 4 * LEAF_CELLS
    }

    /// The first `len` of a leaf's words, or all of them if it has fewer.
    #[inline(always)]
    pub fn words(self, leaf: Leaf<'_>, len: usize) -> &'a [Word] {
        // SAFETY: both the leaf and the length are clamped.
        unsafe { self.block.words(self.words_at(leaf), len.min(self.layout.leaf_words)) }
    }

    /// As [`words`](Self::words), but as plain numbers.
    ///
    /// # Safety
    /// The leaf is not reused while the result is in use.
    #[inline(always)]
    pub unsafe fn lend(self, leaf: Leaf<'_>, len: usize) -> &'a [i64] {
        // SAFETY: clamped as above, and only reuse writes a leaf's words.
        unsafe { self.block.lend(self.words_at(leaf), len.min(self.layout.leaf_words)) }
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
        unsafe { self.block.cells(self.layout.roots_at, self.layout.roots as usize) }
    }

    /// The root link that the top bits of `hash` choose.
    #[inline(always)]
    pub fn root(self, hash: u32) -> &'a AtomicU32 {
        let index = (u64::from(hash) * u64::from(self.layout.roots)) >> 32;
        // SAFETY: `hash` is below 2^32, so `index` is below `roots`.
        unsafe { &self.block.cells(self.layout.roots_at + 4 * index as usize, 1)[0] }
    }
}
