//! Transcendental functions of `f32`, without branches, tables or calls.
//!
//! Nothing is fused, so every processor gives the same bits. The polynomials of `exp` and `erf` are
//! minimax fits over the ranges stated, with the highest power first.

use core::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::Number;

/// ln 2 in two parts, the first so short that its product with any exponent is exact.
pub(super) const LN_2_HIGH: f32 = f32::from_bits(LN_2.to_bits() & !0xFFF);
pub(super) const LN_2_LOW: f32 = (core::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;

pub(super) const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// Adding this rounds a small number to an integer, which is left in the sum's low bits.
pub(super) const ROUNDER: f32 = (3 << (FRACTION_BITS - 1)) as f32;

/// (eʳ - 1 - r) / r², for |r| up to half of ln 2.
pub(super) const EXP_TAIL: [f32; 5] = [0.001388251, 0.00836658, 0.0416672, 0.16666543, 0.49999997];

#[inline(always)]
fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut sum = coefficients[0];
    for coefficient in &coefficients[1..] {
        sum = sum * x + coefficient;
    }
    sum
}

/// 2ⁿ for `n` from -126 to 127, and 0 for -127.
#[inline(always)]
fn power_of_two(n: i32) -> f32 {
    f32::from_bits((n.wrapping_add(127) as u32) << FRACTION_BITS)
}

/// The `n` and the small `q` for which eˣ = 2ⁿ(1 + q). NaN comes out in `q`.
#[inline(always)]
fn split_power(x: f32) -> (i32, f32) {
    let shifted = x * LOG2_E + ROUNDER;
    let n = shifted - ROUNDER;
    let r = x - n * LN_2_HIGH - n * LN_2_LOW;
    (shifted.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32, r + r * r * polynomial(r, EXP_TAIL))
}

#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
    let (n, q) = split_power(x.clamped(-105., 89.));
    // Two factors reach the denormals and infinity, which one cannot.
    (1. + q) * power_of_two(n >> 1) * power_of_two(n - (n >> 1))
}

#[inline(always)]
pub(super) fn exp_of_nonpositive(x: f32) -> f32 {
    let (n, q) = split_power(x.clamped(-88., f32::INFINITY));
    (1. + q) * power_of_two(n)
}

#[inline(always)]
pub(super) fn exp_m1(x: f32) -> f32 {
    let (n, q) = split_power(x.clamped(-20., 89.));
    // Half of 2ⁿ is finite wherever the result is.
    let half = power_of_two(n.wrapping_sub(1));
    let beyond = 2. * (half * q + (half - 0.5));
    (if n == 0 { q } else { beyond }).copysign(x)
}

#[inline(always)]
pub(super) fn tanh(x: f32) -> f32 {
    let (n, q) = split_power((2. * x.abs()).clamped(f32::NEG_INFINITY, 20.));
    let scale = power_of_two(n);
    let grown = scale * q + (scale - 1.);
    (grown / (grown + 2.)).copysign(x)
}

#[inline(always)]
pub(super) fn ln(x: f32) -> f32 {
    // (2 artanh(s) / s - 2) / s², as a series in s².
    const TAIL: [f32; 4] = [2. / 9., 2. / 7., 2. / 5., 2. / 3.];
    const LIFT: i32 = 24;
    let is_denormal = x < f32::MIN_POSITIVE;
    let (normal, lifted) = if is_denormal { (x * power_of_two(LIFT), LIFT) } else { (x, 0) };
    // x = 2ⁿ(1 + f), with 1 + f from √½ to √2.
    let n = normal.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32 >> FRACTION_BITS;
    let f = f32::from_bits(normal.to_bits().wrapping_sub((n as u32) << FRACTION_BITS)) - 1.;
    let (n, s) = ((n - lifted) as f32, f / (2. + f));
    let correction = s * (f - s * s * polynomial(s * s, TAIL)) - n * LN_2_LOW;
    let ordinary = n * LN_2_HIGH + (f - correction);

    let special = if x < 0. { f32::NAN } else { x };
    let special = if x == 0. { f32::NEG_INFINITY } else { special };
    if (x > 0.) & (x < f32::INFINITY) { ordinary } else { special }
}

#[inline(always)]
pub(super) fn erf(x: f32) -> f32 {
    // erf(x) / x - 1 in x², for x up to 1.
    const NEAR: [f32; 7] =
        [7.889123e-5, -0.0008020842, 0.0051895357, -0.026854444, 0.112836, -0.37612626, 0.12837917];
    // ln erfc(x) in x - 1, for x from 1 to 4.
    const FAR: [f32; 7] = [
        0.00018557407,
        -0.0018261635,
        0.009890893,
        -0.041500688,
        -0.8431183,
        -2.6389668,
        -1.8496056,
    ];
    let size = x.abs().clamped(f32::NEG_INFINITY, 4.);
    let near = size + size * polynomial(size * size, NEAR);
    let far = 1. - exp_of_nonpositive(polynomial(size - 1., FAR));
    (if size < 1. { near } else { far }).copysign(x)
}

#[cfg(test)]
mod tests {
    use super::super::Float;

    /// Every 2,003rd bit pattern, and those around where the functions change their ways.
    fn samples() -> impl Iterator<Item = f32> {
        let edges = [0., 1., 4., 10., 20., 87.336, 88.722_84, 103.972, 0.346_573_6];
        let edges = edges.into_iter().chain([f32::MIN_POSITIVE, f32::INFINITY]);
        let around = |edge: f32| edge.to_bits().saturating_sub(500)..edge.to_bits() + 500;
        let signed = edges.flat_map(around).flat_map(|bits| [bits, bits | 1 << 31]);
        (0..=u32::MAX).step_by(2003).chain(signed).map(f32::from_bits)
    }

    #[track_caller]
    fn assert_within(ulps: f64, ours: fn(f32) -> f32, exact: fn(f64) -> f64) {
        for x in samples() {
            let (found, wanted) = (ours(x), exact(x.into()));
            let rounded = wanted as f32;
            let is_close = if rounded.is_nan() {
                found.is_nan()
            } else if rounded.is_infinite() || wanted == 0. {
                found.to_bits() == rounded.to_bits()
            } else {
                let size = rounded.abs().min(f32::MAX.next_down());
                (f64::from(found) - wanted).abs() <= ulps * f64::from(size.next_up() - size)
            };
            assert!(is_close, "{x:e} gave {found:e}, not {wanted:e}");
        }
    }

    #[test]
    fn powers_are_close_to_libm() {
        assert_within(2., super::exp, libm::exp);
        assert_within(2., super::exp_m1, libm::expm1);
    }

    #[test]
    fn the_quick_power_differs_only_in_denormals() {
        for x in samples().filter(|x| *x <= 0.) {
            let (quick, full) = (super::exp_of_nonpositive(x), super::exp(x));
            assert!(quick == full || quick == 0. && full.is_subnormal(), "{x:e} gave {quick:e}");
        }
        assert!(super::exp_of_nonpositive(f32::NAN).is_nan());
    }

    #[test]
    fn logarithms_are_close_to_libm() {
        assert_within(2., super::ln, libm::log);
        assert_within(4., Float::softplus, |x| x.max(0.) + libm::log1p(libm::exp(-x.abs())));
    }

    #[test]
    fn s_curves_are_close_to_libm() {
        assert_within(3., super::tanh, libm::tanh);
        assert_within(3., Float::sigmoid, |x| 1. / (1. + libm::exp(-x)));
        assert_within(2., super::erf, libm::erf);
    }
}
