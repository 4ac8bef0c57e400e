//! Visiting the taps that fall inside the input, for the ops that are not one product.

use core::ops::Range;

use super::runs::{divide, divide_up, part, rows_mut};

/// One spatial axis. Tap `t` of window `w` is on cell `w * stride + t * dilation - pad`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub cells: isize,
    pub windows: isize,
    pub taps: isize,
    pub stride: isize,
    pub dilation: isize,
    /// Negative if the first window starts inside.
    pub pad: isize,
}

/// The windows of a row that have one tap on a cell. Windows and cells count in row-major sequence.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    /// Within the row.
    pub first_window: usize,
    pub windows: usize,
    /// Through all the images.
    pub first_cell: usize,
    /// The distance between the cells.
    pub stride: usize,
    /// The tap's place along each of three axes.
    tap: [isize; 3],
}

/// The most taps that a [`Stretch`] lists.
#[cfg(all(feature = "alloc", not(target_os = "none")))]
pub(crate) const MAX_TAPS: usize = 256;

/// Neighbouring windows of a row that have the same taps inside the input.
#[cfg(all(feature = "alloc", not(target_os = "none")))]
pub(crate) struct Stretch<'a> {
    /// Within the row.
    pub windows: Range<usize>,
    /// The element at which each tap of the first window starts, in order.
    pub taps: &'a [usize],
    /// How many elements further on the next window's taps are.
    pub step: usize,
}

/// Three spatial axes. A *row* is the windows along the last, and rows count through all the images.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sweep(pub [Axis; 3]);

impl Axis {
    pub const SINGLE: Self = Self { cells: 1, windows: 1, taps: 1, stride: 1, dilation: 1, pad: 0 };

    /// From the first tap of the first window to the last tap of the last.
    pub fn span(&self) -> isize {
        (self.windows - 1) * self.stride + (self.taps - 1) * self.dilation + 1
    }

    /// The cell under a window's tap 0, which may be outside.
    #[inline]
    pub fn origin(&self, window: isize) -> isize {
        window * self.stride - self.pad
    }

    /// The taps of a window that are inside.
    #[inline]
    pub fn taps_inside(&self, window: isize) -> Range<isize> {
        within(self.origin(window), self.dilation, self.taps, self.cells)
    }
}

/// The turns below `count` for which `origin + turn * step` is in `0..len`.
#[inline]
fn within(origin: isize, step: isize, count: isize, len: isize) -> Range<isize> {
    let reaching = |goal: isize| divide_up((goal - origin).max(0) as usize, step as usize) as isize;
    let first = if origin >= 0 { 0 } else { reaching(0).min(count) };
    first..if origin + (count - 1) * step < len { count } else { reaching(len) }
}

impl Sweep {
    /// The number of cells in an image.
    pub fn cells(&self) -> usize {
        self.0.iter().fold(1, |cells, axis| cells.wrapping_mul(axis.cells as usize))
    }

    /// The number of windows in an image.
    pub fn windows(&self) -> usize {
        self.0.iter().fold(1, |windows, axis| windows.wrapping_mul(axis.windows as usize))
    }

    /// The number of windows in a row.
    pub fn width(&self) -> usize {
        self.0[2].windows as usize
    }

    /// The number of taps in a window.
    #[cfg(feature = "alloc")]
    pub fn taps(&self) -> f64 {
        self.0.iter().map(|axis| axis.taps as f64).product()
    }

    /// The place of a line's tap among those of the weights.
    #[inline]
    pub fn tap(&self, line: &Line) -> usize {
        ((line.tap[0] * self.0[1].taps + line.tap[1]) * self.0[2].taps + line.tap[2]) as usize
    }

    /// A row's image, and its windows along the first two axes.
    #[inline]
    fn locate(&self, row: usize) -> [isize; 3] {
        let (plane, y) = divide(row, self.0[1].windows as usize);
        let (image, z) = divide(plane, self.0[0].windows as usize);
        [image as isize, z as isize, y as isize]
    }

    /// For each window of a row, how many of its taps are inside along each axis.
    #[inline]
    pub fn counts(&self, row: usize) -> impl Iterator<Item = [isize; 3]> {
        let count = |axis: &Axis, window| axis.taps_inside(window).len() as isize;
        let ([_, z, y], [depth, height, width]) = (self.locate(row), &self.0);
        let (z, y) = (count(depth, z), count(height, y));
        (0..width.windows).map(move |x| [z, y, count(width, x)])
    }

    /// Visits a row in stretches of windows that have the same taps inside. A window must have at
    /// most [`MAX_TAPS`], and the input must have elements.
    #[cfg(all(feature = "alloc", not(target_os = "none")))]
    #[inline(always)]
    pub fn for_each_stretch(
        &self,
        row: usize,
        channels: usize,
        mut visit: impl FnMut(Stretch<'_>),
    ) {
        let [depth, height, width] = &self.0;
        let [image, z, y] = self.locate(row);
        let extent = (width.taps - 1) * width.dilation;
        let whole = within(-width.pad, width.stride, width.windows, width.cells - extent);
        let mut x = 0;
        while x < width.windows {
            let mut taps = heapless::Vec::<usize, MAX_TAPS>::new();
            let along = width.taps_inside(x);
            for tap_z in depth.taps_inside(z) {
                let plane = image * depth.cells + depth.origin(z) + tap_z * depth.dilation;
                for tap_y in height.taps_inside(y) {
                    let line = plane * height.cells + height.origin(y) + tap_y * height.dilation;
                    for tap in along.clone() {
                        let cell = line * width.cells + width.origin(x) + tap * width.dilation;
                        taps.push(cell as usize * channels).expect("at most MAX_TAPS");
                    }
                }
            }
            let end = if whole.contains(&x) { whole.end } else { x + 1 };
            let step = width.stride.min(width.cells) as usize * channels;
            visit(Stretch { windows: x as usize..end as usize, taps: &taps, step });
            x = end;
        }
    }

    /// Visits the lines of a row, in the order of their taps. The input must have elements.
    #[inline(always)]
    pub fn for_each_line(&self, row: usize, mut visit: impl FnMut(Line)) {
        let [depth, height, width] = &self.0;
        let [image, z, y] = self.locate(row);
        for tap_z in depth.taps_inside(z) {
            let plane = image * depth.cells + depth.origin(z) + tap_z * depth.dilation;
            for tap_y in height.taps_inside(y) {
                let cells = plane * height.cells + height.origin(y) + tap_y * height.dilation;
                let mut tap = 0;
                while tap < width.taps {
                    let origin = tap * width.dilation - width.pad;
                    let windows = within(origin, width.stride, width.windows, width.cells);
                    if !windows.is_empty() {
                        visit(Line {
                            first_window: windows.start as usize,
                            windows: (windows.end - windows.start) as usize,
                            first_cell: (cells * width.cells
                                + (origin + windows.start * width.stride))
                                as usize,
                            stride: width.stride.min(width.cells) as usize,
                            tap: [tap_z, tap_y, tap],
                        });
                        tap += 1;
                    } else if windows.start == 0 {
                        break;
                    } else {
                        // A huge kernel is mostly outside: skip to where the next window enters.
                        tap = width.taps_inside(windows.start - 1).start.max(tap + 1);
                    }
                }
            }
        }
    }
}

impl Line {
    /// The line's windows in `row`, each with its cell of `cells`. They have these many channels.
    #[inline(always)]
    pub fn pairs<'a, T>(
        &self,
        (row, window_len): (&'a mut [T], usize),
        (cells, cell_len): (&'a [T], usize),
    ) -> impl Iterator<Item = (&'a mut [T], &'a [T])> {
        let row = row.get_mut(self.first_window * window_len..).unwrap_or_default();
        let (first, step) = (self.first_cell * cell_len, self.stride * cell_len);
        let windows = (0..self.windows).zip(rows_mut(row, window_len));
        windows.map(move |(index, window)| (window, part(cells, first + index * step, cell_len)))
    }
}

/// Has `f` fold each element of `from` into its fellow in `into`. Channels are often few, so this
/// goes by short vectors.
#[inline(always)]
pub(crate) fn fold_channels<T: Copy>(into: &mut [T], from: &[T], f: impl Fn(&mut T, T) + Copy) {
    #[inline(always)]
    fn by<'a, T: Copy, const LANES: usize>(
        (into, from): (&'a mut [T], &'a [T]),
        f: impl Fn(&mut T, T),
    ) -> (&'a mut [T], &'a [T]) {
        let ((into, into_rest), (from, from_rest)) =
            (into.as_chunks_mut::<LANES>(), from.as_chunks::<LANES>());
        for (into, &from) in into.iter_mut().zip(from) {
            let mut folded = *into;
            (0..LANES).for_each(|lane| f(&mut folded[lane], from[lane]));
            *into = folded;
        }
        (into_rest, from_rest)
    }
    let (into, from) = match cfg!(target_os = "none") {
        true => (into, from),
        false => by::<T, 4>(by::<T, 8>((into, from), f), f),
    };
    into.iter_mut().zip(from).for_each(|(into, &from)| f(into, from));
}
