//! Convolutions of images whose channels come last.

use super::{
    Number,
    product::{Factor, Loops, TILE, start_from},
    runs::{copy, divide, part, part_mut, rows_mut},
    sweep::{Axis, Sweep, fold_channels},
    vectorized,
    walk::Walk,
};

/// A convolution as a product of its weights with overlapping patches of its input.
///
/// An input that needs padding goes through scratch a *band* at a time: the cells under a few
/// windows of the first spatial axis.
#[derive(Clone, Copy)]
pub(crate) struct Patches {
    pub sweep: Sweep,
    pub channels: usize,
    pub filters: usize,
    pub groups: usize,
}

impl Patches {
    fn is_padded(&self) -> bool {
        self.sweep.0.iter().any(|axis| axis.pad > 0 || axis.span() - axis.pad > axis.cells)
    }

    /// The band from this window on, if there is one.
    fn band(&self, first: isize) -> Option<Sweep> {
        let mut band = self.sweep;
        match band.0.iter_mut().find(|axis| axis.windows > 1) {
            Some(axis) if first < axis.windows => {
                axis.pad -= first * axis.stride;
                axis.windows = (axis.windows - first).min(TILE as isize);
            }
            None if first == 0 => {}
            _ => return None,
        }
        Some(band)
    }

    /// The elements of scratch that [`convolve`](Self::convolve) needs for a result with elements.
    pub fn scratch(&self) -> Option<usize> {
        let mut axes = self.band(0).filter(|_| self.is_padded()).into_iter().flat_map(|it| it.0);
        let channels = if self.is_padded() { self.channels } else { 0 };
        axes.try_fold(channels, |len, axis| len.checked_mul(axis.span() as usize))
    }

    /// The weights are `[taps.., channels / groups, filters]`, and the bias may be empty.
    pub fn convolve<T: Number>(
        &self,
        [x, weights, bias]: [&[T]; 3],
        y: &mut [T],
        scratch: &mut [T],
    ) {
        let image_len = self.sweep.cells().wrapping_mul(self.channels);
        for (index, mut y) in rows_mut(y, self.sweep.windows() * self.filters).enumerate() {
            let image = part(x, index * image_len, image_len);
            if !self.is_padded() {
                self.multiply(&self.sweep, [image, weights, bias], y);
                continue;
            }
            let mut first = 0;
            while let Some(mut band) = self.band(first)
                && let Some((out, rest)) = y.split_at_mut_checked(band.windows() * self.filters)
            {
                self.cover(&band, image, scratch);
                band.0.iter_mut().for_each(|axis| (axis.cells, axis.pad) = (axis.span(), 0));
                self.multiply(&band, [scratch, weights, bias], out);
                (y, first) = (rest, first + TILE as isize);
            }
        }
    }

    /// Copies the cells from a band's first tap to its last, with zeros for those outside the image.
    fn cover<T: Number>(&self, band: &Sweep, image: &[T], covered: &mut [T]) {
        let [depth, height, width] = &band.0;
        let inside = |axis: &Axis| axis.pad.max(0)..(axis.cells + axis.pad).min(axis.span());
        let (across, channels) = (inside(width), self.channels);
        covered.fill(T::ZERO);
        if across.is_empty() || channels == 0 {
            return;
        }
        for z in inside(depth) {
            for y in inside(height) {
                let to = (z * height.span() + y) * width.span() + across.start;
                let line = (z - depth.pad) * height.cells + y - height.pad;
                let from = line * width.cells + across.start - width.pad;
                let len = across.len() * channels;
                let to = part_mut(covered, to as usize * channels, len);
                copy(to, part(image, from as usize * channels, len));
            }
        }
    }

    /// For windows whose taps are all inside the image.
    fn multiply<T: Number>(&self, sweep: &Sweep, [image, weights, bias]: [&[T]; 3], y: &mut [T]) {
        let ((channels, _), (filters, _)) =
            (divide(self.channels, self.groups), divide(self.filters, self.groups));
        let [batch, rows, depth, columns] = [const { Walk::new() }; 4];
        let mut loops = Loops { batch, rows, depth, columns };
        let mut cell_step = sweep.cells().wrapping_mul(self.channels);
        let (mut tap_step, mut start) = (weights.len(), 0_usize);
        for axis in &sweep.0 {
            cell_step = divide(cell_step, axis.cells as usize).0;
            tap_step = divide(tap_step, axis.taps as usize).0;
            let cells = |count: isize| cell_step.wrapping_mul(count as usize);
            loops.rows.nest(axis.windows as usize, [cells(axis.stride), 0]);
            loops.depth.nest(axis.taps as usize, [cells(axis.dilation), tap_step]);
            start = start.wrapping_add(cells(-axis.pad));
        }
        loops.depth.nest(channels, [1, self.filters]);
        loops.columns.nest(filters, [0, 1]);
        for group in 0..self.groups {
            let left = Factor { memory: image, start: start.wrapping_add(group * channels) };
            let right = Factor { memory: weights, start: group * filters };
            let y = y.get_mut(group * filters..).unwrap_or_default();
            loops.multiply([left, right], part(bias, group * filters, filters), (y, self.filters));
        }
    }
}

/// A convolution that keeps each channel to itself.
#[derive(Clone, Copy)]
pub(crate) struct Depthwise {
    pub sweep: Sweep,
    pub channels: usize,
    pub multiplier: usize,
}

impl Depthwise {
    /// The elements in a row of the result.
    pub fn row_len(&self) -> usize {
        self.sweep.width() * self.channels * self.multiplier
    }

    /// Writes whole rows, from the one with index `first` on. The bias may be empty.
    pub fn convolve<T: Number>(&self, [x, weights, bias]: [&[T]; 3], first: usize, y: &mut [T]) {
        let Self { ref sweep, channels, multiplier } = *self;
        let filters = channels * multiplier;
        for (index, row) in rows_mut(y, self.row_len()).enumerate() {
            start_from(bias, row);
            if x.is_empty() {
                continue;
            }
            sweep.for_each_line(first + index, |line| {
                let weights = part(weights, sweep.tap(&line) * filters, filters);
                vectorized(
                    #[inline(always)]
                    || {
                        for (sums, cell) in line.pairs((row, filters), (x, channels)) {
                            accumulate(sums, cell, weights, multiplier);
                        }
                    },
                );
            });
        }
    }
}

#[inline(always)]
fn accumulate<T: Number>(sums: &mut [T], cell: &[T], weights: &[T], multiplier: usize) {
    if multiplier == 1 {
        for ((sum, &weight), &value) in sums.iter_mut().zip(weights).zip(cell) {
            *sum = sum.plus(value.times(weight));
        }
        return;
    }
    for (channel, (sums, &value)) in rows_mut(sums, multiplier).zip(cell).enumerate() {
        for (sum, &weight) in sums.iter_mut().zip(part(weights, channel * multiplier, multiplier)) {
            *sum = sum.plus(value.times(weight));
        }
    }
}

/// For a transposed convolution: adds the shares of the windows in row `index`, which are
/// `[windows, taps.., channels]`, to the cells that they fall on.
pub(crate) fn overlap<T: Number>(
    sweep: &Sweep,
    (index, shares): (usize, &[T]),
    (y, channels): (&mut [T], usize),
) {
    let (window_len, _) = divide(shares.len(), sweep.width());
    sweep.for_each_line(index, |line| {
        for turn in 0..line.windows {
            let cell = part_mut(y, (line.first_cell + turn * line.stride) * channels, channels);
            let share = (line.first_window + turn) * window_len + sweep.tap(&line) * channels;
            fold_channels(cell, part(shares, share, channels), |sum, share| *sum = sum.plus(share));
        }
    });
}
