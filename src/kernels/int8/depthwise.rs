//! Depthwise convolution with one result for each channel.
//!
//! The weights are packed by groups of four channels: a word for each tap, then the next group.

use super::{
    filters::Filters,
    geometry::{Convolution, locate},
};

/// The words of scratch that [`depthwise`] needs: where each tap is, and one cell of padding.
pub fn depthwise_scratch(taps: usize, channels: usize) -> usize {
    taps.saturating_add(channels.div_ceil(4))
}

/// Packs weights that lie as `[taps, channels]`.
#[cfg(feature = "alloc")]
pub fn pack_depthwise(weights: &[i8], channels: usize) -> impl Iterator<Item = i32> {
    (0..channels).step_by(4).flat_map(move |first| {
        weights.chunks(channels).map(move |tap| super::filters::word(tap[first..].iter().copied()))
    })
}

/// Convolves each channel with its own filter. `filters` has a factor for each.
pub fn depthwise<const TUNED: bool>(
    shape: &Convolution,
    filters: &Filters,
    mut input: &[i8],
    mut out: &mut [i8],
    scratch: &mut [i32],
) -> Option<()> {
    let [down, across] = &shape.axes;
    let image_len = (down.cells * across.cells) as usize * shape.channels;
    let results_len = (down.windows * across.windows) as usize * shape.channels;
    let (starts, spare) = scratch.split_at_mut_checked(shape.taps())?;
    let starts: &mut [u32] = bytemuck::cast_slice_mut(starts);
    let padding: &mut [i8] = bytemuck::cast_slice_mut(spare).get_mut(..shape.channels)?;
    padding.fill(shape.zero_point);
    u32::try_from(image_len).ok()?;

    while !out.is_empty() && results_len > 0 {
        let (image, results);
        (image, input) = input.split_at_checked(image_len)?;
        (results, out) = out.split_at_mut_checked(results_len)?;
        let first = match TUNED {
            #[cfg(arm_dsp)]
            true => super::dsp::depthwise(shape, filters, (image, padding), results, starts)?,
            _ => 0,
        };
        if first < shape.channels {
            channels_from(first, shape, filters, image, results, starts)?;
        }
    }
    Some(())
}

/// The results for one image, from channel `first` on, which is a multiple of four.
fn channels_from(
    first: usize,
    shape: &Convolution,
    filters: &Filters,
    image: &[i8],
    mut out: &mut [i8],
    starts: &mut [u32],
) -> Option<()> {
    for y in 0..shape.axes[0].windows {
        for x in 0..shape.axes[1].windows {
            locate(shape, (y, x), u32::MAX, starts);
            let cell;
            (cell, out) = out.split_at_mut_checked(shape.channels)?;
            for (group, out) in cell.chunks_mut(4).enumerate().skip(first / 4) {
                let weights = filters.weights.get(group * starts.len()..)?;
                let sums = four_sums(
                    image.get(4 * group..).unwrap_or_default(),
                    shape.zero_point,
                    starts,
                    weights,
                );
                let bias = filters.bias.get(4 * group..)?;
                let rescales = filters.rescales.get(4 * group..)?;
                for (((out, sum), bias), rescale) in
                    out.iter_mut().zip(&sums).zip(bias).zip(rescales)
                {
                    *out = filters.levels.at(rescale.apply(sum.wrapping_add(*bias)));
                }
            }
        }
    }
    Some(())
}

/// The sums over one window of the four channels with which `image` begins.
#[inline(never)]
fn four_sums(image: &[i8], zero_point: i8, starts: &[u32], weights: &[i32]) -> [i32; 4] {
    let mut sums = [0_i32; 4];
    for (&start, &weights) in starts.iter().zip(weights) {
        let x = match *image.get(start as usize..).unwrap_or_default() {
            [a, b, c, d, ..] => [a, b, c, d],
            [a, b, c] => [a, b, c, 0],
            [a, b] => [a, b, 0, 0],
            [a] => [a, 0, 0, 0],
            [] => [zero_point; 4],
        };
        let weight = weights.to_ne_bytes();
        sums = [
            sums[0].wrapping_add(i32::from(x[0]) * i32::from(weight[0].cast_signed())),
            sums[1].wrapping_add(i32::from(x[1]) * i32::from(weight[1].cast_signed())),
            sums[2].wrapping_add(i32::from(x[2]) * i32::from(weight[2].cast_signed())),
            sums[3].wrapping_add(i32::from(x[3]) * i32::from(weight[3].cast_signed())),
        ];
    }
    sums
}
