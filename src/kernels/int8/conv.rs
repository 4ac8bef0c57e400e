//! Convolutions and dense layers: each gathers rows of inputs, and multiplies them by its filters.

use super::{Axis, Filters, cell_under, covered, filters::Quad};

/// How many rows the tuned kernel multiplies at once.
pub(super) const TILE: usize = 3;
/// A dense layer with deeper filters takes its rows one by one, and so needs no room for a tile.
const MAX_TILED_DEPTH: usize = 1024;

/// The rows that a layer multiplies by its filters.
pub(super) trait Rows {
    /// The next row, which is either in the input as it stands or gathered into `room`. The lanes
    /// past its end may hold anything, since their weights are zeros.
    fn next<'a>(&mut self, input: &'a [i8], room: &'a mut [Quad]) -> Option<&'a [Quad]>;
}

/// The `len` inputs from `start` on, as whole quads. They are copied to `room` if the last quad
/// would reach past the input.
#[inline]
pub(super) fn stretch<'a>(
    input: &'a [i8],
    (start, len): (usize, usize),
    room: &'a mut [Quad],
) -> Option<&'a [Quad]> {
    let rest = input.get(start..)?;
    if let Some(quads) = rest.as_chunks().0.get(..len.div_ceil(4)) {
        return Some(quads);
    }
    let room = room.get_mut(..len.div_ceil(4))?;
    copy_lines((room.as_flattened_mut(), 0), (rest, 0), 1, len)?;
    Some(room)
}

/// The rows of a matrix.
struct Lines {
    start: usize,
    depth: usize,
}

impl Rows for Lines {
    fn next<'a>(&mut self, input: &'a [i8], room: &'a mut [Quad]) -> Option<&'a [Quad]> {
        self.start += self.depth;
        stretch(input, (self.start - self.depth, self.depth), room)
    }
}

/// The geometry of a convolution over `[batch, height, width, channels]`.
#[derive(Clone, Copy, Debug)]
pub struct Convolution {
    /// The height and the width.
    pub axes: [Axis; 2],
    /// The channels of the input.
    pub channels: usize,
    /// How many groups both the inputs' and the results' channels fall into.
    pub groups: usize,
    /// Whether the input holds the windows and the result the cells.
    pub transposed: bool,
    /// The input's zero point, which is what the padding holds.
    pub zero_point: i8,
}

impl Convolution {
    /// The lengths of an axis in the input and in the result.
    fn lengths(&self, axis: &Axis) -> (usize, isize) {
        match self.transposed {
            true => (axis.windows as usize, axis.cells),
            false => (axis.cells as usize, axis.windows),
        }
    }

    /// The position in the input that a tap joins to position `at` of the result.
    #[inline]
    fn source(&self, axis: &Axis, at: isize, tap: isize) -> Option<usize> {
        if !self.transposed {
            return cell_under(axis, at, tap);
        }
        let reach = at + axis.pad - tap * axis.dilation;
        let window = reach.checked_div(axis.stride)?;
        let is_hit = window * axis.stride == reach && (0..axis.windows).contains(&window);
        is_hit.then_some(window as usize)
    }

    /// The number of taps in a window.
    pub fn taps(&self) -> usize {
        self.axes[0].taps as usize * self.axes[1].taps as usize
    }
}

/// The patches under a convolution's windows, for one group of channels.
struct Patches<'c> {
    shape: &'c Convolution,
    /// The channels in a group.
    width: usize,
    /// Where the group begins in the current image.
    start: usize,
    y: isize,
    x: isize,
}

impl Patches<'_> {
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

impl Rows for Patches<'_> {
    fn next<'a>(&mut self, input: &'a [i8], room: &'a mut [Quad]) -> Option<&'a [Quad]> {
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
            && let (Some(y), Some(x)) = (shape.source(down, y, 0), shape.source(across, x, 0))
        {
            return stretch(input, (start + y * line_len + x * shape.channels, self.width), room);
        }
        let image = input.get(start..).unwrap_or_default();
        if down.dilation == 1 && across.dilation == 1 && shape.groups == 1 && !shape.transposed {
            self.gather_lines(image, (y, x), room)?;
        } else {
            self.gather_taps(image, (y, x), room)?;
        }
        Some(room)
    }
}

/// The words of scratch that [`convolve`] needs for filters of `depth` weights: the rows of a tile
/// as they are gathered, and again widened to 16 bits.
pub fn convolve_scratch(depth: usize) -> usize {
    depth.div_ceil(4).saturating_mul(3 * TILE)
}

/// The words of scratch that [`dense`] needs.
pub fn dense_scratch(rows: usize, depth: usize) -> usize {
    if rows >= TILE && depth <= MAX_TILED_DEPTH {
        convolve_scratch(depth)
    } else if depth.is_multiple_of(4) {
        0
    } else {
        depth.div_ceil(4)
    }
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
        let mut patches = Patches { shape, width, start: group * width, y: 0, x: 0 };
        let part = filters.part(group * count, count, quads)?;
        let out = out.get_mut(group * count..).unwrap_or_default();
        multiply::<TUNED>((&mut patches, quads), &part, input, (out, stride), scratch)?;
    }
    Some(())
}

/// A dense layer over rows of `depth` inputs.
pub fn dense<const TUNED: bool>(
    depth: usize,
    filters: &Filters,
    input: &[i8],
    out: &mut [i8],
    scratch: &mut [i32],
) -> Option<()> {
    let (stride, quads) = (filters.bias.len(), depth.div_ceil(4));
    multiply::<TUNED>(
        (&mut Lines { start: 0, depth }, quads),
        filters,
        input,
        (out, stride),
        scratch,
    )
}

/// Multiplies rows until `out` is full. The results of one row begin `stride` after the last's.
fn multiply<const TUNED: bool>(
    (rows, quads): (&mut dyn Rows, usize),
    filters: &Filters,
    input: &[i8],
    (mut out, stride): (&mut [i8], usize),
    scratch: &mut [i32],
) -> Option<()> {
    #[cfg(arm_dsp)]
    if TUNED && scratch.len() >= 3 * TILE * quads {
        out = super::dsp::multiply_tiles((rows, quads), filters, input, (out, stride), scratch)?;
    }
    let room = bytemuck::cast_slice_mut(scratch.get_mut(..quads).unwrap_or_default());
    while !out.is_empty() {
        filters.apply::<TUNED>(rows.next(input, room)?, out.get_mut(..filters.bias.len())?)?;
        out = out.get_mut(stride.max(1)..).unwrap_or_default();
    }
    Some(())
}
