//! Copying a rectangle of elements between any two strided places.

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod turn;

use core::array;

use super::{Byte, vectorized};
use crate::array::SPECIALISED;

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

    /// Whether a rectangle of this extent, which is not empty, lies within `len` elements.
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    pub fn fits(self, (rows, columns): (usize, usize), len: usize) -> bool {
        let reach = |count: usize, step: isize| (count as i128 - 1) * step as i128;
        let (down, across) = (reach(rows, self.row), reach(columns, self.column));
        let corners = [0, down, across, down + across];
        corners.iter().all(|corner| (0..len as i128).contains(&(self.start as i128 + corner)))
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
        1 => copy_sized::<1, 16>(extent, out, to, input, from),
        2 => copy_sized::<2, 8>(extent, out, to, input, from),
        4 => copy_sized::<4, 4>(extent, out, to, input, from),
        _ => copy_sized::<8, 2>(extent, out, to, input, from),
    }
}

/// Rows shorter than this are copied down their columns instead.
const NARROW: usize = 8;

/// `SIDE` elements of `SIZE` bytes fill a 16-byte register.
fn copy_sized<const SIZE: usize, const SIDE: usize>(
    extent @ (rows, columns): (usize, usize),
    out: &mut [Byte],
    to: Grid,
    input: &[Byte],
    from: Grid,
) {
    let (out, input) = (out.as_chunks_mut::<SIZE>().0, input.as_chunks::<SIZE>().0);
    if !SPECIALISED && (to.column, from.column) != (1, 1) {
        return copy_in_bands(extent, columns, out, to, input, from);
    }
    let turns = to.column == 1 && from.is_crosswise();
    if turns && copy_channels(extent, out, to, input, from) {
        return;
    }
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    if turns && rows >= SIDE && columns >= SIDE {
        return turn::transpose::<SIZE, SIDE>(extent, (out, to), (input, from));
    }
    match (to.column, from.column) {
        _ if SPECIALISED && columns < NARROW && rows > columns => {
            copy_in_bands((columns, rows), 256, out, to.transposed(), input, from.transposed());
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
        _ => copy_in_bands(extent, if turns { 64 } else { columns }, out, to, input, from),
    }
}

/// Copies one element at a time, in bands of `width` columns, so that what the next row needs is
/// still in the cache.
#[inline(never)]
fn copy_in_bands<E: Copy>(
    (rows, columns): (usize, usize),
    width: usize,
    out: &mut [E],
    to: Grid,
    input: &[E],
    from: Grid,
) {
    for band in (0..columns).step_by(width) {
        for row in 0..rows {
            for column in band..columns.min(band + width) {
                out[to.at(row, column)] = input[from.at(row, column)];
            }
        }
    }
}

/// Transposes between interleaved pairs or triples, as of stereo sound or RGB pixels, and their
/// planes. Says whether the rectangle was of that kind.
fn copy_channels<E: Copy>(
    (rows, columns): (usize, usize),
    out: &mut [E],
    to: Grid,
    input: &[E],
    from: Grid,
) -> bool {
    match ((rows, from.column), (columns, to.row)) {
        ((2, 2), _) => separate::<E, 2>(columns, out, to, &input[from.start..]),
        ((3, 3), _) => separate::<E, 3>(columns, out, to, &input[from.start..]),
        (_, (2, 2)) => interleave::<E, 2>(rows, &mut out[to.start..], input, from),
        (_, (3, 3)) => interleave::<E, 3>(rows, &mut out[to.start..], input, from),
        _ => return false,
    }
    true
}

fn separate<E: Copy, const CHANNELS: usize>(len: usize, out: &mut [E], to: Grid, input: &[E]) {
    /// How many pixels are taken at a time: few enough to stay in the cache while each plane is
    /// copied.
    const BAND: usize = 512;
    let pixels = &input.as_chunks::<CHANNELS>().0[..len];
    vectorized(
        #[inline(always)]
        || {
            for (band, pixels) in pixels.chunks(BAND).enumerate() {
                for channel in 0..CHANNELS {
                    let plane = &mut out[to.at(channel, band * BAND)..][..pixels.len()];
                    plane.iter_mut().zip(pixels).for_each(|(out, pixel)| *out = pixel[channel]);
                }
            }
        },
    );
}

fn interleave<E: Copy, const CHANNELS: usize>(len: usize, out: &mut [E], input: &[E], from: Grid) {
    vectorized(
        #[inline(always)]
        || {
            let planes: [_; CHANNELS] = array::from_fn(|nth| &input[from.at(0, nth)..][..len]);
            for (place, pixel) in out.as_chunks_mut::<CHANNELS>().0[..len].iter_mut().enumerate() {
                for channel in 0..CHANNELS {
                    pixel[channel] = planes[channel][place];
                }
            }
        },
    );
}
