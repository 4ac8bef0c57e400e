//! The mean and the deviation of a row, however large, small or far from zero its elements are.

use super::{Element, Float, terms::Terms};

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
    pub fn of(row: impl Terms<T>) -> Self {
        let plain = Self::at_scale(row, T::ONE);
        if is_safe(plain.variance) { plain } else { Self::rescaled(row) }
    }

    /// From the mean of the elements' distances from `pivot`, and the mean of their squares.
    #[inline(always)]
    pub fn around(pivot: T, [offset, square]: [T; 2], scale: T) -> Self {
        Self { scale, pivot, offset, variance: (square - offset * offset).larger(T::ZERO) }
    }

    #[inline(always)]
    fn at_scale(row: impl Terms<T>, scale: T) -> Self {
        let count: T = length_of(row);
        // Counting from an element makes the mean of a constant row exact.
        let first = row.head().map_or(T::ZERO, |first| first * scale);
        let pivot = first + row.total(|x| x * scale - first) / count;
        let offset = row.total(|x| x * scale - pivot) / count;
        let square = row.total(|x| (x * scale - pivot) * (x * scale - pivot)) / count;
        Self::around(pivot, [offset, square], scale)
    }

    /// Measures a row whose plain variance is not [safe](is_safe).
    #[inline(never)]
    pub fn rescaled(row: impl Terms<T>) -> Self {
        let spread = Self::at_scale(row, scale_for(row));
        match spread.variance.is_nan() {
            true => Self { pivot: row.total(|x| x), offset: T::ZERO, scale: T::ONE, ..spread },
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

/// The sum of the squares once the elements are multiplied by a [scale](Spread::scale), and that.
#[inline(always)]
pub(crate) fn scaled_squares<T: Float>(row: impl Terms<T>) -> (T, T) {
    let squares = row.total(|x| x * x);
    if is_safe(squares / length_of(row)) {
        return (squares, T::ONE);
    }
    let scale = scale_for(row);
    (row.total(|x| (x * scale) * (x * scale)), scale)
}

#[inline(always)]
pub(crate) fn length_of<T: Float>(row: impl Terms<T>) -> T {
    (row.count() as u64).cast()
}

/// One number that describes a row. A corrected one divides by n - 1, or for one element by 1.
#[derive(Clone, Copy)]
pub(crate) enum Statistic {
    Mean,
    Variance {
        is_corrected: bool,
    },
    Deviation {
        is_corrected: bool,
    },
    /// The square root of the sum of the squares.
    Norm,
}

impl Statistic {
    /// Of an empty row, the norm is 0 and the others are NaN.
    #[inline(always)]
    pub fn of<T: Float>(self, row: impl Terms<T>) -> T {
        let is_corrected = match self {
            Self::Norm => {
                let (squares, scale) = scaled_squares(row);
                return squares.sqrt() / scale;
            }
            _ if row.count() == 0 => return f32::NAN.cast(),
            Self::Mean => false,
            Self::Variance { is_corrected } | Self::Deviation { is_corrected } => is_corrected,
        };
        let (spread @ Spread { scale, mut variance, .. }, count) =
            (Spread::of(row), length_of(row));
        if is_corrected && row.count() > 1 {
            variance *= count / (count - T::ONE);
        }
        match self {
            Self::Variance { .. } => variance / scale / scale,
            Self::Deviation { .. } => variance.sqrt() / scale,
            _ => spread.mean(),
        }
    }
}

/// Whether a mean of squares is finite, and too large to have lost digits to underflow.
#[inline(always)]
pub(crate) fn is_safe<T: Float>(square: T) -> bool {
    square >= T::from_f64(1e-30) && square < T::HIGHEST
}

/// A power of two that brings the greatest magnitude near 1, or as near as it can.
fn scale_for<T: Float>(row: impl Terms<T>) -> T {
    let step = T::from_f64(65536.);
    let largest = row.fold(T::ZERO, |largest, x| largest.larger(x.magnitude()));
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
