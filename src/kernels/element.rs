//! The Rust types of elements, and conversion between them.

use core::fmt;

use half::{bf16, f16};

use super::narrowing::{Saturate, half_to_single, single_to_half};
use crate::DType;

/// A Rust type that arrays can hold: `bool`, the eight sized integers, [`f16`](struct@f16),
/// [`bf16`], `f32` or `f64`. Other crates cannot implement this.
pub trait Element:
    sealed::Convert
    + bytemuck::NoUninit
    + Default
    + PartialOrd
    + fmt::Debug
    + fmt::Display
    + Send
    + Sync
{
    /// The dtype of arrays of this type.
    const DTYPE: DType;

    /// Converts as `as` does, rounding at most once: integers wrap, floats saturate into integers
    /// with NaN as 0, and everything but zero is `true`.
    ///
    /// ```
    /// use shapetrie::ir::Element;
    ///
    /// assert_eq!(300_i32.cast::<u8>(), 44);
    /// assert_eq!(300.7_f32.cast::<u8>(), 255);
    /// ```
    fn cast<T: Element>(self) -> T;
}

mod sealed {
    pub trait Convert {
        fn from_signed(value: i64) -> Self;
        fn from_unsigned(value: u64) -> Self;
        fn from_single(value: f32) -> Self;
        fn from_double(value: f64) -> Self;
    }
}

/// Evaluates an expression with a name bound to the [`Element`](crate::ir::Element) type of a
/// dtype. `number`, `integer` or `float` before the name narrows the choice, and any other dtype
/// takes the last arm.
///
/// ```
/// use shapetrie::{DType, match_dtype};
///
/// let bits = |dtype| match_dtype!(dtype, float T => Some(8 * size_of::<T>()), _ => None);
/// assert_eq!((bits(DType::BF16), bits(DType::I8)), (Some(16), None));
/// ```
#[macro_export]
macro_rules! match_dtype {
    (@arms $dtype:expr, $T:ident, $body:expr, $other:expr, $($variant:ident $type:ty),*) => {
        match $dtype {
            $($crate::DType::$variant => {
                type $T = $type;
                $body
            })*
            _ => $other,
        }
    };
    ($dtype:expr, float $T:ident => $body:expr, _ => $other:expr $(,)?) => {
        $crate::match_dtype!(@arms $dtype, $T, $body, $other,
            F32 f32, F64 f64, F16 $crate::ir::f16, BF16 $crate::ir::bf16)
    };
    ($dtype:expr, integer $T:ident => $body:expr, _ => $other:expr $(,)?) => {
        $crate::match_dtype!(@arms $dtype, $T, $body, $other,
            I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64)
    };
    ($dtype:expr, number $T:ident => $body:expr, _ => $other:expr $(,)?) => {{
        let dtype: $crate::DType = $dtype;
        $crate::match_dtype!(dtype, float $T => $body,
            _ => $crate::match_dtype!(dtype, integer $T => $body, _ => $other))
    }};
    ($dtype:expr, $T:ident => $body:expr, _ => $other:expr $(,)?) => {{
        let dtype: $crate::DType = $dtype;
        $crate::match_dtype!(@arms dtype, $T, $body,
            $crate::match_dtype!(dtype, number $T => $body, _ => $other), Bool bool)
    }};
}

/// Each type converts through the one of four wide types that holds all its values.
macro_rules! elements {
    ($($type:ty: $dtype:ident by $from:ident($widen:expr)),* $(,)?) => {$(
        impl Element for $type {
            const DTYPE: DType = DType::$dtype;

            #[inline(always)]
            fn cast<T: Element>(self) -> T {
                T::$from($widen(self))
            }
        }
    )*};
}

elements! {
    bool: Bool by from_unsigned(u64::from),
    u8: U8 by from_unsigned(u64::from),
    u16: U16 by from_unsigned(u64::from),
    u32: U32 by from_unsigned(u64::from),
    u64: U64 by from_unsigned(u64::from),
    i8: I8 by from_signed(i64::from),
    i16: I16 by from_signed(i64::from),
    i32: I32 by from_signed(i64::from),
    i64: I64 by from_signed(i64::from),
    f16: F16 by from_single(half_to_single),
    bf16: BF16 by from_single(bf16::to_f32),
    f32: F32 by from_single(f32::from),
    f64: F64 by from_double(f64::from),
}

macro_rules! convert {
    ($($type:ty),*; $value:ident => $all:expr) => {
        convert!($($type),*; $value => $all, $all, $all, $all);
    };
    ($($type:ty),*; $value:ident => $signed:expr, $unsigned:expr, $single:expr, $double:expr) => {$(
        impl sealed::Convert for $type {
            #[inline(always)]
            fn from_signed($value: i64) -> Self {
                $signed
            }
            #[inline(always)]
            fn from_unsigned($value: u64) -> Self {
                $unsigned
            }
            #[inline(always)]
            fn from_single($value: f32) -> Self {
                $single
            }
            #[inline(always)]
            fn from_double($value: f64) -> Self {
                $double
            }
        }
    )*};
}

convert!(u8, u16, u32, u64, i8, i16, i32, i64; value =>
    value as Self, value as Self, value.saturate(), value.saturate()
);
convert!(f32, f64; value => value as Self);
convert!(bool; value => value != 0, value != 0, value != 0.0, value != 0.0);

macro_rules! convert_to_half {
    ($type:ty, $round:path) => {
        convert!($type; value =>
            $round(integer_to_odd(value.unsigned_abs()).copysign(value as f32)),
            $round(integer_to_odd(value)),
            $round(value),
            $round(double_to_odd(value))
        );
    };
}

convert_to_half!(f16, single_to_half);
convert_to_half!(bf16, bf16::from_f32);

/// Rounds towards zero and sets the last bit if anything was lost. Rounding that again to a half
/// type gives what rounding once would; going through the nearest `f32` does not.
#[inline]
fn double_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || value.is_nan() {
        return nearest;
    }
    let overshot = f64::from(nearest).abs() > value.abs();
    f32::from_bits((nearest.to_bits() - u32::from(overshot)) | 1)
}

/// As [`double_to_odd`].
#[inline]
fn integer_to_odd(value: u64) -> f32 {
    let lost = (u64::BITS - f32::MANTISSA_DIGITS).saturating_sub(value.leading_zeros());
    let kept = value >> lost;
    ((kept | u64::from(kept << lost != value)) << lost) as f32
}
