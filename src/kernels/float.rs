//! What the two working float types can do.

use core::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub};

use super::{Number, single};

/// `f32`, whose functions are free of branches and calls, or `f64`, whose are libm's.
pub(crate) trait Float:
    Number
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + MulAssign
{
    fn exp(self) -> Self;
    /// A quicker [`exp`](Self::exp) of what is not above zero. It may give 0 for a denormal.
    fn exp_of_nonpositive(self) -> Self;
    fn exp_m1(self) -> Self;
    fn ln(self) -> Self;
    fn tanh(self) -> Self;
    fn erf(self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    /// Runs loops over these functions on the widest vectors that they gain from.
    fn vectorized(body: impl FnOnce());

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        super::Element::cast(value)
    }

    /// `1 / (1 + exp(-x))`, by way of a power that cannot overflow.
    #[inline(always)]
    fn sigmoid(self) -> Self {
        let small = (-self.magnitude()).exp();
        (if self < Self::ZERO { small } else { Self::ONE }) / (Self::ONE + small)
    }

    /// `ln(1 + exp(x))`, likewise.
    #[inline(always)]
    fn softplus(self) -> Self {
        self.larger(Self::ZERO) + (-self.magnitude()).exp().ln_1p_of_nonnegative()
    }

    /// `ln(1 + x)`, for a finite `x` from 0 up.
    #[inline(always)]
    fn ln_1p_of_nonnegative(self) -> Self {
        let sum = Self::ONE + self;
        // The last term makes up for what the sum lost of `x`.
        sum.ln() + (self - (sum - Self::ONE)) / sum
    }
}

macro_rules! forward {
    ($($name:ident = $function:path),* $(,)?) => {$(
        #[inline(always)]
        fn $name(self) -> Self {
            $function(self)
        }
    )*};
}

/// With `std` these are single instructions, which can be vectorised.
macro_rules! instructions {
    ($type:ident: $($name:ident = $portable:path),*) => {$(
        #[cfg(feature = "std")]
        forward!($name = $type::$name);
        #[cfg(not(feature = "std"))]
        forward!($name = $portable);
    )*};
}

impl Float for f32 {
    forward! {
        exp = single::exp,
        exp_of_nonpositive = single::exp_of_nonpositive,
        exp_m1 = single::exp_m1,
        ln = single::ln,
        tanh = single::tanh,
        erf = single::erf,
    }
    instructions!(f32: sqrt = libm::sqrtf, floor = libm::floorf, ceil = libm::ceilf);

    #[inline(always)]
    fn vectorized(body: impl FnOnce()) {
        super::widest(body);
    }
}

impl Float for f64 {
    forward! {
        exp = libm::exp,
        exp_of_nonpositive = libm::exp,
        exp_m1 = libm::expm1,
        ln = libm::log,
        tanh = libm::tanh,
        erf = libm::erf,
    }
    instructions!(f64: sqrt = libm::sqrt, floor = libm::floor, ceil = libm::ceil);

    #[inline(always)]
    fn vectorized(body: impl FnOnce()) {
        super::vectorized(body);
    }
}
