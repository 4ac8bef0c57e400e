//! Conversions that x86-64 compilers would otherwise make one element at a time.
//!
//! Each gives the bits that `as` or `half` gives, but has no branch or call, so loops over it are
//! vectorised. Other processors convert well as they are.

#![expect(unsafe_code)]

use half::f16;

const BRANCH_FREE: bool = cfg!(target_arch = "x86_64");

/// A float that converts to the integer type `T`.
pub(super) trait Saturate<T> {
    /// `self as T`.
    fn saturate(self) -> T;
}

macro_rules! saturate {
    ($float:ty => $($integer:ty),*) => {$(
        impl Saturate<$integer> for $float {
            #[inline(always)]
            fn saturate(self) -> $integer {
                // Both are 0 or a power of two, and so exact.
                const LEAST: $float = <$integer>::MIN as $float;
                const BEYOND: $float = (<$integer>::MAX / 2 + 1) as $float * 2.0;
                const MOST: $float = BEYOND.next_down();
                if !BRANCH_FREE {
                    return self as $integer;
                }
                let number = if self.is_nan() { 0.0 } else { self };
                let raised = if number > LEAST { number } else { LEAST };
                let inside = if raised < MOST { raised } else { MOST };
                // SAFETY: `inside` lies in `LEAST..BEYOND`, so its whole part fits.
                let whole = unsafe { inside.to_int_unchecked() };
                if self >= BEYOND { <$integer>::MAX } else { whole }
            }
        }
    )*};
}

saturate!(f32 => u8, u16, u32, u64, i8, i16, i32, i64);
saturate!(f64 => u8, u16, u32, u64, i8, i16, i32, i64);

/// How many more mantissa bits an `f32` has than an `f16`.
const EXTRA_BITS: u32 = 13;
/// The difference of the exponents' biases, in an `f32`'s exponent field.
const REBIAS: u32 = (127 - 15) << 23;
const HALF_INFINITY: u32 = f16::INFINITY.to_bits() as u32;
const HALF_QUIET: u32 = 1 << 9;

/// [`f16::from_f32`].
#[inline(always)]
pub(super) fn single_to_half(value: f32) -> f16 {
    if !BRANCH_FREE {
        return f16::from_f32(value);
    }
    let size = value.abs();
    let kept = size.to_bits() >> EXTRA_BITS;
    // Just under half of the last place, or exactly half if that is odd: ties go to even.
    let rounded = size.to_bits() + (1 << (EXTRA_BITS - 1)) - 1 + (kept & 1);
    let normal = (rounded.wrapping_sub(REBIAS) >> EXTRA_BITS).min(HALF_INFINITY);
    // The last place of 0.5 is the least subnormal, so the addition rounds and aligns.
    let subnormal = (size + 0.5).to_bits().wrapping_sub(0.5_f32.to_bits());
    let number = if size < f16::MIN_POSITIVE.to_f32_const() { subnormal } else { normal };
    let bits = if size.is_nan() { HALF_INFINITY | HALF_QUIET | kept & 0x3ff } else { number };
    f16::from_bits((bits | value.to_bits() >> 16 & 0x8000) as u16)
}

/// [`f16::to_f32`].
#[inline(always)]
pub(super) fn half_to_single(value: f16) -> f32 {
    const LEAST: f32 = f16::MIN_POSITIVE_SUBNORMAL.to_f32_const();
    if !BRANCH_FREE {
        return value.to_f32();
    }
    let (sign, size) = (u32::from(value.to_bits() & 0x8000), u32::from(value.to_bits() & 0x7fff));
    let quiet = if size > HALF_INFINITY { HALF_QUIET } else { 0 };
    let rebias = if size >= HALF_INFINITY { 2 * REBIAS } else { REBIAS };
    let normal = ((size | quiet) << EXTRA_BITS) + rebias;
    let subnormal = (size as i32 as f32 * LEAST).to_bits();
    let bits = if size < f16::MIN_POSITIVE.to_bits().into() { subnormal } else { normal };
    f32::from_bits(bits | sign << 16)
}
