//! Transposing in x86-64's 16-byte registers, which every such processor has.

#![expect(unsafe_code)]

use core::arch::x86_64::{
    __m128i, _mm_loadu_si128, _mm_storeu_si128, _mm_unpackhi_epi8, _mm_unpackhi_epi16,
    _mm_unpackhi_epi32, _mm_unpackhi_epi64, _mm_unpacklo_epi8, _mm_unpacklo_epi16,
    _mm_unpacklo_epi32, _mm_unpacklo_epi64,
};

use super::{Byte, Grid};

/// How many columns are taken together. The rows are then long enough to be written as streams, and
/// the cache lines that were read are still there for the next rows.
const STRIP: usize = 1024;

/// Copies from contiguous columns to contiguous rows, in squares whose `SIDE` elements fill a
/// register. The last squares overlap those before them, so that there is no remainder.
///
/// # Panics
/// If the extent does not hold a square, or a grid is not as described or leaves its memory.
pub(super) fn transpose<const SIZE: usize, const SIDE: usize>(
    (rows, columns): (usize, usize),
    (out, to): (&mut [[Byte; SIZE]], Grid),
    (input, from): (&[[Byte; SIZE]], Grid),
) {
    const { assert!(SIZE * SIDE == size_of::<__m128i>()) };
    assert!(rows >= SIDE && columns >= SIDE && to.column == 1 && from.row == 1);
    assert!(to.fits((rows, columns), out.len()) && from.fits((rows, columns), input.len()));
    let (to, from) = (Grid { column: 1, ..to }, Grid { row: 1, ..from });
    let (out, input) = (out.as_mut_ptr(), input.as_ptr());
    let turn = |row: usize, column: usize| {
        let (row, column) = (row.min(rows - SIDE), column.min(columns - SIDE));
        // SAFETY: the square lies in the extent, which fits both memories. The engine reads only
        // elements that have been written.
        unsafe {
            let (first, start) = (input.add(from.at(row, column)), out.add(to.at(row, column)));
            let read = |nth| _mm_loadu_si128(first.offset(nth as isize * from.column).cast());
            for (nth, line) in (0..).zip(turned::<SIDE>(core::array::from_fn(read))) {
                _mm_storeu_si128(start.offset(nth * to.row).cast(), line);
            }
        }
    };
    for strip in (0..columns).step_by(STRIP) {
        let squares = (columns - strip).min(STRIP).div_ceil(SIDE);
        for row in (0..rows).step_by(SIDE) {
            (0..squares).for_each(|square| turn(row, strip + square * SIDE));
        }
    }
}

/// Each round interleaves the first half of the lines with the second, which rotates the bits of
/// an element's position by one. Rotating them halfway swaps its row and its column.
#[inline(always)]
fn turned<const SIDE: usize>(mut lines: [__m128i; SIDE]) -> [__m128i; SIDE] {
    for _ in 0..SIDE.ilog2() {
        let before = lines;
        for nth in 0..SIDE / 2 {
            let (a, b) = (before[nth], before[nth + SIDE / 2]);
            // SAFETY: SSE2 is part of x86-64, and this module is built only where it is enabled.
            (lines[2 * nth], lines[2 * nth + 1]) = unsafe {
                match SIDE {
                    16 => (_mm_unpacklo_epi8(a, b), _mm_unpackhi_epi8(a, b)),
                    8 => (_mm_unpacklo_epi16(a, b), _mm_unpackhi_epi16(a, b)),
                    4 => (_mm_unpacklo_epi32(a, b), _mm_unpackhi_epi32(a, b)),
                    _ => (_mm_unpacklo_epi64(a, b), _mm_unpackhi_epi64(a, b)),
                }
            };
        }
    }
    lines
}
