//! Standard scores in explicit vectors, for hosts.
//!
//! Each pass goes over a batch of rows before the next begins. A pass ends a row by folding a
//! vector's lanes, which is slow, and so the next row can be under way meanwhile.

use pulp::{Arch, Simd, WithSimd};

use super::Scores;
use crate::kernels::{
    spread::{Spread, is_safe},
    vector::{Row, store_last},
};

/// The most rows in a batch.
const ROWS: usize = 32;

/// About the most elements in a batch, which then stays in the first-level cache.
const ELEMENTS: usize = 2048;

struct Job<'a>(Scores<'a, f32>, &'a mut [f32], &'a [f32]);

impl WithSimd for Job<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(scores, y, x) = self;
        let batch = scores.width * (ELEMENTS / scores.width).clamp(1, ROWS);
        for (y, x) in y.chunks_mut(batch).zip(x.chunks(batch)) {
            scores.write_batch(simd, y, x);
        }
    }
}

impl Scores<'_, f32> {
    /// For rows that fill the widest vector.
    pub fn in_vectors(self, arch: Arch, y: &mut [f32], x: &[f32]) {
        arch.dispatch(Job(self, y, x));
    }

    #[inline(always)]
    fn write_batch<S: Simd>(self, simd: S, y: &mut [f32], x: &[f32]) {
        let (rows, share) = (x.chunks_exact(self.width), 1. / self.width as f32);
        let (mut pivots, mut moments) = ([0.; ROWS], [[0.; 2]; ROWS]);
        for (pivot, row) in pivots.iter_mut().zip(rows.clone()) {
            // Counting from an element makes the mean of a constant row exact.
            let first = simd.splat_f32s(row[0]);
            let sum = Row::new(simd, row).sum_of(
                #[inline(always)]
                |x| simd.sub_f32s(x, first),
            );
            *pivot = row[0] + sum * share;
        }
        for ((moments, &pivot), row) in moments.iter_mut().zip(&pivots).zip(rows.clone()) {
            let pivot = simd.splat_f32s(pivot);
            let [sum, squares] = Row::new(simd, row).sums_of(
                #[inline(always)]
                |x| {
                    let distance = simd.sub_f32s(x, pivot);
                    [distance, simd.mul_f32s(distance, distance)]
                },
            );
            *moments = [sum * share, squares * share];
        }
        for (index, (y, x)) in y.chunks_exact_mut(self.width).zip(rows).enumerate() {
            let spread = Spread::around(pivots[index], moments[index], 1.);
            match is_safe(spread.variance) {
                true => self.write_vectors(simd, y, Row::new(simd, x), spread),
                false => self.write_standard(y, x, Spread::rescaled(x)),
            }
        }
    }

    #[inline(always)]
    fn write_vectors<S: Simd>(self, simd: S, y: &mut [f32], x: Row<'_, S>, of: Spread<f32>) {
        let factor = 1. / crate::kernels::Float::sqrt(of.variance + self.epsilon);
        let line = [of.pivot, factor, -of.offset * factor];
        if self.gain.is_empty() || self.bias.is_empty() {
            x.map_into(
                y,
                #[inline(always)]
                |x| score(simd, x, line),
            );
            return self.finish(y);
        }
        let (gain, bias) = (Row::new(simd, self.gain), Row::new(simd, self.bias));
        let inputs = x.body.iter().zip(gain.body).zip(bias.body);
        for (y, ((&x, &gain), &bias)) in S::as_mut_simd_f32s(y).0.iter_mut().zip(inputs) {
            *y = simd.mul_add_e_f32s(score(simd, x, line), gain, bias);
        }
        store_last::<S>(y, simd.mul_add_e_f32s(score(simd, x.last, line), gain.last, bias.last));
    }
}

#[inline(always)]
fn score<S: Simd>(simd: S, x: S::f32s, [pivot, factor, shift]: [f32; 3]) -> S::f32s {
    let distance = simd.sub_f32s(x, simd.splat_f32s(pivot));
    simd.mul_add_e_f32s(distance, simd.splat_f32s(factor), simd.splat_f32s(shift))
}

#[cfg(test)]
mod tests {
    use alloc::{vec, vec::Vec};

    use super::Scores;
    use crate::kernels::vector::instruction_sets;

    /// Holds every instruction set to the portable loops in `f64`.
    fn check(x: &[f32], width: usize) {
        let widened = |run: &[f32]| run.iter().copied().map(f64::from).collect::<Vec<_>>();
        let ramp: Vec<f32> = (0..width).map(|at| (at % 7) as f32 * 0.3 - 1.).collect();
        for (gain, bias) in [(&[][..], &[][..]), (&ramp, &[]), (&ramp, &ramp)] {
            let mut expected = vec![0.; x.len()];
            Scores { width, epsilon: 0., gain: &widened(gain), bias: &widened(bias) }
                .standard(&mut expected, &widened(x));
            for arch in instruction_sets() {
                let mut y = vec![f32::MAX; x.len()];
                Scores { width, epsilon: 0., gain, bias }.in_vectors(arch, &mut y, x);
                for (found, &wanted) in widened(&y).into_iter().zip(&expected) {
                    let is_close = (found - wanted).abs() <= 1e-5 * (wanted.abs() + 1.);
                    let is_right = is_close || found.is_nan() && wanted.is_nan();
                    assert!(is_right, "{found}, not {wanted}, in {width} on {arch:?}");
                }
            }
        }
    }

    #[test]
    fn rows_of_any_width_agree_with_plain_loops() {
        let mut rng = fastrand::Rng::with_seed(1);
        for width in (16..=66).chain([255, 2048, 4097, 20_011]) {
            let len = (3000 / width + 1) * width;
            check(&(0..len).map(|_| rng.f32() - 0.3).collect::<Vec<_>>(), width);
        }
    }

    #[test]
    fn special_values_stay_in_their_rows() {
        for special in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -1e9, 3e38, 0.1] {
            for (width, place) in
                [16, 21, 40].into_iter().flat_map(|it| [it; 40].into_iter().zip(0..it))
            {
                // A row with one such value, an ordinary row, and a row of nothing else.
                let mut x: Vec<f32> = (0..3 * width).map(|at| (at % 5) as f32).collect();
                x[place] = special;
                x[2 * width..].fill(special);
                check(&x, width);
            }
        }
    }
}
