//! The patches of an image that a convolution multiplies by its filters.

use super::{
    filters::{Quad, stretch},
    geometry::{Convolution, cell_under, covered},
};

/// The patches under a convolution's windows, for one group of channels.
pub(super) struct Patches<'c> {
    shape: &'c Convolution,
    /// The channels in a group.
    width: usize,
    /// Where the group begins in the current image.
    start: usize,
    y: isize,
    x: isize,
    /// Called through a pointer, so that a program links only the ways that its layers need.
    gather: Gather<'c>,
}

type Gather<'c> = fn(&Patches<'c>, &[i8], (isize, isize), &mut [Quad]) -> Option<()>;

impl<'c> Patches<'c> {
    /// Those of a group, which has `width` channels. `IS_COMPACT` tells that the convolution has one
    /// group and is neither dilated nor transposed.
    #[inline(always)]
    pub fn of<const IS_COMPACT: bool>(shape: &'c Convolution, group: usize, width: usize) -> Self {
        let gather = if IS_COMPACT { Self::gather_lines } else { Self::gather_taps };
        Self { shape, width, start: group * width, y: 0, x: 0, gather }
    }

    /// Gathers a patch whose lines are each one stretch of the image.
    fn gather_lines(&self, image: &[i8], (y, x): (isize, isize), room: &mut [Quad]) -> Option<()> {
        let [down, across] = &self.shape.axes;
        let ((first_line, lines), (first_cell, cells)) = (covered(down, y), covered(across, x));
        if lines.len() < down.taps as usize || cells.len() < across.taps as usize {
            room.fill([self.shape.zero_point; 4]);
        }
        let (line_len, taps_len) =
            (across.cells as usize * self.width, across.taps as usize * self.width);
        let from = image.get(lines.start * line_len + cells.start * self.width..);
        let to = room.as_flattened_mut().get_mut(first_line * taps_len + first_cell * self.width..);
        let (from, to) = (from.unwrap_or_default(), to.unwrap_or_default());
        copy_lines((to, taps_len), (from, line_len), lines.len(), cells.len() * self.width)
    }

    /// Gathers any patch, tap by tap.
    fn gather_taps(&self, image: &[i8], (y, x): (isize, isize), room: &mut [Quad]) -> Option<()> {
        let shape = self.shape;
        let [down, across] = &shape.axes;
        room.fill([shape.zero_point; 4]);
        for line in 0..down.taps {
            let Some(y) = shape.source(down, y, line) else { continue };
            for tap in 0..across.taps {
                let Some(x) = shape.source(across, x, tap) else { continue };
                let from = image.get((y * shape.lengths(across).0 + x) * shape.channels..)?;
                let to = room
                    .as_flattened_mut()
                    .get_mut((line * across.taps + tap) as usize * self.width..)?;
                copy_lines((to, 0), (from, 0), 1, self.width)?;
            }
        }
        Some(())
    }

    /// The next patch, which is either in the input as it stands or gathered into `room`. The lanes
    /// past its end may hold anything, since their weights are zeros.
    #[inline(never)]
    pub fn next<'a>(&mut self, input: &'a [i8], room: &'a mut [Quad]) -> Option<&'a [Quad]> {
        let shape = self.shape;
        let [down, across] = &shape.axes;
        let ((lines, height), (cells, width)) = (shape.lengths(down), shape.lengths(across));
        let line_len = cells * shape.channels;
        let (start, y, x) = (self.start, self.y, self.x);
        self.x += 1;
        if self.x == width {
            (self.y, self.x) = (y + 1, 0);
            if self.y == height {
                (self.start, self.y) = (start + lines * line_len, 0);
            }
        }

        if shape.taps() == 1
            && !shape.transposed
            && let (Some(y), Some(x)) = (cell_under(down, y, 0), cell_under(across, x, 0))
        {
            return stretch(input, (start + y * line_len + x * shape.channels, self.width), room);
        }
        (self.gather)(self, input.get(start..).unwrap_or_default(), (y, x), room)?;
        Some(room)
    }
}

/// Copies `count` lines of `len` levels. Each side has its step from one line to the next.
#[inline(always)]
fn copy_lines(
    (to, to_step): (&mut [i8], usize),
    (from, from_step): (&[i8], usize),
    count: usize,
    len: usize,
) -> Option<()> {
    if count == 0 || len == 0 {
        return Some(());
    }
    // The lines are short, and `memcpy` takes longer to set out than to copy them.
    #[cfg(arm_dsp)]
    return super::dsp::copy_lines((to, to_step), (from, from_step), count, len);
    #[cfg(not(arm_dsp))]
    (0..count).try_for_each(|line| {
        let from = from.get(line * from_step..)?.get(..len)?;
        to.get_mut(line * to_step..)?.get_mut(..len)?.copy_from_slice(from);
        Some(())
    })
}
