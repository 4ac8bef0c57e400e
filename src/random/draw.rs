//! How random bits become a value of each element type.

use core::ops::{Add, Div, Mul};

use half::{bf16, f16};

use super::mix::{Algorithm, Bits};

/// A type that a [`Generator`](super::Generator) can draw: `bool`, the integers of 8 to 64 bits,
/// `f16`, `bf16`, `f32` and `f64`.
///
/// | Type | A plain draw is |
/// |---|---|
/// | floats | in `[0, 1)` |
/// | `u32`, `u64` | any value |
/// | `i32`, `i64` | any value that is not negative |
/// | 8- and 16-bit integers | in `[0, MAX)` |
pub trait Draw: FromBits {}

/// A float type, which a [`Distribution`](super::Distribution) can fill.
pub trait Real: Draw + Arithmetic {}

pub trait FromBits: Copy {
    fn draw(bits: Bits) -> Self;
    /// The range form, with all that does not depend on the bits worked out beforehand.
    fn range(algorithm: Algorithm, from: Self, to: Self) -> impl Fn(Bits) -> Self + Copy;

    #[inline(always)]
    fn in_range(bits: Bits, from: Self, to: Self) -> Self {
        Self::range(bits.algorithm, from, to)(bits)
    }
}

pub trait Arithmetic:
    Sized + PartialOrd + Add<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    const ZERO: Self;
    const ONE: Self;

    /// Box-Muller: `mean + sd * R * cos(A)`, or the same with the sine.
    fn gaussian(radius: Bits, angle: Bits, sine: bool, mean: Self, sd: Self) -> Self;
}

impl Draw for bool {}

impl FromBits for bool {
    #[inline(always)]
    fn draw(bits: Bits) -> Self {
        f32::draw(bits) > 0.5
    }

    #[inline(always)]
    fn range(_: Algorithm, from: Self, to: Self) -> impl Fn(Bits) -> Self + Copy {
        move |bits| if Self::draw(bits) { to } else { from }
    }
}

/// Implements [`Draw`] for an integer. Its range form moves from `from` towards `to` by the
/// share of the distance that a `$float` draw gives, unless `$special` has another answer.
macro_rules! integer {
    ($int:ty, $float:ty, $draw:expr $(, $special:expr)?) => {
        impl Draw for $int {}

        impl FromBits for $int {
            #[inline(always)]
            fn draw(bits: Bits) -> Self {
                $draw(bits)
            }

            #[inline(always)]
            fn range(_: Algorithm, from: Self, to: Self) -> impl Fn(Bits) -> Self + Copy {
                let distance = from.abs_diff(to);
                move |bits| {
                    $(if let Some(value) = $special(bits, from, to) {
                        return value;
                    })?
                    let share = (<$float>::draw(bits) * distance as $float) as _;
                    let offset = distance.saturating_sub(1).min(share) as Self;
                    if from <= to { from.wrapping_add(offset) } else { from.wrapping_sub(offset) }
                }
            }
        }
    };
}

integer!(i8, f32, |bits| Self::in_range(bits, 0, Self::MAX));
integer!(u8, f32, |bits| Self::in_range(bits, 0, Self::MAX));
integer!(i16, f32, |bits| Self::in_range(bits, 0, Self::MAX));
integer!(u16, f32, |bits| Self::in_range(bits, 0, Self::MAX));
integer!(u32, f64, Bits::narrow);
integer!(u64, f64, |bits: Bits| bits.wide);
integer!(i32, f32, |bits: Bits| fold(bits.narrow().into(), Self::MAX as u64) as Self, released_i32);
integer!(i64, f64, |bits: Bits| fold(bits.wide, Self::MAX as u64) as Self);

/// Brings an unsigned draw into `0..=max`, as libnd4j does.
#[inline(always)]
fn fold(draw: u64, max: u64) -> u64 {
    if draw <= max { draw } else { draw % max }
}

/// Released libnd4j adds in `f32`, which favours zero and can leave the range.
#[inline(always)]
fn released_i32(bits: Bits, from: i32, to: i32) -> Option<i32> {
    let distance = (i64::from(to) - i64::from(from)) as f32;
    (bits.algorithm == Algorithm::Libnd4j)
        .then(|| (from as f32 + f32::draw(bits) * distance) as i32)
}

#[inline(always)]
fn unit_f32(bits: Bits) -> f32 {
    f32::from_bits(1_f32.to_bits() | bits.narrow() >> 9) - 1.0
}

#[inline(always)]
fn unit_f64(bits: Bits) -> f64 {
    match bits.algorithm {
        Algorithm::Philox => f64::from_bits(1_f64.to_bits() | bits.wide >> 12) - 1.0,
        Algorithm::Libnd4j => unit_f32(bits).into(),
    }
}

macro_rules! float {
    ($float:ident, $unit:ident) => {
        impl Draw for $float {}
        impl Real for $float {}

        impl FromBits for $float {
            #[inline(always)]
            fn draw(bits: Bits) -> Self {
                $unit(bits)
            }

            #[inline(always)]
            fn range(algorithm: Algorithm, from: Self, to: Self) -> impl Fn(Bits) -> Self + Copy {
                let philox = algorithm == Algorithm::Philox;
                // Bounds of opposite signs can be further apart than the largest float.
                let scale = if philox && (to - from).is_infinite() { 2.0 } else { 1.0 };
                let (start, distance) = (from / scale, to / scale - from / scale);
                // Rounding can land on `to`, or an ulp past it.
                let floor = if philox && from > to { to.next_up() } else { Self::NEG_INFINITY };
                let ceiling = if philox && from < to { to.next_down() } else { Self::INFINITY };
                move |bits| {
                    let value = (start + Self::draw(bits) * distance) * scale;
                    let value = if value < floor { floor } else { value };
                    if value > ceiling { ceiling } else { value }
                }
            }
        }

        impl Arithmetic for $float {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;

            fn gaussian(radius: Bits, angle: Bits, sine: bool, mean: Self, sd: Self) -> Self {
                // The platform's maths library would round differently from target to target.
                type Maths = libm::Libm<$float>;
                let positive = |bits| Self::in_range(bits, 1e-5, 1.0);
                let radius = Maths::sqrt(-2.0 * Maths::log(positive(radius)));
                let angle = core::$float::consts::TAU * positive(angle);
                radius * if sine { Maths::sin(angle) } else { Maths::cos(angle) } * sd + mean
            }
        }
    };
}

float!(f32, unit_f32);
float!(f64, unit_f64);

/// Implements [`Draw`] for a 16-bit float, which is worked out in `f32` and rounded once.
macro_rules! half_float {
    ($half:ty) => {
        impl Draw for $half {}
        impl Real for $half {}

        impl FromBits for $half {
            #[inline]
            fn draw(bits: Bits) -> Self {
                Self::in_range(bits, Self::ZERO, Self::ONE)
            }

            #[inline]
            fn range(algorithm: Algorithm, from: Self, to: Self) -> impl Fn(Bits) -> Self + Copy {
                let wide = f32::range(algorithm, from.into(), to.into());
                let excludes_to = algorithm == Algorithm::Philox && from != to;
                let last = Self::from_bits(neighbor(to.to_bits(), from > to));
                move |bits| match Self::from_f32(wide(bits)) {
                    value if excludes_to && value == to => last,
                    value => value,
                }
            }
        }

        impl Arithmetic for $half {
            const ZERO: Self = <$half>::ZERO;
            const ONE: Self = <$half>::ONE;

            fn gaussian(radius: Bits, angle: Bits, sine: bool, mean: Self, sd: Self) -> Self {
                Self::from_f32(f32::gaussian(radius, angle, sine, mean.into(), sd.into()))
            }
        }
    };
}

half_float!(f16);
half_float!(bf16);

/// The next 16-bit float above or below this one.
fn neighbor(float: u16, above: bool) -> u16 {
    const SIGN: u16 = 1 << 15;
    match (float & !SIGN == 0, float & SIGN == 0) {
        (true, _) if above => 1,
        (true, _) => SIGN | 1,
        (false, positive) if positive == above => float.wrapping_add(1),
        (false, _) => float.wrapping_sub(1),
    }
}
