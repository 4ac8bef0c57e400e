//! What all the working types can do.

use super::Element;

/// `f32`, `f64`, `i32`, `i64` or `u64`, and `i8` for the extremes of quantised values. Integers wrap.
pub(crate) trait Number: Element + bytemuck::Pod {
    const ZERO: Self;
    const ONE: Self;
    /// The least value: for a float, minus infinity.
    const LOWEST: Self;
    /// The greatest value: for a float, infinity.
    const HIGHEST: Self;

    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn negated(self) -> Self;
    fn magnitude(self) -> Self;
    fn is_nan(self) -> bool;

    /// Adds this to a total, and gives what rounding lost of it. With that added to the next term,
    /// the error of a sum does not grow with its length (Kahan's summation).
    #[inline(always)]
    fn carry_into(self, total: &mut Self) -> Self {
        let before = core::mem::replace(total, total.plus(self));
        let lost = self.minus(total.minus(before));
        // An infinite total must not turn into NaN.
        if lost.magnitude() < Self::HIGHEST { lost } else { Self::ZERO }
    }

    /// The greater of two, or NaN if either is.
    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        if (self < other) | other.is_nan() { other } else { self }
    }

    /// The lesser of two, or NaN if either is.
    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        if (self > other) | other.is_nan() { other } else { self }
    }

    /// `low` below it, `high` above it, and NaN kept.
    #[inline(always)]
    fn clamped(self, low: Self, high: Self) -> Self {
        let raised = if self < low { low } else { self };
        if raised > high { high } else { raised }
    }
}

macro_rules! numbers {
    ($($type:ty),*: $lowest:ident..=$highest:ident, |$x:ident, $y:ident|
        $plus:expr, $minus:expr, $times:expr, $negated:expr, $magnitude:expr, $is_nan:expr
    ) => {$(
        impl Number for $type {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            const LOWEST: Self = Self::$lowest;
            const HIGHEST: Self = Self::$highest;

            numbers!(@methods $x,
                plus($y) -> Self = $plus, minus($y) -> Self = $minus, times($y) -> Self = $times,
                negated() -> Self = $negated, magnitude() -> Self = $magnitude);

            #[inline(always)]
            fn is_nan(self) -> bool {
                $is_nan(self)
            }
        }
    )*};
    (@methods $x:ident, $($name:ident($($y:ident)?) -> Self = $body:expr),*) => {$(
        #[inline(always)]
        fn $name(self $(, $y: Self)?) -> Self {
            let $x = self;
            $body
        }
    )*};
}

numbers!(f32, f64: NEG_INFINITY..=INFINITY, |x, y| x + y, x - y, x * y, -x, x.abs(), Self::is_nan);
numbers!(i8, i32, i64, u64: MIN..=MAX, |x, y|
    x.wrapping_add(y), x.wrapping_sub(y), x.wrapping_mul(y), x.wrapping_neg(),
    x.abs_diff(0) as Self, |_| false);
