//! The product in plain loops. It reads both operands where they are and needs no scratch.

use alloc::vec::Vec;

use super::{
    Finish, Operand, Shared,
    walk::{Pair, Walk, advance},
};
use crate::{array::Window, ops::math::Number};

/// How many columns are summed at once, so that each element of a row is loaded once for them all.
const COLUMNS: usize = 4;

/// Sums are taken in blocks of so many terms, so that their error does not grow with the depth.
const BLOCK: usize = 512;

#[derive(Debug)]
pub(super) struct Portable {
    /// The batch axes, and within them the rows.
    rows: Walk,
    depth: Walk,
    columns: Walk,
}

/// The strides of a right operand's batch axes, once they are stretched to the result's.
pub(super) fn batch_strides(right: &Window, shared: Shared) -> Vec<i64> {
    let axes = right.layout().axes().take(shared.batch);
    axes.map(|(dim, stride)| if dim == 1 { 0 } else { stride }).collect()
}

impl Portable {
    pub fn new(left: &Window, right: &Window, shared: Shared) -> Self {
        let (rows, depth) = left.dims().split_at(left.rank() - shared.depth);
        let (row_strides, left_depth) = left.strides().split_at(rows.len());
        let [_, right_depth, column_strides] = shared.of_right(right.strides());
        Self {
            rows: Walk::new(rows, [row_strides, &batch_strides(right, shared)]),
            depth: Walk::new(depth, [left_depth, right_depth]),
            columns: Walk::new(shared.of_right(right.dims())[2], [&[], column_strides]),
        }
    }

    pub fn run<T: Number>(
        &self,
        operands: [Operand<'_, T>; 2],
        out: &mut [T],
        end: &Finish<'_, T>,
    ) {
        let [left, right] = operands;
        for (index, row) in out.chunks_exact_mut(self.columns.len()).enumerate() {
            let from = self.rows.at([left.start, right.start], index);
            for (group, sums) in row.chunks_mut(COLUMNS).enumerate() {
                // A short group repeats a column that exists.
                let mut columns = [0; COLUMNS];
                self.columns.list([0; 2], 1, group * COLUMNS, &mut columns[..sums.len()]);
                let all = self.sums([left.memory, right.memory], from, columns);
                sums.iter_mut().zip(all).for_each(|(sum, value)| *sum = value);
            }
            end.apply(row);
        }
    }

    /// Not inlined, so that it has the registers to itself.
    #[inline(never)]
    fn sums<T: Number>(
        &self,
        [left, right]: [&[T]; 2],
        from: Pair,
        [p, q, r, s]: [usize; COLUMNS],
    ) -> [T; COLUMNS] {
        let Walk { inner, middle, planes, .. } = self.depth;
        let [mut a, mut b, mut c, mut d] = [T::ZERO; COLUMNS];
        let (mut totals, mut room) = ([T::ZERO; COLUMNS], BLOCK);
        for plane in 0..planes {
            let from = self.depth.plane(from, plane);
            for line in 0..middle.len {
                // Spelled out, as a build for size would call iterators and closures, and keep the
                // sums in memory.
                let [mut left_at, mut right_at] = advance(from, middle.steps, line);
                let mut turns = inner.len;
                while turns != 0 {
                    let mut block = turns.min(room);
                    (turns, room) = (turns - block, room - block);
                    while block != 0 {
                        let factor = left[left_at];
                        a = a.plus(factor.times(right[right_at.wrapping_add(p)]));
                        b = b.plus(factor.times(right[right_at.wrapping_add(q)]));
                        c = c.plus(factor.times(right[right_at.wrapping_add(r)]));
                        d = d.plus(factor.times(right[right_at.wrapping_add(s)]));
                        left_at = left_at.wrapping_add(inner.steps[0]);
                        right_at = right_at.wrapping_add(inner.steps[1]);
                        block -= 1;
                    }
                    if room == 0 {
                        (a, b) = (a.carry_into(&mut totals[0]), b.carry_into(&mut totals[1]));
                        (c, d) = (c.carry_into(&mut totals[2]), d.carry_into(&mut totals[3]));
                        room = BLOCK;
                    }
                }
            }
        }
        [totals[0].plus(a), totals[1].plus(b), totals[2].plus(c), totals[3].plus(d)]
    }
}
