//! Softmax and its logarithm, in plain loops that give the same bits on every processor.

#[cfg(all(feature = "alloc", not(target_os = "none")))]
pub(crate) mod vectors;

use super::{
    Float, largest_of,
    runs::{rows, rows_mut},
    sum_of, vectorized,
};

/// About how many elements should go through all of a kernel's passes together, so that they stay
/// in the first-level cache.
#[cfg(feature = "alloc")]
pub(crate) const BATCH: usize = 2048;

/// Moves each row so that its greatest element is zero, and takes the powers of that.
#[inline(always)]
fn shifted_powers<T: Float>(y: &mut [T], x: &[T], width: usize) {
    for (y, x) in rows_mut(y, width).zip(rows(x, width)) {
        let largest = largest_of(x);
        for (y, &x) in y.iter_mut().zip(x) {
            *y = x - largest;
        }
    }
    // This pass ignores the ends of rows, so that short ones fill whole vectors too.
    for y in y {
        *y = y.exp_of_nonpositive();
    }
}

/// The softmax of each row of `width` elements.
pub(crate) fn softmax<T: Float>(y: &mut [T], x: &[T], width: usize) {
    vectorized(
        #[inline(always)]
        || {
            shifted_powers(y, x, width);
            for row in rows_mut(y, width) {
                let scale = T::ONE / sum_of(row, |power| power);
                for y in row {
                    *y *= scale;
                }
            }
        },
    );
}

/// The logarithm of a row's powers, of which those that are 1 have been summed apart. So a greatest
/// element that is far above the others still gets a result that is not 0.
#[inline(always)]
fn logarithm_of_sum<T: Float>(ones: T, rest: T) -> T {
    (ones - T::ONE + rest).ln_1p_of_nonnegative()
}

/// The logarithm of the softmax.
pub(crate) fn log_softmax<T: Float>(y: &mut [T], x: &[T], width: usize) {
    vectorized(
        #[inline(always)]
        || {
            shifted_powers(y, x, width);
            for (y, x) in rows_mut(y, width).zip(rows(x, width)) {
                let ones = sum_of(y, |power| if power == T::ONE { power } else { T::ZERO });
                let rest = sum_of(y, |power| if power == T::ONE { T::ZERO } else { power });
                let (largest, logarithm) = (largest_of(x), logarithm_of_sum(ones, rest));
                for (y, &x) in y.iter_mut().zip(x) {
                    *y = x - largest - logarithm;
                }
            }
        },
    );
}
