//! From a 32-bit sum to an 8-bit result.

use bytemuck::{Pod, Zeroable};

/// A positive factor, applied with TensorFlow Lite Micro's two roundings.
///
/// The factor is `(1 + fraction / 2^32) / 2^(shift + 1)`. Those are the operands that a Cortex-M4
/// wants: one instruction multiplies, and the last bit of the shift is left for rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Rescale {
    fraction: i32,
    shift: i32,
}

impl Rescale {
    /// The nearest to `factor`. A factor below `2^-32` makes every result 0, and one above `2^30`
    /// is taken as that.
    pub fn new(factor: f64) -> Self {
        let (fraction, mut exponent) = libm::frexp(factor.min(f64::from(1 << 30)));
        let mut mantissa = libm::round(fraction * f64::from(1_u32 << 31)) as i64;
        if mantissa == 1 << 31 {
            (mantissa, exponent) = (1 << 30, exponent + 1);
        }
        if mantissa <= 0 || exponent < -31 {
            (mantissa, exponent) = (1 << 30, -32);
        }
        Self { fraction: (mantissa << 1) as i32, shift: !exponent }
    }

    /// The factor is `mantissa * 2^(exponent - 31)`, with a mantissa from `2^30` up to `2^31`.
    pub fn parts(self) -> (i32, i32) {
        ((self.fraction.cast_unsigned() >> 1).cast_signed(), !self.shift)
    }

    /// `x` times the factor.
    #[inline(always)]
    pub fn apply(self, x: i32) -> i32 {
        let times_mantissa = |x: i32| {
            let high = (i64::from(x) * i64::from(self.fraction) + (1 << 31)) >> 32;
            x.wrapping_add(high as i32)
        };
        if self.shift < 0 {
            return times_mantissa(x.wrapping_shl(!self.shift as u32));
        }
        let x = times_mantissa(x);
        x.wrapping_add(x >> 31).wrapping_shr(self.shift as u32).wrapping_add(1) >> 1
    }

    /// Whether the factor is below a half, as the tuned kernels need.
    #[cfg(arm_dsp)]
    pub(super) fn shrinks(self) -> bool {
        self.shift.cast_unsigned() < 32
    }
}

/// Where an op's results lie among the 256 levels: their zero point, and the bounds of a fused
/// activation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Levels {
    /// The level that stands for 0.
    pub zero_point: i32,
    /// The least result.
    pub low: i32,
    /// The greatest result.
    pub high: i32,
}

impl Levels {
    /// All 256 levels.
    pub const fn around(zero_point: i32) -> Self {
        Self { zero_point, low: i8::MIN as i32, high: i8::MAX as i32 }
    }

    /// The level that is `steps` from the zero point, or the nearest within the bounds.
    #[inline(always)]
    pub fn at(self, steps: i32) -> i8 {
        self.bound(steps.wrapping_add(self.zero_point))
    }

    /// The level within the bounds that is nearest to `level`.
    #[inline(always)]
    pub fn bound(self, level: i32) -> i8 {
        level.max(self.low).min(self.high) as i8
    }
}
