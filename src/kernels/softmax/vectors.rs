//! The softmax of `f32` rows in explicit vectors.
//!
//! Each pass goes over all the rows of a batch before the next begins. A pass ends a row by folding
//! a vector's lanes, which is slow, and so the next row can be under way meanwhile.

use pulp::{Arch, Simd, WithSimd};

use super::{BATCH, logarithm_of_sum};
use crate::{
    DType,
    kernels::vector::{MAX_LANES, Row, exp_of_nonpositive, scale},
};

/// A number for each row of a batch.
type PerRow = [f32; BATCH / MAX_LANES];

/// Without vectors, the portable loops are the faster: the compiler gives them the baseline's.
pub(crate) fn suit(dtype: DType, width: usize) -> bool {
    dtype == DType::F32 && width >= MAX_LANES && !matches!(Arch::new(), Arch::Scalar)
}

/// The softmax, or its logarithm, of one row or of at most [`BATCH`] elements.
pub(crate) fn apply<const IS_LOGARITHM: bool>(arch: Arch, y: &mut [f32], x: &[f32], width: usize) {
    struct Apply<'a, const IS_LOGARITHM: bool>(&'a mut [f32], &'a [f32], usize);

    impl<const IS_LOGARITHM: bool> WithSimd for Apply<'_, IS_LOGARITHM> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let Self(y, x, width) = self;
            if IS_LOGARITHM { log_softmax(simd, y, x, width) } else { softmax(simd, y, x, width) }
        }
    }

    arch.dispatch(Apply::<IS_LOGARITHM>(y, x, width));
}

/// What `f` makes of each row, given its index.
#[inline(always)]
fn per_row<S: Simd>(
    simd: S,
    (rows, width): (&[f32], usize),
    f: impl Fn(usize, Row<'_, S>) -> f32,
) -> PerRow {
    let mut numbers = [0.; _];
    for (index, row) in rows.chunks_exact(width).enumerate() {
        numbers[index] = f(index, Row::new(simd, row));
    }
    numbers
}

#[inline(always)]
fn largest<S: Simd>(simd: S, rows: (&[f32], usize)) -> PerRow {
    per_row(
        simd,
        rows,
        #[inline(always)]
        |_, row| row.largest(),
    )
}

#[inline(always)]
fn softmax<S: Simd>(simd: S, y: &mut [f32], x: &[f32], width: usize) {
    let largest = largest(simd, (x, width));
    for ((y, x), &largest) in y.chunks_exact_mut(width).zip(x.chunks_exact(width)).zip(&largest) {
        let largest = simd.splat_f32s(largest);
        Row::new(simd, x).map_into(
            y,
            #[inline(always)]
            |x| exp_of_nonpositive(simd, simd.sub_f32s(x, largest)),
        );
    }
    let shares = per_row(
        simd,
        (y, width),
        #[inline(always)]
        |_, row| 1. / row.sum_of(|power| power),
    );
    for (y, &share) in y.chunks_exact_mut(width).zip(&shares) {
        scale(simd, y, share);
    }
}

#[inline(always)]
fn log_softmax<S: Simd>(simd: S, y: &mut [f32], x: &[f32], width: usize) {
    let largest = largest(simd, (x, width));
    let logarithms = per_row(
        simd,
        (x, width),
        #[inline(always)]
        |index, row| {
            let largest = simd.splat_f32s(largest[index]);
            let (zero, one) = (simd.splat_f32s(0.), simd.splat_f32s(1.));
            let [ones, rest] = row.sums_of(
                #[inline(always)]
                |x| {
                    let power = exp_of_nonpositive(simd, simd.sub_f32s(x, largest));
                    let is_one = simd.equal_f32s(power, one);
                    [simd.select_f32s(is_one, one, zero), simd.select_f32s(is_one, zero, power)]
                },
            );
            logarithm_of_sum(ones, rest)
        },
    );
    for (index, (y, x)) in y.chunks_exact_mut(width).zip(x.chunks_exact(width)).enumerate() {
        let (largest, logarithm) =
            (simd.splat_f32s(largest[index]), simd.splat_f32s(logarithms[index]));
        Row::new(simd, x).map_into(
            y,
            #[inline(always)]
            |x| simd.sub_f32s(simd.sub_f32s(x, largest), logarithm),
        );
    }
}

#[cfg(test)]
mod tests {
    use alloc::{vec, vec::Vec};

    use super::{
        super::{log_softmax, softmax},
        BATCH, apply,
    };
    use crate::kernels::vector::instruction_sets;

    /// Holds every instruction set to the portable loops in `f64`, within 10⁻⁵ of each result
    /// plus `floor`.
    fn check<const IS_LOGARITHM: bool>(x: &[f32], width: usize, floor: f64) {
        let widened = |run: &[f32]| run.iter().copied().map(f64::from).collect::<Vec<_>>();
        let mut expected = vec![0.; x.len()];
        let portable = if IS_LOGARITHM { log_softmax::<f64> } else { softmax };
        portable(&mut expected, &widened(x), width);
        for arch in instruction_sets() {
            let mut y = vec![f32::MAX; x.len()];
            apply::<IS_LOGARITHM>(arch, &mut y, x, width);
            for (found, &wanted) in widened(&y).into_iter().zip(&expected) {
                let is_same = found == wanted || found.is_nan() && wanted.is_nan();
                let is_close = (found - wanted).abs() <= 1e-5 * wanted.abs() + floor;
                assert!(
                    is_same || is_close && wanted.is_finite(),
                    "{found}, not {wanted}, in {width} on {arch:?}"
                );
            }
        }
    }

    fn check_all(x: &[f32], width: usize) {
        check::<false>(x, width, 1e-37);
        check::<true>(x, width, 1e-5);
    }

    #[test]
    fn rows_of_any_width_agree_with_plain_loops() {
        let mut rng = fastrand::Rng::with_seed(1);
        for width in (16..=66).chain([255, 2048, 4097, 20_011]) {
            let len = (BATCH / width).max(1) * width;
            for spread in [1., 120.] {
                check_all(&(0..len).map(|_| (rng.f32() - 0.3) * spread).collect::<Vec<_>>(), width);
            }
        }
    }

    #[test]
    fn special_values_stay_in_their_rows() {
        for special in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -1e9, 0.1] {
            for width in [16, 21, 40] {
                // A row with one such value, an ordinary row, and a row of nothing else.
                for place in 0..width {
                    let mut x: Vec<f32> = (0..3 * width).map(|at| (at % 5) as f32).collect();
                    x[place] = special;
                    x[2 * width..].fill(special);
                    check_all(&x, width);
                }
            }
        }
    }
}
