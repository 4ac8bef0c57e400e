//! Rearranging a right operand into the order in which tiles read it.

use alloc::vec;

use super::lanes::{Lane, Widths};
use crate::{
    ir::Product,
    kernels::{
        product::Factor,
        walk::{Walk, advance},
    },
    ops::{OpError, Program, Tensor},
};

/// No instruction set has a wider panel.
const MAX_PANEL: usize = 64;

/// `right` as `[batch.., depth, columns]`, with zeros up to a whole number of vectors in a row. Each
/// matrix is stored as panels of neighbouring columns, one after another and each row-major.
///
/// Weights are packed once for their graph.
pub(super) fn pack<T: Lane>(
    program: &mut Program<'_>,
    right: &Tensor,
    op: Product,
    widths: Widths,
) -> Result<Tensor, OpError> {
    let variant =
        [op.batch as usize, op.depth as usize, size_of::<T>(), widths.vector, widths.panel];
    let variant = variant.into_iter().fold(0, |all, part| all << 8 | part as u64);
    let mut make = |program: &mut Program<'_>| {
        let right = program.cast(right, T::DTYPE)?;
        let (dims, strides) = (right.dims(), right.window().strides());
        let (dims, strides) = (op.of_right(dims), op.of_right(strides));
        let [batch, depth, columns] = [0, 1, 2].map(|it| Walk::over(dims[it], [&[], strides[it]]));
        let [height, width] = [depth.len(), columns.len().next_multiple_of(widths.vector)];

        let mut step = program.step();
        step.cannot_fail();
        let from = step.read_strided(&right);
        let to = step.write::<T>(&[dims[0], &[height as i64, width as i64]].concat())?;
        let [packed] = step.run(move |io| {
            let Factor { memory, start } = Factor::of(io.source(from))?;
            for (index, matrix) in io.write(to).chunks_exact_mut(height * width).enumerate() {
                let matrix_start = batch.at([0, start], index);
                for (index, panel) in matrix.chunks_mut(height * widths.panel).enumerate() {
                    let first = index * widths.panel;
                    let places = &mut [0; MAX_PANEL][..widths.panel.min(columns.len() - first)];
                    columns.list(matrix_start, 1, first, places);
                    fill_panel(panel, memory, &depth, places);
                }
            }
            Ok(())
        })?;
        Ok(vec![packed])
    };
    Ok(program.derive(("panels", variant), core::slice::from_ref(right), &mut make)?.swap_remove(0))
}

/// Copies the columns that start at `places`.
fn fill_panel<T: Lane>(panel: &mut [T], memory: &[T], depth: &Walk, places: &[usize]) {
    let is_run = (0..).zip(places).all(|(index, &at)| at == places[0].wrapping_add(index));
    let width = panel.len() / depth.len();
    if width != places.len() {
        panel.fill(T::ZERO);
    }
    for (line, rows) in panel.chunks_exact_mut(width * depth.inner.len).enumerate() {
        let from = depth.at([0; 2], line * depth.inner.len);
        if !is_run && depth.inner.steps[1] == 1 && places.len() >= 4 {
            let column = |at: usize| &memory[places[at].wrapping_add(from[1])..][..depth.inner.len];
            // The last four overlap those before them.
            for first in (0..places.len()).step_by(4).map(|first| first.min(places.len() - 4)) {
                turn_four(rows, width, first, [0, 1, 2, 3].map(|it| column(first + it)));
            }
            continue;
        }
        for (index, row) in rows.chunks_exact_mut(width).enumerate() {
            let [_, shift] = advance(from, depth.inner.steps, index);
            if is_run {
                let run = &memory[places[0].wrapping_add(shift)..][..places.len()];
                row[..places.len()].copy_from_slice(run);
            } else {
                row.iter_mut()
                    .zip(places)
                    .for_each(|(to, at)| *to = memory[at.wrapping_add(shift)]);
            }
        }
    }
}

/// Copies four columns that are runs into rows of this width, from column `first` on.
fn turn_four<T: Lane>(rows: &mut [T], width: usize, first: usize, [a, b, c, d]: [&[T]; 4]) {
    for (row, (((&a, &b), &c), &d)) in rows.chunks_mut(width).zip(a.iter().zip(b).zip(c).zip(d)) {
        row[first..first + 4].copy_from_slice(&[a, b, c, d]);
    }
}
