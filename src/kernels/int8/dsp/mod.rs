//! The kernels for the Arm DSP instructions: this file checks every length, and `loops` does the work.
//!
//! They give the same bits as the portable kernels, to which they leave what they do not cover:
//! channels past the last whole group, rows past the last whole tile, and factors of a half or more.

#![expect(unsafe_code)]

mod loops;

use super::{
    Convolution, Filters, Levels, Rescale,
    conv::{Rows, TILE},
    depthwise::locate,
    filters::Quad,
};

/// Sets each pair of `sums` to the products of `row` and a pair of filters.
#[inline(never)]
pub fn products(row: &[Quad], weights: &[[i32; 2]], sums: &mut [[i32; 2]]) -> Option<()> {
    let mut next = weights.get(..sums.len().checked_mul(row.len())?)?.as_ptr();
    if row.is_empty() {
        sums.fill([0; 2]);
        return Some(());
    }
    let (quads, row) = (row.len(), row.as_ptr_range());
    let (fours, last) = sums.as_chunks_mut::<2>();
    for four in fours {
        // SAFETY: the row is not empty, and there is a pair of filters for each pair of sums.
        unsafe {
            loops::four_products(row.start, row.end, next, next.add(quads), four);
            next = next.add(2 * quads);
        }
    }
    if let [last] = last {
        let mut twice = [[0; 2]; 2];
        // SAFETY: as above. The last pair stands in for both.
        unsafe { loops::four_products(row.start, row.end, next, next, &mut twice) };
        *last = twice[0];
    }
    Some(())
}

/// Copies `count` lines of `len` levels. Each side has its step from one line to the next.
#[inline(always)]
pub fn copy_lines(
    (to, to_step): (&mut [i8], usize),
    (from, from_step): (&[i8], usize),
    count: usize,
    len: usize,
) -> Option<()> {
    let later = count.checked_sub(1)?;
    to.get(later.checked_mul(to_step)?..)?.get(..len)?;
    from.get(later.checked_mul(from_step)?..)?.get(..len)?;
    // SAFETY: there is a line, and the last ends inside both slices.
    unsafe {
        loops::copy_lines((to.as_mut_ptr(), to_step), (from.as_ptr(), from_step), count, len)
    };
    Some(())
}

/// Multiplies rows three at a time, and gives back the part of `out` that is still to be written.
pub fn multiply_tiles<'o>(
    (rows, quads): (&mut dyn Rows, usize),
    filters: &Filters,
    input: &[i8],
    (mut out, stride): (&'o mut [i8], usize),
    scratch: &mut [i32],
) -> Option<&'o mut [i8]> {
    let count = filters.bias.len();
    let needed = stride.checked_mul(TILE - 1)?.checked_add(count)?;
    if quads == 0 || count < 2 || stride < count || out.len() < needed || !shrink(filters.rescales)
    {
        return Some(out);
    }
    let paired = count & !1;
    let weights = filters.weights.get(..paired.checked_mul(quads)?)?;
    let odd = filters.part(paired, count - paired, quads)?;
    let common = [*filters.rescales.first()?; 2];
    let (rescales, rescale_step) = match filters.rescales {
        [_] => (&common[..], 0),
        each => (each.get(..paired)?, size_of_val(&common)),
    };
    let (rooms, wide) = scratch.split_at_mut_checked(TILE * quads)?;
    let wide = wide.as_chunks_mut::<{ 2 * TILE }>().0.get_mut(..quads)?;
    let (first, rooms) = bytemuck::cast_slice_mut(rooms).split_at_mut_checked(quads)?;
    let (second, third) = rooms.split_at_mut_checked(quads)?;

    while let Some(tile) = out.get_mut(..needed) {
        let three = [rows.next(input, first)?, rows.next(input, second)?, rows.next(input, third)?];
        let [a, b, c] = [three[0].get(..quads)?, three[1].get(..quads)?, three[2].get(..quads)?];
        let (widened, results) = (wide.as_mut_ptr_range(), tile.as_mut_ptr());
        let arguments = loops::Tile {
            rescales: rescales.as_ptr(),
            out: results,
            rescale_step,
            stride,
            offset: loops::offset(filters.levels),
            out_end: results.wrapping_add(paired),
            bias: filters.bias.as_ptr(),
            wide: widened.start,
            odd_quads: quads & 1,
            wide_end: widened.end,
            weights: weights.as_ptr(),
        };
        // SAFETY: the three rows and `wide` have `quads` quads, which is not 0. There are `paired`
        // filters, biases and factors, or two factors and a step of 0, and `paired` is even and not
        // 0. `tile` holds three rows of results, `stride` apart.
        unsafe {
            loops::widen(a.as_ptr(), b.as_ptr(), c.as_ptr(), widened.start, widened.end);
            loops::tile(&arguments);
        }
        if count > paired || is_narrow(filters.levels) {
            for (index, row) in three.iter().enumerate() {
                let results = tile.get_mut(index * stride..)?.get_mut(..count)?;
                let (done, last) = results.split_at_mut_checked(paired)?;
                bound(filters.levels, done);
                odd.apply::<true>(row, last)?;
            }
        }
        out = out.get_mut(TILE * stride..).unwrap_or_default();
    }
    Some(out)
}

/// Convolves the whole groups of four channels of one image, and tells how many channels that was.
pub fn depthwise(
    shape: &Convolution,
    filters: &Filters,
    (image, padding): (&[i8], &[i8]),
    mut out: &mut [i8],
    starts: &mut [u32],
) -> Option<usize> {
    let (across, grouped) = (&shape.axes[1], shape.channels & !3);
    let rescales = filters.rescales.get(..grouped)?;
    if grouped == 0 || starts.is_empty() || !shrink(rescales) {
        return Some(0);
    }
    let mut arguments = loops::Cell {
        starts: starts.as_ptr(),
        threes: starts.len() / 3,
        ones: starts.len() % 3,
        bias: filters.bias.get(..grouped)?.as_ptr(),
        rescales: rescales.as_ptr(),
        offset: loops::offset(filters.levels),
        weights: filters.weights.get(..starts.len().checked_mul(grouped / 4)?)?.as_ptr(),
    };
    // The padding is reached from the image's address, as every other tap is.
    let origin = image.as_ptr().expose_provenance();
    let to_padding =
        padding.get(..grouped)?.as_ptr().expose_provenance().wrapping_sub(origin) as u32;
    let last_start = image.len().checked_sub(grouped)?;
    let step = across.stride as usize * shape.channels;
    let past_last_origin = across.cells - (across.taps - 1) * across.dilation;

    for y in 0..shape.axes[0].windows {
        // A window that is wholly inside lends its starts to the next, with a shift.
        let (mut shift, mut slack, mut inside) = (0, 0, false);
        for x in 0..across.windows {
            if inside && across.origin(x) < past_last_origin && step <= slack {
                (shift, slack) = (shift + step, slack - step);
            } else {
                inside = locate(shape, (y, x), to_padding, starts);
                (shift, slack) = (0, last_start);
                for &start in &*starts {
                    if inside || start != to_padding {
                        slack = slack.min(last_start.checked_sub(start as usize)?);
                    }
                }
                arguments.starts = starts.as_ptr();
            }
            let cell;
            (cell, out) = out.split_at_mut_checked(shape.channels)?;
            let cell = cell.get_mut(..grouped)?;
            let results = cell.as_mut_ptr_range();
            // SAFETY: `grouped` is a multiple of four and not 0, and there are that many biases,
            // factors, results and filters. Each start, with the shift, leads to as many inputs: it
            // leads to the padding and the shift is 0, or it is at most `last_start`.
            unsafe { loops::cell(origin + shift, results.start, results.end, &arguments) };
            bound(filters.levels, cell);
        }
    }
    Some(grouped)
}

fn shrink(rescales: &[Rescale]) -> bool {
    rescales.iter().all(|rescale| rescale.shrinks())
}

/// Whether the bounds are tighter than those of int8, to which the loops saturate.
#[inline(always)]
fn is_narrow(levels: Levels) -> bool {
    levels.low > i8::MIN.into() || levels.high < i8::MAX.into()
}

#[inline(always)]
fn bound(levels: Levels, results: &mut [i8]) {
    if is_narrow(levels) {
        results.iter_mut().for_each(|result| *result = levels.bound((*result).into()));
    }
}
