//! Copying a rectangle of elements between any two strided places.

use super::{Byte, vectorized};

/// Where the elements of a rectangle are: the first one's position, and the steps between rows
/// and between columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Grid {
    pub start: usize,
    pub row: isize,
    pub column: isize,
}

impl Grid {
    /// Gapless rows of `columns` elements.
    pub fn packed(columns: usize) -> Self {
        Self { start: 0, row: columns as isize, column: 1 }
    }

    #[inline(always)]
    pub fn at(self, row: usize, column: usize) -> usize {
        self.start.wrapping_add_signed(row as isize * self.row + column as isize * self.column)
    }

    /// The same steps from another corner.
    #[inline(always)]
    pub fn moved(self, row: usize, column: usize) -> Self {
        Self { start: self.at(row, column), ..self }
    }

    pub fn transposed(self) -> Self {
        Self { start: self.start, row: self.column, column: self.row }
    }

    /// Whether a rectangle of this extent is one gapless run.
    pub fn is_run(self, (rows, columns): (usize, usize)) -> bool {
        (columns == 1 || self.column == 1) && (rows == 1 || self.row == columns as isize)
    }

    /// Whether it is contiguous down its columns, and not along its rows.
    pub fn is_crosswise(self) -> bool {
        self.row == 1 && self.column.unsigned_abs() > 1
    }
}

/// Copies `extent`, as rows and columns, of elements of `size` bytes.
pub(super) fn copy(
    size: usize,
    extent: (usize, usize),
    (out, to): (&mut [Byte], Grid),
    (input, from): (&[Byte], Grid),
) {
    match size {
        1 => copy_sized::<1>(extent, out, to, input, from),
        2 => copy_sized::<2>(extent, out, to, input, from),
        4 => copy_sized::<4>(extent, out, to, input, from),
        _ => copy_sized::<8>(extent, out, to, input, from),
    }
}

/// The side of the squares that a transposition turns in registers.
const SQUARE: usize = 8;

fn copy_sized<const SIZE: usize>(
    (rows, columns): (usize, usize),
    out: &mut [Byte],
    to: Grid,
    input: &[Byte],
    from: Grid,
) {
    let (out, input) = (out.as_chunks_mut::<SIZE>().0, input.as_chunks::<SIZE>().0);
    match (to.column, from.column) {
        _ if columns < SQUARE && rows > columns => {
            // Down the columns, in bands that stay in the cache.
            const BAND: usize = 256;
            for row in (0..rows).step_by(BAND) {
                let (to, from) = (to.moved(row, 0).transposed(), from.moved(row, 0).transposed());
                copy_singly((columns, BAND.min(rows - row)), out, to, input, from);
            }
        }
        (1, 1) => (0..rows).for_each(|row| {
            out[to.at(row, 0)..][..columns].copy_from_slice(&input[from.at(row, 0)..][..columns]);
        }),
        (1, 0) => vectorized(
            #[inline(always)]
            || {
                for row in 0..rows {
                    out[to.at(row, 0)..][..columns].fill(input[from.at(row, 0)]);
                }
            },
        ),
        (1, _) if from.row == 1 && rows >= SQUARE && columns >= SQUARE => vectorized(
            #[inline(always)]
            || transpose((rows, columns), out, to, input, from),
        ),
        _ => copy_singly((rows, columns), out, to, input, from),
    }
}

#[inline(never)]
fn copy_singly<E: Copy>(
    (rows, columns): (usize, usize),
    out: &mut [E],
    to: Grid,
    input: &[E],
    from: Grid,
) {
    for row in 0..rows {
        for column in 0..columns {
            out[to.at(row, column)] = input[from.at(row, column)];
        }
    }
}

/// Copies from contiguous columns to contiguous rows, at least [`SQUARE`] of each. The last
/// squares overlap those before them, so that there is no remainder.
#[inline(always)]
fn transpose<E: Copy>(
    (rows, columns): (usize, usize),
    out: &mut [E],
    to: Grid,
    input: &[E],
    from: Grid,
) {
    /// Rows taken together, so that each cache line read is used up at once.
    const BAND: usize = 32;
    for band in (0..rows).step_by(BAND) {
        for column in (0..columns).step_by(SQUARE) {
            let column = column.min(columns - SQUARE);
            for row in (band..rows.min(band + BAND)).step_by(SQUARE) {
                let row = row.min(rows - SQUARE);
                let mut square = [[input[from.start]; SQUARE]; SQUARE];
                for (j, line) in square.iter_mut().enumerate() {
                    line.copy_from_slice(&input[from.at(row, column + j)..][..SQUARE]);
                }
                for i in 0..SQUARE {
                    let line = &mut out[to.at(row + i, column)..][..SQUARE];
                    line.iter_mut().zip(&square).for_each(|(out, read)| *out = read[i]);
                }
            }
        }
    }
}
