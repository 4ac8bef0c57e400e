//! GELU of `f32` in explicit vectors, for hosts.
//!
//! With `Φ` the normal distribution, `x·Φ(x)` is `max(x, 0) - |x|·Φ(-|x|)`. That takes one
//! polynomial and one power, where the error function takes two polynomials and a power.

use pulp::{Arch, Simd, WithSimd};

use super::vector::exp_of_nonpositive;

/// ln Φ(-a), with the highest power first. It is a minimax fit of `a·Φ(-a)` to within 3·10⁻⁸, and
/// keeps falling as far as [`LAST`].
#[expect(clippy::approx_constant, reason = "ln Φ(0) is -ln 2, but this is a fit")]
const LN_TAIL: [f32; 9] = [
    -1.5074468e-6,
    2.1961077e-5,
    -0.000104532024,
    -0.00015178505,
    0.0049666245,
    -0.03643351,
    -0.31828475,
    -0.79788697,
    -0.6931471,
];

/// From here on, the power is 0.
const LAST: f32 = 14.;

/// Each step is taken for all the vectors before the next, so that their long chains overlap.
#[inline(always)]
fn gelu<S: Simd, const N: usize>(simd: S, vectors: &mut [S::f32s; N]) {
    let (mut sizes, mut logarithms) = (*vectors, [simd.splat_f32s(LN_TAIL[0]); N]);
    for size in &mut sizes {
        *size = simd.min_f32s(simd.abs_f32s(*size), simd.splat_f32s(LAST));
    }
    for &coefficient in &LN_TAIL[1..] {
        for (logarithm, &size) in logarithms.iter_mut().zip(&sizes) {
            *logarithm = simd.mul_add_e_f32s(*logarithm, size, simd.splat_f32s(coefficient));
        }
    }
    let half = simd.splat_f32s(0.5);
    for ((x, size), logarithm) in vectors.iter_mut().zip(sizes).zip(logarithms) {
        // Unlike a maximum, this keeps NaN on every processor.
        let positive = simd.mul_add_e_f32s(simd.abs_f32s(*x), half, simd.mul_f32s(*x, half));
        *x = simd.sub_f32s(positive, simd.mul_f32s(size, exp_of_nonpositive(simd, logarithm)));
    }
}

/// Replaces each element with its GELU, which does not depend on its place in the run.
pub(crate) fn in_place(arch: Arch, run: &mut [f32]) {
    struct Apply<'a>(&'a mut [f32]);

    impl WithSimd for Apply<'_> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let (vectors, rest) = S::as_mut_simd_f32s(self.0);
            let (fours, others) = vectors.as_chunks_mut::<4>();
            for four in fours {
                gelu(simd, four);
            }
            let mut last = simd.partial_load_f32s(rest);
            for vector in others.iter_mut().chain([&mut last]) {
                gelu(simd, core::array::from_mut(vector));
            }
            simd.partial_store_f32s(rest, last);
        }
    }

    arch.dispatch(Apply(run));
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use crate::kernels::vector::instruction_sets;

    #[test]
    fn it_is_close_to_libm_on_every_instruction_set() {
        let special = [f32::NAN, f32::INFINITY, f32::MAX, f32::MIN, 1e-20, -1e-20, 30., -30.];
        let x: Vec<f32> = (-16_000..=16_000).map(|it| it as f32 / 1001.).chain(special).collect();
        for arch in instruction_sets() {
            let mut y = x.clone();
            super::in_place(arch, &mut y);
            for (x, found) in x.iter().zip(y).map(|(&x, y)| (f64::from(x), f64::from(y))) {
                let wanted = x * libm::erfc(-x * core::f64::consts::FRAC_1_SQRT_2) / 2.;
                let is_close = (found - wanted).abs() <= 2e-7 * wanted.max(x.abs().min(0.5));
                let is_same = found == wanted || found.is_nan() && wanted.is_nan();
                assert!(is_close || is_same, "{x} gave {found}, not {wanted}, on {arch:?}");
            }
        }
    }
}
