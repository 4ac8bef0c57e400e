//! Functions of one or two elements. Hosts and boards put their own loops around them.

use super::{Element, Float, Number};

const SELU_SCALE: f64 = 1.050_700_987_355_480_5;
const SELU_ALPHA: f64 = 1.673_263_242_354_377_2;
/// Twice √(2/π), as (1 + tanh z) / 2 is σ(2z).
const GELU_SLOPE: f64 = core::f64::consts::FRAC_2_SQRT_PI * core::f64::consts::SQRT_2;

macro_rules! functions {
    ($bound:ident: $($(#[$doc:meta])* $name:ident($($x:ident),+) = $body:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub(crate) fn $name<T: $bound>($($x: T),+) -> T {
            $body
        }
    )*};
}

functions! { Number:
    square(x) = x.times(x);
    cube(x) = x.times(x).times(x);
    /// NaN is kept.
    sign(x) = {
        let below = if x < T::ZERO { T::ONE.negated() } else { x };
        if x > T::ZERO { T::ONE } else { below }
    };
    squared_difference(x, y) = square(x.minus(y));
    leak(x, slope) = if x < T::ZERO { slope.times(x) } else { x };
    threshold(x, bound) = if x > bound { x } else { T::ZERO };
}

functions! { Float:
    inverse_sqrt(x) = T::ONE / x.sqrt();
    /// Halves go away from zero.
    round(x) = {
        let whole = x.magnitude().floor();
        sign(x) * if x.magnitude() - whole >= T::from_f64(0.5) { whole + T::ONE } else { whole }
    };
    cos(x) = libm::cos(x.cast()).cast();
    sin(x) = libm::sin(x.cast()).cast();
    tan(x) = libm::tan(x.cast()).cast();
    asin(x) = libm::asin(x.cast()).cast();
    acos(x) = libm::acos(x.cast()).cast();
    atan(x) = libm::atan(x.cast()).cast();
    sinh(x) = libm::sinh(x.cast()).cast();
    cosh(x) = libm::cosh(x.cast()).cast();
    asinh(x) = libm::asinh(x.cast()).cast();
    acosh(x) = libm::acosh(x.cast()).cast();
    atanh(x) = libm::atanh(x.cast()).cast();
    round_even(x) = libm::roundeven(x.cast()).cast();
    ln_1p(x) = libm::log1p(x.cast()).cast();
    erfc(x) = libm::erfc(x.cast()).cast();
    log_sigmoid(x) = -(-x).softplus();
    hard_sigmoid(x) = (T::from_f64(0.2) * x + T::from_f64(0.5)).clamped(T::ZERO, T::ONE);
    hard_swish(x) = {
        let six = T::from_f64(6.);
        x * (x + T::from_f64(3.)).clamped(T::ZERO, six) / six
    };
    softsign(x) = x / (T::ONE + x.magnitude());
    selu(x) = T::from_f64(SELU_SCALE) * elu(x, T::from_f64(SELU_ALPHA));
    swish(x) = gated(x, x);
    sigmoid_gelu(x) = gated(x, T::from_f64(1.702) * x);
    tanh_gelu_of_cubed_term(x) = {
        let scaled = T::from_f64(0.044_715) * x;
        gated(x, T::from_f64(GELU_SLOPE) * (x + scaled * scaled * scaled))
    };
    gelu(x) = {
        let half = T::from_f64(0.5) * x;
        half + half * (x * T::from_f64(core::f64::consts::FRAC_1_SQRT_2)).erf()
    };
    tanh_gelu(x) = gated(x, T::from_f64(GELU_SLOPE) * (x + T::from_f64(0.044_715) * cube(x)));
    mish(x) = x * x.softplus().tanh();

    /// `x·σ(gate)`, which is 0 where σ is a denormal.
    gated(x, gate) = {
        let small = (-gate.magnitude()).exp_of_nonpositive();
        (if gate < T::ZERO { x * small } else { x }) / (T::ONE + small)
    };
    elu(x, alpha) = {
        let below = alpha * x.exp_m1();
        if x < T::ZERO { below } else { x }
    };
    quotient(x, y) = x / y;
    /// It has the sign of `x`.
    remainder(x, y) = (x.cast::<f64>() % y.cast::<f64>()).cast();
    /// It has the sign of `y`.
    modulo(x, y) = {
        let y: f64 = y.cast();
        match x.cast::<f64>() % y {
            0. => 0_f64.copysign(y),
            rest if (rest < 0.) != (y < 0.) => rest + y,
            rest => rest,
        }
        .cast()
    };
    power(x, y) = libm::pow(x.cast(), y.cast()).cast();
    atan2(x, y) = libm::atan2(x.cast(), y.cast()).cast();
}

/// The arithmetic that integers can fail at. Results wrap, and a division by zero gives its dividend
/// as the error.
pub(crate) trait Integer: Number + Into<i128> {
    /// Rounded towards zero.
    fn quotient(self, divisor: Self) -> Result<Self, Self>;

    /// A count below 0 or beyond the width moves every bit out.
    fn shifted_left(self, count: Self) -> Self;

    /// Likewise, but the sign stays.
    fn shifted_right(self, count: Self) -> Self;

    /// It has the sign of `self`.
    fn remainder(self, divisor: Self) -> Result<Self, Self> {
        self.quotient(divisor).map(|quotient| self.minus(quotient.times(divisor)))
    }

    /// It has the sign of the divisor.
    fn modulo(self, divisor: Self) -> Result<Self, Self> {
        let rest = self.remainder(divisor)?;
        let is_opposed = rest != Self::ZERO && (rest < Self::ZERO) != (divisor < Self::ZERO);
        Ok(if is_opposed { rest.plus(divisor) } else { rest })
    }

    /// A negative power is the truncated reciprocal.
    fn power(self, exponent: Self) -> Result<Self, Self> {
        let mut base = if exponent < Self::ZERO { Self::ONE.quotient(self)? } else { self };
        let (mut power, mut bits) = (Self::ONE, exponent.into().unsigned_abs() as u64);
        while bits != 0 {
            power = if bits & 1 == 1 { power.times(base) } else { power };
            (base, bits) = (square(base), bits >> 1);
        }
        Ok(power)
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Integer for $type {
            #[inline(always)]
            fn quotient(self, divisor: Self) -> Result<Self, Self> {
                // The one quotient that overflows wraps to its dividend.
                if divisor == 0 { Err(self) } else { Ok(self.checked_div(divisor).unwrap_or(self)) }
            }

            #[inline(always)]
            fn shifted_left(self, count: Self) -> Self {
                self.unbounded_shl(count.try_into().unwrap_or(u32::MAX))
            }

            #[inline(always)]
            fn shifted_right(self, count: Self) -> Self {
                self.unbounded_shr(count.try_into().unwrap_or(u32::MAX))
            }
        }
    )*};
}

integers!(i32, i64, u64);
