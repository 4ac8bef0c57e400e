//! Convolutions, which gather the patch under each window and multiply it by their filters.

use super::{filters::Filters, geometry::Convolution, patches::Patches};

/// How many rows the tuned kernel multiplies at once.
const TILE: usize = 3;
/// How many rows of results [`convolve_onto`] keeps. They fill whole tiles, and whole words.
pub const ROWS_AT_ONCE: usize = 4 * TILE;

/// The words of scratch that [`convolve`] needs for filters of `depth` weights: the rows of a tile
/// as they are gathered, and again widened to 16 bits.
pub fn convolve_scratch(depth: usize) -> usize {
    depth.div_ceil(4).saturating_mul(3 * TILE)
}

/// A convolution, plain, grouped or transposed. Each group's filters are packed apart.
///
/// A compact one has one group, and is neither dilated nor transposed.
pub fn convolve<const IS_COMPACT: bool, const TUNED: bool>(
    shape: &Convolution,
    filters: &Filters,
    input: &[i8],
    out: &mut [i8],
    scratch: &mut [i32],
) -> Option<()> {
    let width = shape.channels.checked_div(shape.groups)?;
    let (stride, count) = (filters.bias.len(), filters.bias.len() / shape.groups);
    let quads = (shape.taps() * width).div_ceil(4);
    for group in 0..shape.groups {
        let mut patches = Patches::of::<IS_COMPACT>(shape, group, width);
        let part = filters.part(group * count, count, quads)?;
        let out = out.get_mut(group * count..).unwrap_or_default();
        multiply::<TUNED>((&mut patches, quads), &part, input, (out, stride), scratch)?;
    }
    Some(())
}

/// A compact convolution, which replaces each element of `out` with `combine` of its own result
/// and that element. It needs a byte more of scratch for each result of [`ROWS_AT_ONCE`].
pub fn convolve_onto(
    shape: &Convolution,
    filters: &Filters,
    input: &[i8],
    (out, combine): (&mut [i8], impl Fn(i8, i8) -> i8),
    scratch: &mut [i32],
) -> Option<()> {
    let (depth, stride) = (shape.taps() * shape.channels, filters.bias.len());
    let (scratch, results) = scratch.split_at_mut_checked(convolve_scratch(depth))?;
    let results: &mut [i8] = bytemuck::cast_slice_mut(results);
    let mut patches = Patches::of::<true>(shape, 0, shape.channels);
    for out in out.chunks_mut((ROWS_AT_ONCE * stride).max(1)) {
        let results = results.get_mut(..out.len())?;
        multiply::<true>(
            (&mut patches, depth.div_ceil(4)),
            filters,
            input,
            (results, stride),
            scratch,
        )?;
        out.iter_mut().zip(results).for_each(|(out, own)| *out = combine(*own, *out));
    }
    Some(())
}

/// Multiplies patches until `out` is full. The results of one begin `stride` after the last's.
#[inline(never)]
fn multiply<const TUNED: bool>(
    (patches, quads): (&mut Patches, usize),
    filters: &Filters,
    input: &[i8],
    (mut out, stride): (&mut [i8], usize),
    scratch: &mut [i32],
) -> Option<()> {
    #[cfg(arm_dsp)]
    if TUNED {
        out = multiply_tiles((patches, quads), filters, input, (out, stride), scratch)?;
    }
    let room = bytemuck::cast_slice_mut(scratch.get_mut(..quads)?);
    while !out.is_empty() {
        filters.apply::<TUNED>(patches.next(input, room)?, out.get_mut(..filters.bias.len())?)?;
        out = out.get_mut(stride.max(1)..).unwrap_or_default();
    }
    Some(())
}

/// Multiplies patches three at a time, and gives back the part of `out` that is still to be written.
#[cfg(arm_dsp)]
fn multiply_tiles<'o>(
    (rows, quads): (&mut Patches, usize),
    filters: &Filters,
    input: &[i8],
    (mut out, stride): (&'o mut [i8], usize),
    scratch: &mut [i32],
) -> Option<&'o mut [i8]> {
    let (count, paired) = (filters.bias.len(), filters.bias.len() & !1);
    let Some(tiles) = super::dsp::Tiles::new(filters, quads, stride) else { return Some(out) };
    let odd = filters.part(paired, count - paired, quads)?;
    let (rooms, wide) = scratch.split_at_mut_checked(TILE * quads)?;
    let (first, rooms) = bytemuck::cast_slice_mut(rooms).split_at_mut_checked(quads)?;
    let (second, third) = rooms.split_at_mut_checked(quads)?;

    while let Some(tile) = out.get_mut(..(TILE - 1) * stride + count) {
        let three = [rows.next(input, first)?, rows.next(input, second)?, rows.next(input, third)?];
        tiles.multiply(three, wide, tile)?;
        if count > paired {
            for (index, row) in three.iter().enumerate() {
                odd.apply::<true>(row, tile.get_mut(index * stride + paired..)?.get_mut(..1)?)?;
            }
        }
        out = out.get_mut(TILE * stride..).unwrap_or_default();
    }
    Some(out)
}
