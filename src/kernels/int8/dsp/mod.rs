//! The kernels for the Arm DSP instructions: this file checks every length, and `loops` does the work.
//!
//! They give the same bits as the portable kernels, to which they leave what they do not cover:
//! channels past the last whole group, rows past the last whole tile, and factors of a half or more.

#![expect(unsafe_code)]

mod loops;

use super::{
    filters::{Filters, Quad},
    geometry::{Convolution, locate},
    rescale::{Levels, Rescale},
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

/// The pairs of filters of a layer, checked for multiplying three rows at a time.
pub struct Tiles<'a> {
    weights: &'a [i32],
    bias: &'a [i32],
    /// One for each filter, or none if they are all the `common` one.
    rescales: &'a [Rescale],
    common: [Rescale; 2],
    levels: Levels,
    quads: usize,
    /// From one row's results to the next's.
    stride: usize,
    /// From the first row's first result to past the third row's last.
    span: usize,
}

impl<'a> Tiles<'a> {
    /// Nothing if the loops do not cover such filters.
    #[inline(always)]
    pub fn new(filters: &Filters<'a>, quads: usize, stride: usize) -> Option<Self> {
        let paired = filters.bias.len() & !1;
        if quads == 0 || paired == 0 || stride < paired || !shrink(filters.rescales) {
            return None;
        }
        Some(Self {
            weights: filters.weights.get(..paired.checked_mul(quads)?)?,
            bias: filters.bias.get(..paired)?,
            rescales: match filters.rescales {
                [_] => &[],
                each => each.get(..paired)?,
            },
            common: [*filters.rescales.first()?; 2],
            levels: filters.levels,
            quads,
            stride,
            span: stride.checked_mul(2)?.checked_add(paired)?,
        })
    }

    /// Writes the results of three rows, which are first widened into `wide`.
    #[inline(always)]
    pub fn multiply(
        &self,
        [a, b, c]: [&[Quad]; 3],
        wide: &mut [i32],
        out: &mut [i8],
    ) -> Option<()> {
        let Self { quads, stride, levels, .. } = *self;
        let [a, b, c] = [a.get(..quads)?, b.get(..quads)?, c.get(..quads)?];
        let wide = wide.as_chunks_mut::<6>().0.get_mut(..quads)?.as_mut_ptr_range();
        let results = out.get_mut(..self.span)?.as_mut_ptr();
        let (rescales, rescale_step) = match self.rescales {
            [] => (&self.common[..], 0),
            each => (each, size_of_val(&self.common)),
        };
        let arguments = loops::Tile {
            rescales: rescales.as_ptr(),
            out: results,
            rescale_step,
            stride,
            offset: loops::offset(levels),
            out_end: results.wrapping_add(self.bias.len()),
            bias: self.bias.as_ptr(),
            wide: wide.start,
            odd_quads: quads & 1,
            wide_end: wide.end,
            weights: self.weights.as_ptr(),
        };
        // SAFETY: the three rows and `wide` have `quads` quads, which is not 0. `new` saw that there
        // is an even number of biases, not 0, and as many filters and factors, unless the step is 0.
        // `out` holds three rows of results, `stride` apart.
        unsafe {
            loops::widen(a.as_ptr(), b.as_ptr(), c.as_ptr(), wide.start, wide.end);
            loops::tile(&arguments);
        }
        if is_narrow(levels) {
            for row in 0..3 {
                bound(levels, out.get_mut(row * stride..)?.get_mut(..self.bias.len())?);
            }
        }
        Some(())
    }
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
