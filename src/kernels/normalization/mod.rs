//! Scaling each row by a measure of itself, in plain loops that give the same bits on every
//! processor.

mod local;
#[cfg(all(feature = "alloc", not(target_os = "none")))]
mod vectors;

pub(crate) use local::Response;

use super::{
    Float,
    product::add_to,
    runs::{rows, rows_mut},
    spread::{Spread, length_of, scaled_squares},
    vectorized,
};

/// How rows are normalised.
#[derive(Clone, Copy)]
pub(crate) struct Scores<'a, T> {
    pub width: usize,
    /// What keeps the divisor from 0.
    pub epsilon: T,
    /// What each row is multiplied by afterwards, or nothing.
    pub gain: &'a [T],
    /// What is then added to it, or nothing.
    pub bias: &'a [T],
}

impl<T: Float> Scores<'_, T> {
    /// Each element's distance from the mean of its row, in deviations.
    pub fn standard(self, y: &mut [T], x: &[T]) {
        self.by_rows(
            y,
            x,
            #[inline(always)]
            |y, x| self.write_standard(y, x, Spread::of(x)),
        );
    }

    /// Each element over the root of the mean of its row's squares.
    pub fn over_root_mean_square(self, y: &mut [T], x: &[T]) {
        self.by_rows(
            y,
            x,
            #[inline(always)]
            |y, x| {
                let (squares, scale) = scaled_squares(x);
                let variance = squares / length_of(x);
                self.write_standard(
                    y,
                    x,
                    Spread { scale, pivot: T::ZERO, offset: T::ZERO, variance },
                );
            },
        );
    }

    /// Each element over the length of its row, or over epsilon if that is greater.
    pub fn over_length(self, y: &mut [T], x: &[T]) {
        self.by_rows(
            y,
            x,
            #[inline(always)]
            |y, x| {
                let (squares, scale) = scaled_squares(x);
                let (scale, divisor) = match squares.sqrt() {
                    length if length < self.epsilon * scale => (T::ONE, self.epsilon),
                    length if length == T::ZERO => (scale, T::ONE),
                    length => (scale, length),
                };
                y.iter_mut().zip(x).for_each(|(y, &x)| *y = x * scale / divisor);
                self.finish(y);
            },
        );
    }

    #[inline(always)]
    fn by_rows(self, y: &mut [T], x: &[T], write: impl Fn(&mut [T], &[T])) {
        vectorized(
            #[inline(always)]
            || {
                for (y, x) in rows_mut(y, self.width).zip(rows(x, self.width)) {
                    write(y, x);
                }
            },
        );
    }

    #[inline(always)]
    fn write_standard(self, y: &mut [T], x: &[T], spread: Spread<T>) {
        let (Spread { scale, pivot, offset, .. }, factor) =
            (spread, spread.inverse_deviation(self.epsilon));
        for (y, &x) in y.iter_mut().zip(x) {
            *y = (x * scale - pivot - offset) * factor;
        }
        self.finish(y);
    }

    /// Applies any gain and bias to a row.
    #[inline(always)]
    fn finish(self, y: &mut [T]) {
        for (y, &gain) in y.iter_mut().zip(self.gain) {
            *y *= gain;
        }
        add_to(y, self.bias);
    }
}
