//! The micro-kernel: a few rows times one panel, summed in registers over the depth.
//!
//! Its loop is limited by how many instructions the processor can issue, and bounds checks were a
//! third of them. So a tile checks how far it will reach before it starts, and then reads unchecked.

#![expect(unsafe_code)]

use core::mem::MaybeUninit;

use pulp::Simd;

use super::lanes::{Lane, tile_vectors};
use crate::kernels::walk::Walk;

/// The rows of a full tile.
pub(super) const TILE_ROWS: usize = 6;

/// The width of a tile of one row. It spans several panels, to have enough sums and loads in flight.
pub(super) const ROW_VECTORS: usize = 8;

/// The greatest depth of `f32` that is summed in one go, which can lose 2 parts in 100,000.
const SHORT_DEPTH: usize = 1024;

/// A greater depth is summed in blocks of so many terms, so that the error does not grow with it.
const BLOCK: usize = 512;

/// The way along a row of the left operand.
#[derive(Debug)]
pub(super) struct Depth {
    walk: Walk,
    /// Above every position of the walk.
    reach: usize,
}

impl Depth {
    /// # Panics
    /// If the walk is empty or goes backwards.
    pub fn new(walk: Walk) -> Self {
        Self { reach: walk.left_reach().expect("a depth that goes forwards"), walk }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.walk.len()
    }
}

/// Neighbouring columns of the right operand, and all else that their tiles share.
#[derive(Clone, Copy)]
pub(super) struct Panel<'a, T> {
    pub left: &'a [T],
    pub depth: &'a Depth,
    /// From the panel's first element on, in rows of whole vectors that are `right_step` apart.
    pub right: &'a [T],
    pub right_step: usize,
    /// The distance to the next panel.
    pub panel_step: usize,
    /// The panel that comes next, to be fetched meanwhile, or else none of the right operand.
    pub ahead: &'a [T],
    /// At most a panel's, or else [`ROW_VECTORS`] for a single row.
    pub vectors: usize,
    /// From the panel's first column on.
    pub biases: [Option<&'a [T]>; 2],
    pub after: After<T>,
    pub out_step: usize,
}

/// What is done to sums in their registers, after the biases.
#[derive(Clone, Copy)]
pub(super) enum After<T> {
    Nothing,
    Clamp([T; 2]),
    Scale(T),
}

/// Fetches memory into the second-level cache, a little with each term of the sums. Weights that do
/// not fit the caches then arrive while the panel before them is being multiplied.
#[derive(Clone, Copy)]
struct Fetch {
    at: *const i8,
    step: usize,
}

impl Fetch {
    /// The bytes in a line of the cache.
    const LINE: usize = 64;

    /// How many lines it asks for with each term. Narrower vectors leave fewer loads to spare.
    const fn lines<S: Simd>() -> usize {
        if size_of::<S::f32s>() >= Self::LINE { 2 } else { 1 }
    }

    #[inline(always)]
    fn spread<S: Simd, T>(memory: &[T], terms: usize) -> Self {
        let step = size_of_val(memory)
            .checked_div(terms * Self::lines::<S>())
            .unwrap_or(0)
            .min(Self::LINE);
        Self { at: memory.as_ptr().cast(), step }
    }

    #[inline(always)]
    fn advance<S: Simd>(&mut self) {
        for _ in 0..Self::lines::<S>() {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: every x86-64 has the instruction, which is a hint and faults at no address.
            unsafe {
                core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T1 }>(self.at);
            }
            self.at = self.at.wrapping_add(self.step);
        }
    }
}

type Sums<S, T, const ROWS: usize, const VECTORS: usize> =
    [[<T as Lane>::Vector<S>; VECTORS]; ROWS];

impl<T: Lane> Panel<'_, T> {
    /// Multiplies the rows that begin at `starts`. `out` begins at the first one's first sum.
    ///
    /// Sums are stored as whole vectors wherever `out` has room, so a panel that ends inside a
    /// vector spills into the first columns of later rows.
    #[inline(always)]
    pub fn multiply<S: Simd>(&self, simd: S, starts: &[usize], out: &mut [T]) {
        match self.vectors {
            1 => self.with_width::<S, 1>(simd, starts, out),
            3 if const { tile_vectors::<S>() >= 3 } => self.with_width::<S, 3>(simd, starts, out),
            4 if const { tile_vectors::<S>() >= 4 } => self.with_width::<S, 4>(simd, starts, out),
            ROW_VECTORS => self.tiles::<S, 1, ROW_VECTORS>(
                simd,
                starts,
                out,
                &mut Fetch::spread::<S, T>(self.ahead, 0),
            ),
            _ => self.with_width::<S, 2>(simd, starts, out),
        }
    }

    #[inline(always)]
    fn with_width<S: Simd, const VECTORS: usize>(&self, simd: S, starts: &[usize], out: &mut [T]) {
        // A short tile takes the next height up, and computes a row twice.
        let short = Some(starts.len() % TILE_ROWS).filter(|&rows| rows <= 4).unwrap_or(0);
        let (full, rest) = starts.split_at(starts.len() - short);
        let fetch = &mut Fetch::spread::<S, T>(
            self.ahead,
            starts.len().div_ceil(TILE_ROWS) * self.depth.len(),
        );
        if !full.is_empty() {
            self.tiles::<S, TILE_ROWS, VECTORS>(simd, full, out, fetch);
        }
        let passed = full.len() * self.out_step;
        match short {
            0 => {}
            1 => self.tiles::<S, 1, VECTORS>(simd, rest, &mut out[passed..], fetch),
            2 => self.tiles::<S, 2, VECTORS>(simd, rest, &mut out[passed..], fetch),
            _ => self.tiles::<S, 4, VECTORS>(simd, rest, &mut out[passed..], fetch),
        }
    }

    #[inline(always)]
    fn tiles<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        starts: &[usize],
        out: &mut [T],
        fetch: &mut Fetch,
    ) {
        if const { size_of::<T>() == size_of::<f32>() } && self.depth.len() > SHORT_DEPTH {
            self.run_tiles::<S, ROWS, VECTORS, true>(simd, starts, out, fetch);
        } else {
            self.run_tiles::<S, ROWS, VECTORS, false>(simd, starts, out, fetch);
        }
    }

    /// A function of its own for each size, so that each has all the registers to itself.
    #[inline(never)]
    fn run_tiles<S: Simd, const ROWS: usize, const VECTORS: usize, const IN_BLOCKS: bool>(
        &self,
        simd: S,
        starts: &[usize],
        out: &mut [T],
        fetch: &mut Fetch,
    ) {
        let last_vector = self.place_of::<S>(VECTORS - 1);
        assert!(self.holds(last_vector, T::lanes::<S>()), "the panel leaves its memory");
        let last_start = self.left.len().checked_sub(self.depth.reach).expect("a whole row");
        let width = VECTORS * T::lanes::<S>();
        let tile_reach = self.out_step.saturating_mul(ROWS - 1).saturating_add(width);
        simd.vectorize(
            #[inline(always)]
            || {
                // A copy, which the compiler knows that no store changes.
                let (panel, mut own) = (*self, *fetch);
                let biases = panel.bias_vectors::<S, VECTORS>(simd);
                let mut spare = MaybeUninit::<Sums<S, T, ROWS, VECTORS>>::uninit();
                for (index, starts) in starts.chunks(ROWS).enumerate() {
                    let rows = panel.rows::<ROWS>(starts, last_start);
                    // SAFETY: the rows and the panel have just been checked.
                    let sums =
                        unsafe { panel.sums::<S, ROWS, VECTORS, IN_BLOCKS>(simd, rows, &mut own) };
                    let sums = panel.finished(simd, sums, &biases);

                    let out = &mut out[index * ROWS * panel.out_step..];
                    let fits = starts.len() == ROWS && tile_reach <= out.len();
                    let (to, step) = match fits {
                        true => (out.as_mut_ptr(), panel.out_step),
                        false => (spare.as_mut_ptr().cast(), width),
                    };
                    // SAFETY: `out` has just been found to have room, and `spare` is one tile.
                    unsafe { store::<S, T, ROWS, VECTORS>(sums, to, step) };
                    if !fits {
                        // SAFETY: every row of it has just been stored.
                        let tile = unsafe { spare.assume_init_ref() };
                        let sums = bytemuck::cast_slice(tile[..starts.len()].as_flattened());
                        copy_what_fits(sums, width, out, panel.out_step);
                    }
                }
                *fetch = own;
            },
        );
    }

    /// The rows at these starts, of which none may be after `last_start`. A short tile repeats one.
    #[inline(always)]
    fn rows<const ROWS: usize>(&self, starts: &[usize], last_start: usize) -> [*const T; ROWS] {
        let mut rows = [self.left.as_ptr(); ROWS];
        for (index, row) in rows.iter_mut().enumerate() {
            let start = *starts.get(index).unwrap_or(&starts[0]);
            assert!(start <= last_start, "a row leaves its memory");
            *row = row.wrapping_add(start);
        }
        rows
    }

    /// Where a vector of a tile's row is, from the first. Later vectors of a tile are further on.
    #[inline(always)]
    fn place_of<S: Simd>(&self, vector: usize) -> usize {
        let panel_step = self.panel_step.max(tile_vectors::<S>() * T::lanes::<S>());
        let panel = (vector / tile_vectors::<S>()).saturating_mul(panel_step);
        panel.saturating_add(vector % tile_vectors::<S>() * T::lanes::<S>())
    }

    /// Whether the right operand has `len` elements from this place in its last row on.
    #[inline]
    fn holds(&self, place: usize, len: usize) -> bool {
        let last_row = (self.depth.len() - 1).saturating_mul(self.right_step);
        last_row.saturating_add(place).saturating_add(len) <= self.right.len()
    }

    /// # Safety
    /// Each row must have the depth's reach, and the right operand must [hold](Self::holds) the
    /// last of `VECTORS`.
    #[inline(always)]
    unsafe fn sums<S: Simd, const ROWS: usize, const VECTORS: usize, const IN_BLOCKS: bool>(
        &self,
        simd: S,
        rows: [*const T; ROWS],
        fetch: &mut Fetch,
    ) -> Sums<S, T, ROWS, VECTORS> {
        let zero = T::splat(simd, T::ZERO);
        let Walk { inner, middle, planes, .. } = self.depth.walk;
        let (mut sums, mut right_row) = ([[zero; VECTORS]; ROWS], self.right.as_ptr());
        let (mut totals, mut room) = (sums, BLOCK);
        for plane in 0..planes {
            let mut line_at = if plane == 0 { 0 } else { self.depth.walk.plane([0; 2], plane)[0] };
            for _ in 0..middle.len {
                let (mut left_at, mut remaining) = (line_at, inner.len);
                loop {
                    let turns = if IN_BLOCKS { remaining.min(room) } else { remaining };
                    for _ in 0..turns {
                        let mut right = [zero; VECTORS];
                        for (vector, right) in right.iter_mut().enumerate() {
                            let place = self.place_of::<S>(vector);
                            // SAFETY: no row is after the last, nor any vector after the last.
                            *right = unsafe {
                                right_row.add(place).cast::<T::Vector<S>>().read_unaligned()
                            };
                        }
                        for (sums, row) in sums.iter_mut().zip(rows) {
                            // SAFETY: `left_at` is a position of the walk, and so below its reach.
                            let factor = T::splat(simd, unsafe { *row.add(left_at) });
                            for (sum, &right) in sums.iter_mut().zip(&right) {
                                *sum = T::multiply_add(simd, [factor, right, *sum]);
                            }
                        }
                        if const { VECTORS == tile_vectors::<S>() && ROWS > 1 } {
                            fetch.advance::<S>();
                        }
                        left_at = left_at.wrapping_add(inner.steps[0]);
                        right_row = right_row.wrapping_add(self.right_step);
                    }
                    if !IN_BLOCKS {
                        break;
                    }
                    (remaining, room) = (remaining - turns, room - turns);
                    if room == 0 {
                        (sums, room) = (carried::<S, T, ROWS, VECTORS>(sums, &mut totals), BLOCK);
                    }
                    if remaining == 0 {
                        break;
                    }
                }
                line_at = line_at.wrapping_add(middle.steps[0]);
            }
        }
        if IN_BLOCKS {
            carried::<S, T, ROWS, VECTORS>(sums, &mut totals);
            return totals;
        }
        sums
    }

    #[inline(always)]
    fn bias_vectors<S: Simd, const VECTORS: usize>(&self, simd: S) -> Sums<S, T, 2, VECTORS> {
        let mut all = [[T::splat(simd, T::ZERO); VECTORS]; 2];
        for (vectors, bias) in all.iter_mut().zip(self.biases) {
            let Some(bias) = bias else { continue };
            let (whole, last) = bias.split_at((VECTORS - 1) * T::lanes::<S>());
            bytemuck::cast_slice_mut(&mut vectors[..VECTORS - 1]).copy_from_slice(whole);
            vectors[VECTORS - 1] = T::load_some(simd, last);
        }
        all
    }

    #[inline(always)]
    fn finished<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        mut sums: Sums<S, T, ROWS, VECTORS>,
        biases: &Sums<S, T, 2, VECTORS>,
    ) -> Sums<S, T, ROWS, VECTORS> {
        // Loops by index, as those are unrolled early enough for the sums to stay in registers.
        macro_rules! each {
            ($sum:ident, $vector:ident => $value:expr) => {
                for row in 0..ROWS {
                    for $vector in 0..VECTORS {
                        let $sum = sums[row][$vector];
                        sums[row][$vector] = $value;
                    }
                }
            };
        }
        if self.biases[0].is_some() {
            each!(sum, vector => T::sum(simd, [sum, biases[0][vector]]));
        }
        if self.biases[1].is_some() {
            each!(sum, vector => T::sum(simd, [sum, biases[1][vector]]));
        }
        match self.after {
            After::Nothing => {}
            After::Clamp([low, high]) => {
                let (low, high) = (T::splat(simd, low), T::splat(simd, high));
                each!(sum, vector => T::confine(simd, [sum, low, high]));
            }
            After::Scale(factor) => {
                each!(sum, vector => T::product(simd, [sum, T::splat(simd, factor)]));
            }
        }
        sums
    }
}

/// Adds a block's sums to the totals, and gives what rounding lost, for the next block to start from.
#[inline(always)]
fn carried<S: Simd, T: Lane, const ROWS: usize, const VECTORS: usize>(
    sums: Sums<S, T, ROWS, VECTORS>,
    totals: &mut Sums<S, T, ROWS, VECTORS>,
) -> Sums<S, T, ROWS, VECTORS> {
    // The copy may live in memory, while the sums themselves must stay in registers.
    let mut copy = core::hint::black_box(sums);
    let lanes: &mut [T] = bytemuck::cast_slice_mut(copy.as_flattened_mut());
    for (lane, total) in lanes.iter_mut().zip(bytemuck::cast_slice_mut(totals.as_flattened_mut())) {
        *lane = lane.carry_into(total);
    }
    copy
}

/// # Safety
/// From `to` on, there must be room for the rows at this distance.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "keeps the sums in registers")]
unsafe fn store<S: Simd, T: Lane, const ROWS: usize, const VECTORS: usize>(
    sums: Sums<S, T, ROWS, VECTORS>,
    to: *mut T,
    step: usize,
) {
    for row in 0..ROWS {
        for vector in 0..VECTORS {
            // SAFETY: the caller's promise; any bits are a valid float.
            unsafe {
                let to = to.add(row * step).cast::<T::Vector<S>>().add(vector);
                to.write_unaligned(sums[row][vector]);
            }
        }
    }
}

/// For the last tile of a block.
#[inline(never)]
fn copy_what_fits<T: Copy>(sums: &[T], width: usize, out: &mut [T], out_step: usize) {
    let mut at = 0;
    for sums in sums.chunks(width) {
        let len = width.min(out.len() - at);
        out[at..at + len].copy_from_slice(&sums[..len]);
        at += out_step;
    }
}
