//! The portable product. It reads both operands where they are and needs no scratch.

use super::{
    Number,
    runs::{copy, part, part_mut, rows_mut},
    walk::{Pair, Walk, advance},
};

/// Sums are taken over pieces of about this many terms, which keeps the rounding error of long ones
/// small.
const PIECE: usize = 512;

/// The rows and the columns whose sums are kept in registers together.
pub(crate) const TILE: usize = 4;

/// The columns that a lone row takes together.
const WIDE: usize = 8;

/// The memory that a strided operand is in, and where its first element is.
#[derive(Clone, Copy)]
pub(crate) struct Factor<'a, T> {
    pub memory: &'a [T],
    pub start: usize,
}

impl<'a, T> Factor<'a, T> {
    pub fn dense(memory: &'a [T]) -> Self {
        Self { memory, start: 0 }
    }
}

/// The loops of a product. Each steps through the left operand and the right one.
#[derive(Debug)]
pub(crate) struct Loops {
    pub batch: Walk,
    /// These leave the right operand where it is.
    pub rows: Walk,
    pub depth: Walk,
    /// These leave the left operand where it is.
    pub columns: Walk,
}

impl Loops {
    /// For two row-major matrices.
    pub fn dense([height, shared, width]: [usize; 3]) -> Self {
        let [batch, mut rows, mut depth, mut columns] = [const { Walk::new() }; 4];
        rows.nest(height, [shared, 0]);
        depth.nest(shared, [1, width]);
        columns.nest(width, [0, 1]);
        Self { batch, rows, depth, columns }
    }

    /// Writes the sums of each row, `out_step` elements after those of the row before.
    pub fn multiply<T: Number>(&self, factors: [Factor<'_, T>; 2], out: &mut [T], out_step: usize) {
        let [left, right] = factors;
        let memory = [left.memory, right.memory];
        let (rows, columns) = (self.rows.len(), self.columns.len());
        let has_runs = self.columns.is_straight()
            && self.columns.inner.steps[1] == 1
            && self.depth.inner.steps[0] == 1;
        let mut out_at = 0;
        for matrix in 0..self.batch.len() {
            let from = self.batch.at([left.start, right.start], matrix);
            let mut row = 0;
            while row < rows {
                let out = out.get_mut(out_at..).unwrap_or_default();
                let done = if has_runs && columns >= TILE && rows - row >= TILE {
                    self.by_tiles::<T, TILE, TILE>(memory, from, row, (out, out_step))
                } else if has_runs && columns >= WIDE {
                    self.by_tiles::<T, 1, WIDE>(memory, from, row, (out, out_step))
                } else {
                    let from = self.rows.at(from, row);
                    for (column, sum) in part_mut(out, 0, columns).iter_mut().enumerate() {
                        *sum = self.one_sum(memory, self.columns.at(from, column));
                    }
                    1
                };
                (row, out_at) = (row + done, out_at + done * out_step);
            }
        }
    }

    /// Writes `R` rows from `first` on, and gives that number.
    #[inline(never)]
    fn by_tiles<T: Number, const R: usize, const C: usize>(
        &self,
        memory: [&[T]; 2],
        from: Pair,
        first: usize,
        (out, out_step): (&mut [T], usize),
    ) -> usize {
        let mut starts = [0; R];
        for (row, start) in starts.iter_mut().enumerate() {
            *start = self.rows.at(from, first + row)[0];
        }
        let (columns, mut passed) = (self.columns.inner.len, 0);
        while passed < columns {
            // The last tile overlaps the one before it.
            let column = passed.min(columns - C);
            let sums = self.tile::<T, R, C>(memory, &starts, from[1].wrapping_add(column));
            for (row, sums) in sums.iter().enumerate() {
                let to = out.get_mut(row * out_step + column..).and_then(<[T]>::first_chunk_mut);
                if let Some(to) = to {
                    *to = *sums;
                }
            }
            passed += C;
        }
        R
    }

    #[inline(always)]
    fn tile<T: Number, const R: usize, const C: usize>(
        &self,
        memory: [&[T]; 2],
        starts: &[usize; R],
        right_start: usize,
    ) -> [[T; C]; R] {
        let Walk { inner, middle, planes, .. } = self.depth;
        let (mut sums, mut earlier, mut terms) = ([[T::ZERO; C]; R], None::<[[T; C]; R]>, 0);
        for plane in 0..planes {
            let mut line = self.depth.plane([0, right_start], plane);
            for _ in 0..middle.len {
                let (mut at, mut remaining) = (line, inner.len);
                while remaining != 0 {
                    if terms >= PIECE {
                        carry_tile(&mut sums, earlier.get_or_insert([[T::ZERO; C]; R]));
                        terms = 0;
                    }
                    let len = remaining.min(PIECE);
                    accumulate(&mut sums, memory, (starts, at), (len, inner.steps[1]));
                    (at, remaining) = (advance(at, inner.steps, len), remaining - len);
                    terms += len;
                }
                line = advance(line, middle.steps, 1);
            }
        }
        if let Some(earlier) = &earlier {
            add_to(sums.as_flattened_mut(), earlier.as_flattened());
        }
        sums
    }

    /// Takes any strides.
    #[inline(never)]
    fn one_sum<T: Number>(&self, [left, right]: [&[T]; 2], from: Pair) -> T {
        let inner = self.depth.inner;
        let (mut sum, mut earlier, mut terms) = (T::ZERO, T::ZERO, 0);
        for line in 0..self.depth.lines() {
            let ([mut left_at, mut right_at], mut remaining) =
                (self.depth.line(from, line), inner.len);
            while remaining != 0 {
                if terms >= PIECE {
                    (sum, terms) = (sum.carry_into(&mut earlier), 0);
                }
                let len = remaining.min(PIECE);
                for _ in 0..len {
                    if let (Some(&x), Some(&weight)) = (left.get(left_at), right.get(right_at)) {
                        sum = sum.plus(x.times(weight));
                    }
                    left_at = left_at.wrapping_add(inner.steps[0]);
                    right_at = right_at.wrapping_add(inner.steps[1]);
                }
                (remaining, terms) = (remaining - len, terms + len);
            }
        }
        earlier.plus(sum)
    }
}

#[inline(never)]
fn carry_tile<T: Number, const R: usize, const C: usize>(
    sums: &mut [[T; C]; R],
    totals: &mut [[T; C]; R],
) {
    for (sum, total) in sums.as_flattened_mut().iter_mut().zip(totals.as_flattened_mut()) {
        *sum = sum.carry_into(total);
    }
}

/// Adds `len` terms to each sum. A row's factors are a run from its start plus `at[0]`, and the
/// weights are rows of `C`, `step` apart from `at[1]` on.
#[inline(always)]
fn accumulate<T: Number, const R: usize, const C: usize>(
    sums: &mut [[T; C]; R],
    [left, right]: [&[T]; 2],
    (starts, at): (&[usize; R], Pair),
    (len, step): (usize, usize),
) {
    let mut runs: [&[T]; R] = [&[]; R];
    for (run, start) in runs.iter_mut().zip(starts) {
        *run = part(left, start.wrapping_add(at[0]), len);
    }
    let mut right_at = at[1];
    for turn in 0..len {
        let Some(weights) = right.get(right_at..).and_then(<[T]>::first_chunk::<C>) else { return };
        for (sums, run) in sums.iter_mut().zip(&runs) {
            let Some(&x) = run.get(turn) else { return };
            for (sum, &weight) in sums.iter_mut().zip(weights) {
                *sum = sum.plus(x.times(weight));
            }
        }
        right_at = right_at.wrapping_add(step);
    }
}

/// Adds `terms` to `sums`, as far as both go.
#[inline(always)]
pub(crate) fn add_to<T: Number>(sums: &mut [T], terms: &[T]) {
    for (sum, &term) in sums.iter_mut().zip(terms) {
        *sum = sum.plus(term);
    }
}

/// Fills `sums` with copies of the bias, or with zeros if that is empty.
pub(crate) fn start_from<T: Number>(bias: &[T], sums: &mut [T]) {
    match bias {
        [] => sums.fill(T::ZERO),
        _ => rows_mut(sums, bias.len()).for_each(|sums| copy(sums, bias)),
    }
}

/// Adds a bias, which may be empty, to each row of its length, and then applies any bounds.
#[inline(never)]
pub(crate) fn finish<T: Number>(sums: &mut [T], bias: &[T], bounds: Option<[T; 2]>) {
    rows_mut(sums, bias.len()).for_each(|row| add_to(row, bias));
    if let Some([low, high]) = bounds {
        sums.iter_mut().for_each(|sum| *sum = sum.clamped(low, high));
    }
}
