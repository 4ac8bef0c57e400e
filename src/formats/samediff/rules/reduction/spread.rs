//! The mean and the deviation of a row, however large, small or far from zero its elements are.

use crate::kernels::{Float, sum_of};

/// The mean and the variance of a row whose elements have been multiplied by `scale`.
#[derive(Clone, Copy)]
pub(crate) struct Spread<T> {
    /// A power of two. It is 1 unless the squares would overflow or underflow.
    pub scale: T,
    /// The mean, rounded.
    pub pivot: T,
    /// What that rounding lost, which can be as large as the deviation.
    pub offset: T,
    pub variance: T,
}

impl<T: Float> Spread<T> {
    /// Measures a row. Its variance is NaN if it is empty or an element is not finite.
    #[inline(always)]
    pub fn of(row: &[T]) -> Self {
        let plain = Self::at_scale(row, T::ONE);
        if is_safe(plain.variance) { plain } else { Self::rescaled(row) }
    }

    /// From the mean of the elements' distances from `pivot`, and the mean of their squares.
    #[inline(always)]
    pub fn around(pivot: T, [offset, square]: [T; 2], scale: T) -> Self {
        Self { scale, pivot, offset, variance: (square - offset * offset).larger(T::ZERO) }
    }

    #[inline(always)]
    fn at_scale(row: &[T], scale: T) -> Self {
        let count: T = length_of(row);
        // Counting from an element makes the mean of a constant row exact.
        let first = row.first().map_or(T::ZERO, |&first| first * scale);
        let pivot = first + sum_of(row, |x| x * scale - first) / count;
        let offset = sum_of(row, |x| x * scale - pivot) / count;
        let square = sum_of(row, |x| (x * scale - pivot) * (x * scale - pivot)) / count;
        Self::around(pivot, [offset, square], scale)
    }

    /// Measures a row whose plain variance is not [safe](is_safe).
    #[inline(never)]
    pub fn rescaled(row: &[T]) -> Self {
        let spread = Self::at_scale(row, scale_for(row));
        match spread.variance.is_nan() {
            true => Self { pivot: sum_of(row, |x| x), offset: T::ZERO, scale: T::ONE, ..spread },
            false => spread,
        }
    }

    /// The mean of the row itself.
    #[inline(always)]
    pub fn mean(self) -> T {
        (self.pivot + self.offset) / self.scale
    }

    /// What makes a scaled distance from the mean a standard score, with `epsilon` added to the
    /// row's own variance. If that leaves it at 0, every score is 0.
    #[inline(always)]
    pub fn inverse_deviation(self, epsilon: T) -> T {
        let padding = epsilon * self.scale * self.scale;
        match self.variance + padding {
            variance if variance == T::ZERO => T::ZERO,
            // The row was scaled up, and its variance is nothing beside epsilon.
            _ if padding == T::HIGHEST => T::ONE / epsilon.sqrt() / self.scale,
            variance => T::ONE / variance.sqrt(),
        }
    }
}

/// The square root of the sum of the squares.
#[inline(always)]
pub(crate) fn norm_of<T: Float>(row: &[T]) -> T {
    let squares = sum_of(row, |x| x * x);
    if is_safe(squares / length_of(row)) {
        return squares.sqrt();
    }
    let scale = scale_for(row);
    sum_of(row, |x| (x * scale) * (x * scale)).sqrt() / scale
}

#[inline(always)]
pub(crate) fn length_of<T: Float>(row: &[T]) -> T {
    use crate::array::Element;
    (row.len() as u64).cast()
}

/// Whether a mean of squares is finite, and too large to have lost digits to underflow.
#[inline(always)]
pub(crate) fn is_safe<T: Float>(square: T) -> bool {
    square >= T::from_f64(1e-30) && square < T::HIGHEST
}

/// A power of two that brings the greatest magnitude near 1, or as near as it can.
fn scale_for<T: Float>(row: &[T]) -> T {
    let step = T::from_f64(65536.);
    let largest = row.iter().fold(T::ZERO, |largest, x| largest.larger(x.magnitude()));
    let mut scale = T::ONE;
    if largest > T::ZERO && largest < T::HIGHEST {
        while largest * scale > step {
            scale = scale / step;
        }
        while largest * scale < T::ONE && scale * step < T::HIGHEST {
            scale *= step;
        }
    }
    scale
}
