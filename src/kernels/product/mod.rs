//! The portable product. It reads both operands where they are and needs no scratch.

#[cfg(all(target_os = "none", target_arch = "arm", target_abi = "eabihf"))]
mod vfp;

use core::ops::Range;

use super::{
    Number,
    runs::{copy, divide, part, part_mut, rows_mut},
    walk::{Level, Pair, Walk, advance},
};
use crate::DType;

/// Sums are taken over pieces of about this many terms, which keeps the rounding error of long ones
/// small.
const PIECE: usize = 512;

/// The rows and the columns whose sums are kept in registers together.
pub(crate) const TILE: usize = 4;

/// The columns of a tile that takes what is left over.
const NARROW: usize = 2;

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

/// A piece of the depth: lines of terms, and where the first term is in each operand. On the left
/// that counts from the start of a row.
#[derive(Clone, Copy)]
struct Block {
    at: Pair,
    terms: Level,
    lines: Level,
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

    /// Writes the sums of each row, `out_step` elements after those of the row before. They start
    /// from the bias, which has an element for each column or is empty.
    pub fn multiply<T: Number>(
        &self,
        factors: [Factor<'_, T>; 2],
        bias: &[T],
        (out, out_step): (&mut [T], usize),
    ) {
        let [left, right] = factors;
        let memory = [left.memory, right.memory];
        let (rows, columns) = (self.rows.len(), self.columns.len());
        let has_runs = const { gains_from_tiles::<T>() }
            && self.columns.is_straight()
            && self.columns.inner.steps[1] == 1
            && (self.depth.inner.steps[0] == 1 || self.depth.inner.len == 1);
        let mut out_at = 0;
        for matrix in 0..self.batch.len() {
            let from = self.batch.at([left.start, right.start], matrix);
            let mut row = 0;
            while row < rows {
                let out = out.get_mut(out_at..).unwrap_or_default();
                let done = if has_runs && columns >= NARROW && rows - row >= TILE {
                    let strip = self.strip::<T, TILE>(memory, from, row);
                    // One narrow tile is quicker than a square one, but two are not.
                    let narrow = if columns < TILE {
                        columns
                    } else if (1..=NARROW).contains(&(columns % TILE)) {
                        columns % TILE
                    } else {
                        0
                    };
                    self.by_tiles::<T, TILE, TILE>(
                        &strip,
                        bias,
                        0..columns - narrow,
                        (out, out_step),
                    );
                    self.by_tiles::<T, TILE, NARROW>(
                        &strip,
                        bias,
                        columns - narrow..columns,
                        (out, out_step),
                    );
                    TILE
                } else if has_runs && columns >= WIDE {
                    let strip = self.strip::<T, 1>(memory, from, row);
                    self.by_tiles::<T, 1, WIDE>(&strip, bias, 0..columns, (out, out_step));
                    1
                } else {
                    let from = self.rows.at(from, row);
                    for (column, sum) in part_mut(out, 0, columns).iter_mut().enumerate() {
                        let start = bias.get(column).copied().unwrap_or(T::ZERO);
                        *sum = start.plus(self.one_sum(memory, self.columns.at(from, column)));
                    }
                    1
                };
                (row, out_at) = (row + done, out_at + done * out_step);
            }
        }
    }

    /// The whole first plane of the depth, for `R` rows from `first` on.
    #[inline(never)]
    fn strip<'a, T: Number, const R: usize>(
        &self,
        memory: [&'a [T]; 2],
        from: Pair,
        first: usize,
    ) -> Strip<'a, T, R> {
        let mut starts = [0; R];
        for (row, start) in starts.iter_mut().enumerate() {
            *start = self.rows.at(from, first + row)[0];
        }
        let block = Block { at: [0, from[1]], terms: self.depth.inner, lines: self.depth.middle };
        Strip::new(memory, starts, block, self.columns.inner.len)
    }

    /// Writes some columns of a strip. Where they are not whole tiles, the last tile starts early.
    #[inline(never)]
    fn by_tiles<T: Number, const R: usize, const C: usize>(
        &self,
        strip: &Strip<'_, T, R>,
        bias: &[T],
        mut columns: Range<usize>,
        (out, out_step): (&mut [T], usize),
    ) {
        let is_short = self.depth.planes == 1 && self.depth.len() <= PIECE;
        let zeros = [T::ZERO; C];
        while columns.start < columns.end {
            let column = columns.start.min(columns.end - C);
            let start = bias.get(column..).and_then(<[T]>::first_chunk).unwrap_or(&zeros);
            let out = (out.get_mut(column..).unwrap_or_default(), out_step);
            match is_short {
                true => strip.accumulate(core::array::from_ref(start), column, out),
                false => self.in_pieces(strip, start, column, out),
            }
            columns.start += C;
        }
    }

    /// Takes a long depth in pieces, and carries the sums of each into a total.
    #[inline(never)]
    fn in_pieces<T: Number, const R: usize, const C: usize>(
        &self,
        strip: &Strip<'_, T, R>,
        start: &[T; C],
        column: usize,
        out: (&mut [T], usize),
    ) {
        let Walk { inner, middle, planes, .. } = self.depth;
        let (most_lines, mut sums) = (divide(PIECE, inner.len).0.max(1), [[T::ZERO; C]; R]);
        let (mut totals, mut lost) = ([*start; R], sums);
        for plane in 0..planes {
            let (from, mut line, mut term) = (self.depth.plane(strip.block.at, plane), 0, 0);
            while line < middle.len {
                let block = Block {
                    at: advance(advance(from, middle.steps, line), inner.steps, term),
                    terms: Level { len: (inner.len - term).min(PIECE), ..inner },
                    lines: Level { len: (middle.len - line).min(most_lines), ..middle },
                };
                Strip::new(strip.memory, strip.starts, block, column + C).accumulate(
                    &lost,
                    column,
                    (sums.as_flattened_mut(), C),
                );
                let carries = lost.as_flattened_mut().iter_mut().zip(totals.as_flattened_mut());
                for ((lost, total), sum) in carries.zip(sums.as_flattened()) {
                    *lost = sum.carry_into(total);
                }
                term += block.terms.len;
                if term == inner.len {
                    (line, term) = (line + block.lines.len, 0);
                }
            }
        }
        store(&totals, out);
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

/// Whether tiles are worth their code. A board has too few registers for any but `f32`. Since they
/// round differently, `f64` goes without them everywhere.
const fn gains_from_tiles<T: Number>() -> bool {
    match T::DTYPE {
        DType::F32 => true,
        DType::F64 => false,
        _ => cfg!(not(target_os = "none")),
    }
}

/// Writes the rows of a tile, `step` elements apart.
#[inline(always)]
fn store<T: Copy, const C: usize>(tile: &[[T; C]], (out, step): (&mut [T], usize)) {
    for (row, sums) in tile.iter().enumerate() {
        if let Some(to) = out.get_mut(row * step..).and_then(<[T]>::first_chunk_mut) {
            *to = *sums;
        }
    }
}

/// A block for `R` rows. A row's factors are side by side, and so are the weights of a term.
struct Strip<'a, T, const R: usize> {
    memory: [&'a [T]; 2],
    starts: [usize; R],
    block: Block,
    #[cfg(all(target_os = "none", target_arch = "arm", target_abi = "eabihf"))]
    checked: Option<vfp::Checked<'a, R>>,
}

impl<'a, T: Number, const R: usize> Strip<'a, T, R> {
    #[inline(never)]
    fn new(memory: [&'a [T]; 2], starts: [usize; R], block: Block, _columns: usize) -> Self {
        Self {
            #[cfg(all(target_os = "none", target_arch = "arm", target_abi = "eabihf"))]
            checked: match (
                bytemuck::try_cast_slice(memory[0]),
                bytemuck::try_cast_slice(memory[1]),
            ) {
                (Ok(left), Ok(right)) if const { matches!(T::DTYPE, DType::F32) } => {
                    vfp::Checked::new([left, right], &starts, &block, _columns)
                }
                _ => None,
            },
            memory,
            starts,
            block,
        }
    }

    /// Adds its terms to `firsts`, which has a row for each of its own or one for them all, and writes
    /// the sums of `C` columns from `column` on.
    #[inline(never)]
    fn accumulate<const C: usize>(
        &self,
        firsts: &[[T; C]],
        column: usize,
        (out, out_step): (&mut [T], usize),
    ) {
        #[cfg(all(target_os = "none", target_arch = "arm", target_abi = "eabihf"))]
        if const { matches!(T::DTYPE, DType::F32) }
            && let Some(checked) = &self.checked
            && let Ok(firsts) = bytemuck::try_cast_slice(firsts)
            && let Ok(out) = bytemuck::try_cast_slice_mut(out)
            && vfp::accumulate::<R, C>(checked, firsts, column, (out, out_step))
        {
            return;
        }
        let mut own = [[T::ZERO; C]; R];
        own.iter_mut().zip(firsts.iter().cycle()).for_each(|(own, first)| *own = *first);
        let Self { memory: [left, right], starts, block, .. } = self;
        let Block { terms, lines, .. } = block;
        for line in 0..lines.len {
            let [left_at, mut right_at] =
                advance([block.at[0], block.at[1].wrapping_add(column)], lines.steps, line);
            let mut runs: [&[T]; R] = [&[]; R];
            for (run, start) in runs.iter_mut().zip(starts) {
                *run = part(left, start.wrapping_add(left_at), terms.len);
            }
            for term in 0..terms.len {
                let Some(weights) = right.get(right_at..).and_then(<[T]>::first_chunk::<C>) else {
                    return;
                };
                for (sums, run) in own.iter_mut().zip(&runs) {
                    let Some(&x) = run.get(term) else { return };
                    for (sum, &weight) in sums.iter_mut().zip(weights) {
                        *sum = sum.plus(x.times(weight));
                    }
                }
                right_at = right_at.wrapping_add(terms.steps[1]);
            }
        }
        store(&own, (out, out_step));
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

/// Keeps each element between the bounds, if there are any. NaN stays NaN.
#[inline(never)]
pub(crate) fn confine<T: Number>(run: &mut [T], bounds: Option<[T; 2]>) {
    match bounds {
        Some([low, high]) if high == T::HIGHEST => {
            run.iter_mut().filter(|x| **x < low).for_each(|x| *x = low)
        }
        Some([low, high]) => run.iter_mut().for_each(|x| *x = x.clamped(low, high)),
        None => {}
    }
}

/// The product of two row-major matrices, one sum at a time. It has next to no set-up, and takes
/// a twentieth of the flash of [`Loops::multiply`].
pub(crate) fn multiply_plainly(
    [left, right]: [&[f32]; 2],
    [depth, columns]: [usize; 2],
    (bias, [low, high]): (&[f32], [f32; 2]),
    out: &mut [f32],
) {
    for (row, sums) in rows_mut(out, columns).enumerate() {
        let factors = part(left, row.wrapping_mul(depth), depth);
        for (column, out) in sums.iter_mut().enumerate() {
            let (mut sum, mut at) = (bias.get(column).copied().unwrap_or(0.0), column);
            for &factor in factors {
                let Some(&weight) = right.get(at) else { break };
                (sum, at) = (sum + factor * weight, at.wrapping_add(columns));
            }
            *out = sum.clamped(low, high);
        }
    }
}
