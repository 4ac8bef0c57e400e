//! Nested loops over several operands at once.

use super::grid::Grid;
use crate::{array::layout::Layout, shape::MAX_RANK};

/// A leading operand, usually the target, and up to three more.
pub(super) const OPERANDS: usize = 4;

/// One loop: how often it turns, and how many elements each operand moves a turn.
#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub len: usize,
    pub steps: [isize; OPERANDS],
}

impl Loop {
    const UNIT: Self = Self { len: 1, steps: [0; OPERANDS] };
}

/// Loops that visit at least one element, from the leading operand's finest step to its coarsest.
#[derive(Clone)]
pub(super) struct LoopNest {
    pub axes: heapless::Vec<Loop, MAX_RANK>,
    pub starts: [usize; OPERANDS],
}

/// The two innermost loops, at one turn of all the others.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub rows: usize,
    pub columns: usize,
    pub grids: [Grid; OPERANDS],
}

impl Block {
    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, grids: self.grids.map(Grid::transposed) }
    }
}

impl LoopNest {
    pub fn new(starts: [usize; OPERANDS], axes: impl Iterator<Item = Loop>) -> Self {
        let mut nest = Self { axes: axes.filter(|axis| axis.len > 1).collect(), starts };
        let axes = &mut nest.axes[..];
        // An insertion sort: there are few axes, and `sort_unstable` costs kilobytes of flash.
        for sorted in 1..axes.len() {
            let coarseness = |axis: &Loop| axis.steps[0].unsigned_abs();
            let new = coarseness(&axes[sorted]);
            let coarser = axes[..sorted].iter().rev().take_while(|axis| coarseness(axis) > new);
            for place in (sorted - coarser.count()..sorted).rev() {
                axes.swap(place, place + 1);
            }
        }
        let mut last = 0;
        for next in 1..axes.len() {
            let (inner, outer) = (axes[last], axes[next]);
            if inner.steps.map(|step| step.wrapping_mul(inner.len as isize)) == outer.steps {
                axes[last].len *= outer.len;
            } else {
                last += 1;
                axes[last] = outer;
            }
        }
        nest.axes.truncate(last + 1);
        nest
    }

    /// Loops over the first operand, which has elements, with the others broadcast to it. Each
    /// is given as its offset and layout.
    pub fn broadcasting(operands: &[(usize, &Layout)]) -> Self {
        let mut starts = [0; OPERANDS];
        starts.iter_mut().zip(operands).for_each(|(start, operand)| *start = operand.0);
        let axes = operands[0].1.dims().iter().rev().enumerate().map(|(from_end, &dim)| {
            let mut steps = [0; OPERANDS];
            for (step, (_, layout)) in steps.iter_mut().zip(operands) {
                if let Some((2.., stride)) = layout.axes().nth_back(from_end) {
                    *step = stride as isize;
                }
            }
            Loop { len: dim as usize, steps }
        });
        Self::new(starts, axes)
    }

    pub fn innermost(&self) -> Loop {
        self.axes.first().copied().unwrap_or(Loop::UNIT)
    }

    /// Visits every element once, in blocks. Columns follow the leading operand's finest axis.
    /// Rows follow another operand's if that differs, so that both can be read along their grain.
    pub fn for_each_block(&self, visit: &mut dyn FnMut(&Block)) {
        let columns = self.innermost();
        let crosses = |axis: &Loop| {
            let mut steps = axis.steps.iter().zip(columns.steps);
            steps.any(|(&step, across)| step == 1 && across.unsigned_abs() > 1)
        };
        let row_axis = self.axes.iter().position(crosses).unwrap_or(1);
        let rows = self.axes.get(row_axis).copied().unwrap_or(Loop::UNIT);
        let grids = core::array::from_fn(|operand| Grid {
            start: self.starts[operand],
            row: rows.steps[operand],
            column: columns.steps[operand],
        });
        let mut block = Block { rows: rows.len, columns: columns.len, grids };

        let outer = self.axes.iter().enumerate().skip(1).filter(|&(axis, _)| axis != row_axis);
        let mut turns = [0; MAX_RANK];
        'blocks: loop {
            visit(&block);
            for (place, axis) in outer.clone() {
                let wraps = turns[place] + 1 == axis.len;
                let moved = if wraps { -(turns[place] as isize) } else { 1 };
                turns[place] = turns[place].wrapping_add_signed(moved);
                for (grid, step) in block.grids.iter_mut().zip(axis.steps) {
                    grid.start = grid.start.wrapping_add_signed(moved * step);
                }
                if !wraps {
                    continue 'blocks;
                }
            }
            return;
        }
    }
}
