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
pub use layout::{GROUP, Header, Layout, Secret};

use super::{
    Config,
    sync::{AtomicU32, Word},
};
use layout::{
    HEADER_BYTES, LANE_BYTES, LANE_CELLS, LEAF_CELLS, PHASE_CELLS, PHASES_AT, ROOTS_AT,
    SECRET_CELLS,
};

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
    /// The nodes that one call can name at once.
    pub const NAMES: usize = 5;

    /// What the lane is in use for, or 0 while it is free.
    pub fn state(self) -> &'a AtomicU32 {
        &self.0[0]
    }

    /// The links to the nodes that the lane's call relies on.
    pub fn names(self) -> &'a [AtomicU32; Lane::NAMES] {
        let [_state, names @ .., _hand, _turn, _cursor, _low, _high] = self.0;
        names
    }

    /// The next seat that this lane's clock looks at.
    pub fn hand(self) -> &'a AtomicU32 {
        &self.0[6]
    }

    /// Counts the spare leaves that this lane has taken, to go round its window of them.
    pub fn turn(self) -> &'a AtomicU32 {
        &self.0[7]
    }

    /// The spare cell at which this lane's last search ended.
    pub fn cursor(self) -> &'a AtomicU32 {
        &self.0[8]
    }

    /// Counts the shapes that took another's seat: low half, then high half.
    pub fn replacements(self) -> [&'a AtomicU32; 2] {
        [&self.0[9], &self.0[10]]
    }
}

/// A slot for one shape.
#[derive(Clone, Copy, Debug)]
pub struct Leaf<'a> {
    pub id: u32,
    block: Block<'a>,
}

impl<'a> Leaf<'a> {
    fn cell<const INDEX: usize>(self) -> &'a AtomicU32 {
        // SAFETY: only `leaf_at` makes a leaf, whose block starts with its cells.
        unsafe { &self.block.cells(0, LEAF_CELLS)[INDEX] }
    }

    /// The low 32 bits of the generation. Changes before anything else when the slot is reused.
    pub fn version(self) -> &'a AtomicU32 {
        self.cell::<4>()
    }

    /// The leaf's seat and whether its shape is dense, under the high 8 bits of the generation.
    pub fn place(self) -> &'a AtomicU32 {
        self.cell::<5>()
    }

    /// The occupant that the leaf proposes to replace.
    pub fn proposal(self) -> &'a AtomicU32 {
        self.cell::<0>()
    }

    /// The phases and the holds that keep the shape resident.
    pub fn claims(self) -> &'a AtomicU32 {
        self.cell::<1>()
    }

    pub fn hash(self) -> &'a AtomicU32 {
        self.cell::<2>()
    }

    /// Whether the leaf is in use, or else when it was retired.
    pub fn stamp(self) -> &'a AtomicU32 {
        self.cell::<3>()
    }
}

impl<'a> Arena<'a> {
    /// # Safety
    /// For `'a`, `block` is aligned to 8 and holds `layout.used_bytes()` bytes that started as
    /// zeros and are changed only through arenas with this layout.
    #[inline]
    pub unsafe fn new(block: Block<'a>, layout: &'a Layout) -> Self {
        Self { block, layout }
    }

    pub fn config(self) -> Config {
        self.layout.config
    }

    pub fn bytes(self) -> usize {
        self.layout.bytes()
    }

    pub fn capacity(self) -> u32 {
        self.layout.config.capacity() as u32
    }

    /// The number of leaves, which is also the number of branches.
    pub fn slots(self) -> u32 {
        self.layout.slots
    }

    /// The number of the shared lane, which follows those of the participant table.
    pub fn shared_lane(self) -> u32 {
        self.layout.config.participants() as u32
    }

    /// One less than the number of spare cells, a power of two, that the lanes' windows cover.
    pub fn ring_mask(self) -> u32 {
        self.layout.ring_mask
    }

    /// One less than the number of spare cells, a power of two, in each lane's window.
    pub fn window_mask(self) -> u32 {
        self.layout.window_mask
    }

    /// The number of the group that holds seat 0. Group `n` is made of those after `GROUP * n`.
    pub fn first_group(self) -> u32 {
        self.layout.first_group
    }

    /// The first `N` cells of record `index`, clamped, in a table of `count` records.
    ///
    /// # Safety
    /// The table is one that the layout lists, and its records start with `N` cells.
    #[inline]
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

    #[inline]
    pub fn header(self, cell: Header) -> &'a AtomicU32 {
        // SAFETY: the header is a table of cells at offset 0.
        unsafe { &self.record::<1>(0, 4, HEADER_BYTES as u32 / 4, cell as u32)[0] }
    }

    #[inline]
    pub fn secrets(self) -> &'a [AtomicU32; SECRET_CELLS] {
        // SAFETY: the secrets are one record, which follows the header.
        unsafe { self.record(HEADER_BYTES, 0, 1, 0) }
    }

    /// A phase's state, generation and name.
    pub fn phase(self, index: u32) -> &'a [AtomicU32; PHASE_CELLS] {
        // SAFETY: the phase table follows the secrets.
        unsafe { self.record(PHASES_AT, 4 * PHASE_CELLS, layout::PHASES as u32, index) }
    }

    #[inline]
    pub fn lane(self, index: u32) -> Lane<'a> {
        // SAFETY: there is a line for each participant and one more.
        Lane(unsafe {
            self.record(self.layout.lanes_at, LANE_BYTES, self.shared_lane() + 1, index)
        })
    }

    /// The lanes of the participant table.
    pub fn lanes(self) -> impl Iterator<Item = Lane<'a>> {
        const LINE_CELLS: usize = LANE_BYTES / 4;
        let len = self.shared_lane() as usize * LINE_CELLS;
        // SAFETY: the shared lane follows these lines, so they lie whole in the arena.
        let cells = unsafe { self.block.cells(self.layout.lanes_at, len) };
        cells.as_chunks::<LINE_CELLS>().0.iter().filter_map(|line| line.first_chunk().map(Lane))
    }

    /// Every leaf, in use or not.
    pub fn leaves(self) -> impl Iterator<Item = Leaf<'a>> {
        (0..self.slots()).map(move |index| self.leaf(index + 1))
    }

    pub fn leaf(self, id: u32) -> Leaf<'a> {
        // SAFETY: clamped.
        unsafe { self.leaf_at(id, id.wrapping_sub(1).min(self.layout.slots - 1)) }
    }

    /// `None` for 0, and for an id that no leaf has.
    pub fn leaf_in_range(self, id: u32) -> Option<Leaf<'a>> {
        let index = id.wrapping_sub(1);
        // SAFETY: checked.
        (index < self.layout.slots).then(|| unsafe { self.leaf_at(id, index) })
    }

    /// # Safety
    /// `index` is below the number of slots.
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
    pub fn words(self, leaf: Leaf<'a>) -> &'a [Word] {
        // SAFETY: they follow its cells. No call in this crate has two arenas to mix up.
        unsafe { leaf.block.words(4 * LEAF_CELLS, self.layout.leaf_words) }
    }

    /// The first `len` [`words`](Self::words), as plain numbers.
    ///
    /// # Safety
    /// The leaf is not reused while the result is in use.
    #[inline]
    pub unsafe fn lend(self, leaf: Leaf<'a>, len: usize) -> &'a [i64] {
        // SAFETY: in bounds as above, and only reuse writes a leaf's words.
        unsafe { leaf.block.lend(4 * LEAF_CELLS, len.min(self.layout.leaf_words)) }
    }

    /// A branch's two links.
    #[inline]
    pub fn branch(self, id: u32) -> &'a [AtomicU32; 2] {
        // SAFETY: a table of two cells for each slot.
        unsafe { self.record(self.layout.branches_at, 8, self.layout.slots, id.wrapping_sub(1)) }
    }

    /// Counts those who rely on this leaf, and on this branch, and have no lane to say so in.
    pub fn users(self, id: u32) -> &'a AtomicU32 {
        let (at, slots) = (self.layout.users_at, self.layout.slots);
        // SAFETY: a table of one cell for each slot.
        unsafe { &self.record::<1>(at, 4, slots, id.wrapping_sub(1))[0] }
    }

    /// The leaves that belong to no seat.
    pub fn spares(self) -> &'a [AtomicU32] {
        // SAFETY: a table of one cell for each unit of reserve.
        unsafe { self.block.cells(self.layout.spares_at, self.config().reserve()) }
    }

    /// How many seats of a group are occupied, and how many hold residents.
    pub fn tallies(self, group: u32) -> &'a [AtomicU32; 2] {
        // SAFETY: a table of two cells for each group.
        unsafe { self.record(self.layout.tallies_at, 8, self.layout.groups, group) }
    }

    /// The [`tallies`](Self::tallies) of this group and of all later ones.
    pub fn tallies_from(self, group: u32) -> &'a [[AtomicU32; 2]] {
        // SAFETY: as in `tallies`.
        let cells = unsafe { self.block.cells(self.layout.tallies_at, 2 * self.groups() as usize) };
        cells.as_chunks().0.get(group as usize..).unwrap_or_default()
    }

    /// The number of groups, of all sizes.
    pub fn groups(self) -> u32 {
        self.layout.groups
    }

    pub fn seats(self) -> &'a [AtomicU32] {
        // SAFETY: a table of one cell for each unit of capacity.
        unsafe { self.block.cells(self.layout.seats_at, self.capacity() as usize) }
    }

    #[inline]
    pub fn seat(self, index: u32) -> &'a AtomicU32 {
        // SAFETY: as in `seats`.
        unsafe { &self.record::<1>(self.layout.seats_at, 4, self.capacity(), index)[0] }
    }

    pub fn roots(self) -> &'a [AtomicU32] {
        // SAFETY: a table of `roots` cells.
        unsafe { self.block.cells(ROOTS_AT, self.layout.roots as usize) }
    }

    /// The root link that the top bits of `hash` choose.
    pub fn root(self, hash: u32) -> &'a AtomicU32 {
        let index = (u64::from(hash) * u64::from(self.layout.roots)) >> 32;
        // SAFETY: `hash` is below 2^32, so `index` is below `roots`.
        unsafe { &self.block.cells(ROOTS_AT + 4 * index as usize, 1)[0] }
    }
}
