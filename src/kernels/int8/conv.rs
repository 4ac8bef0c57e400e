//! Convolutions, which gather the patch under each window and multiply it by their filters.

use super::{filters::Filters, geometry::Convolution, patches::Patches};

/// How many rows the tuned kernel multiplies at once.
const TILE: usize = 3;

/// The words of scratch that [`convolve`] needs for filters of `depth` weights: the rows of a tile
/// as they are gathered, and again widened to 16 bits.
pub fn convolve_scratch(depth: usize) -> usize {
    depth.div_ceil(4).saturating_mul(3 * TILE)
}

/// A convolution, plain, grouped or transposed. Each group's filters are packed apart.
pub fn convolve<const TUNED: bool>(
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
        let mut patches = Patches::of(shape, group, width);
        let part = filters.part(group * count, count, quads)?;
        let mut out = out.get_mut(group * count..).unwrap_or_default();
        #[cfg(arm_dsp)]
        if TUNED {
            out = multiply_tiles((&mut patches, quads), &part, input, (out, stride), scratch)?;
        }
        let room = bytemuck::cast_slice_mut(scratch.get_mut(..quads)?);
        while !out.is_empty() {
            part.apply::<TUNED>(patches.next(input, room)?, out.get_mut(..count)?)?;
            out = out.get_mut(stride.max(1)..).unwrap_or_default();
        }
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
