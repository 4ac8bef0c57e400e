//! Pooling over `[batch, height, width, channels]`. The padding takes no part.

use super::geometry::covered;
use crate::kernels::sweep::Axis;

/// Writes `finish(folded, count)` for each window and channel, where `folded` is `fold` over the
/// `count` cells of the window, from `start`.
#[inline(always)]
fn pool(
    ([down, across], channels): (&[Axis; 2], usize),
    (mut input, out): (&[i8], &mut [i8]),
    (start, fold): (i32, impl Fn(i32, i32) -> i32),
    finish: impl Fn(i32, i32) -> i8,
) -> Option<()> {
    if down.dilation != 1 || across.dilation != 1 {
        return None;
    }
    let line_len = across.cells as usize * channels;
    let mut out = out.iter_mut();
    while out.len() > 0 && down.windows > 0 && across.windows > 0 && channels > 0 {
        let image;
        (image, input) = input.split_at_checked(down.cells as usize * line_len)?;
        for y in 0..down.windows {
            for x in 0..across.windows {
                let (lines, cells) = (covered(down, y).1, covered(across, x).1);
                let count = (lines.len() * cells.len()) as i32;
                for channel in 0..channels {
                    let mut folded = start;
                    for line in lines.clone() {
                        let line = image.get(line * line_len..)?.get(..cells.end * channels)?;
                        let mut at = cells.start * channels + channel;
                        while let Some(&level) = line.get(at) {
                            folded = fold(folded, level.into());
                            at += channels;
                        }
                    }
                    *out.next()? = finish(folded, count);
                }
            }
        }
    }
    Some(())
}

/// The mean of each window, with halves rounded away from level 0.
pub fn average_pool(shape: (&[Axis; 2], usize), input: &[i8], out: &mut [i8]) -> Option<()> {
    pool(shape, (input, out), (0, i32::wrapping_add), |sum, count| {
        let half = if sum > 0 { count / 2 } else { -(count / 2) };
        (sum.wrapping_add(half) / count.max(1)) as i8
    })
}

/// The greatest level in each window.
pub fn max_pool(shape: (&[Axis; 2], usize), input: &[i8], out: &mut [i8]) -> Option<()> {
    pool(shape, (input, out), (i8::MIN.into(), i32::max), |top, _| top as i8)
}
