//! The largest and the mean of each window, in images whose channels come last.

use core::cmp::Ordering;

use super::{
    Float, Number,
    runs::{copy, rows_mut},
    sweep::{Sweep, fold_channels},
    vectorized,
};

/// The windows of a pool, and the channels of each cell.
#[derive(Clone, Copy)]
pub(crate) struct Pooling {
    pub sweep: Sweep,
    pub channels: usize,
}

impl Pooling {
    /// The elements in a row of the result.
    pub fn row_len(&self) -> usize {
        self.sweep.width() * self.channels
    }

    /// Writes whole rows from the one with index `first` on. A window with no tap inside
    /// gives the least value.
    pub fn largest<T: Number>(&self, x: &[T], first: usize, y: &mut [T]) {
        let raise = |best: &mut T, next: T| {
            if cfg!(not(target_os = "none")) {
                *best = best.larger(next);
            } else if (*best).partial_cmp(&next).is_none_or(Ordering::is_lt) && !best.is_nan() {
                // Without vectors, these branches mostly save a comparison and a store.
                *best = next;
            }
        };
        self.fold(x, (first, y), (T::LOWEST, raise));
    }

    /// As [`largest`](Self::largest). Each sum is divided by the taps that `counted` has inside.
    pub fn mean<T: Float>(&self, x: &[T], counted: &Sweep, first: usize, y: &mut [T]) {
        self.fold(x, (first, y), (T::ZERO, |sum, term| *sum += term));
        if x.is_empty() {
            return;
        }
        let float = |count: isize| crate::kernels::Element::cast::<T>(count as i32);
        for (index, row) in rows_mut(y, self.row_len()).enumerate() {
            for (sums, [z, y, x]) in rows_mut(row, self.channels).zip(counted.counts(first + index))
            {
                let count = (float(z) * float(y) * float(x)).larger(T::ONE);
                sums.iter_mut().for_each(|sum| *sum = *sum / count);
            }
        }
    }

    /// Folds each window from `start`, in the order of its taps.
    fn fold<T: Number>(
        &self,
        x: &[T],
        (first, y): (usize, &mut [T]),
        (start, fold): (T, impl Fn(&mut T, T) + Copy),
    ) {
        let Self { ref sweep, channels } = *self;
        if x.is_empty() {
            return y.fill(start);
        }
        let rows = (first..).zip(rows_mut(y, self.row_len()));
        #[cfg(all(feature = "alloc", not(target_os = "none")))]
        if const { matches!(T::DTYPE, crate::DType::F32) }
            && super::stretches::suit(sweep, channels)
        {
            for row in rows {
                super::stretches::fold_row(sweep, row, (x, channels), (start, fold));
            }
            return;
        }
        vectorized(
            #[inline(always)]
            || {
                for (index, row) in rows {
                    let mut is_begun = false;
                    sweep.for_each_line(
                        index,
                        #[inline(always)]
                        |line| {
                            // An extreme can start from a first tap that every window has inside.
                            if !core::mem::replace(&mut is_begun, true) {
                                if start != T::ZERO && line.windows == sweep.width() {
                                    let pairs = line.pairs((row, channels), (x, channels));
                                    return pairs.for_each(|(into, cell)| copy(into, cell));
                                }
                                row.fill(start);
                            }
                            for (into, cell) in line.pairs((row, channels), (x, channels)) {
                                fold_channels(into, cell, fold);
                            }
                        },
                    );
                    if !is_begun {
                        row.fill(start);
                    }
                }
            },
        );
    }
}
