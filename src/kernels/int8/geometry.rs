//! Where the windows of a convolution or a pool lie in an image.

use crate::kernels::sweep::Axis;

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
    pub(super) fn lengths(&self, axis: &Axis) -> (usize, isize) {
        match self.transposed {
            true => (axis.windows as usize, axis.cells),
            false => (axis.cells as usize, axis.windows),
        }
    }

    /// The position in the input that a tap joins to position `at` of the result.
    #[inline]
    pub(super) fn source(&self, axis: &Axis, at: isize, tap: isize) -> Option<usize> {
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

/// For a window whose taps are next to each other: its first tap that is on a cell, and the cells.
#[inline(always)]
pub(super) fn covered(axis: &Axis, window: isize) -> (usize, core::ops::Range<usize>) {
    let first = axis.origin(window);
    let within = |cell: isize| cell.min(axis.cells).max(0) as usize;
    (first.min(0).unsigned_abs(), within(first)..within(first + axis.taps))
}

/// The cell under a tap of a window, unless that is padding.
#[inline(always)]
pub(super) fn cell_under(axis: &Axis, window: isize, tap: isize) -> Option<usize> {
    let cell = (axis.origin(window) + tap * axis.dilation) as usize;
    (cell < axis.cells as usize).then_some(cell)
}

/// Sets `starts` to where in an image each tap of a window is, or to `padding` for one outside it.
/// Tells whether all are inside.
pub(super) fn locate(
    shape: &Convolution,
    (y, x): (isize, isize),
    padding: u32,
    starts: &mut [u32],
) -> bool {
    let [down, across] = &shape.axes;
    let (mut starts, mut inside) = (starts.iter_mut(), true);
    for tap in 0..down.taps {
        let line = cell_under(down, y, tap);
        for (tap, start) in (0..across.taps).zip(&mut starts) {
            *start = match (line, cell_under(across, x, tap)) {
                (Some(y), Some(x)) => ((y * across.cells as usize + x) * shape.channels) as u32,
                _ => {
                    inside = false;
                    padding
                }
            };
        }
    }
    inside
}
