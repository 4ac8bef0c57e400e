//! The functions that the gates of a recurrent layer apply, over runs of elements.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::Float;

/// The form of a [`Gate`], in terms of its `alpha` and `beta`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[non_exhaustive]
#[repr(u64)]
pub enum GateFunction {
    /// `tanh(x)`.
    Tanh = 0,
    /// The greater of `x` and 0.
    Relu = 1,
    /// `1 / (1 + e⁻ˣ)`.
    Sigmoid = 2,
    /// `αx + β`.
    Affine = 3,
    /// `αx` where `x` is below zero, and else `x`.
    LeakyRelu = 4,
    /// `x` where it is above `α`, and else 0.
    ThresholdedRelu = 5,
    /// `α·tanh(βx)`.
    ScaledTanh = 6,
    /// `αx + β`, kept between 0 and 1.
    HardSigmoid = 7,
    /// `α·(eˣ - 1)` where `x` is below zero, and else `x`.
    Elu = 8,
    /// `x / (1 + |x|)`.
    Softsign = 9,
    /// `ln(1 + eˣ)`.
    Softplus = 10,
}

/// An activation within a recurrent layer.
#[derive(Clone, Copy, Debug, PartialEq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Gate {
    /// Its form.
    pub function: GateFunction,
    /// Its first parameter, if it has one.
    pub alpha: f64,
    /// Its second.
    pub beta: f64,
}

impl Gate {
    /// The usual one for gates.
    pub const SIGMOID: Self = Self::new(GateFunction::Sigmoid, 0., 0.);

    /// The usual one for candidates and outputs.
    pub const TANH: Self = Self::new(GateFunction::Tanh, 0., 0.);

    /// The gate with these fields.
    pub const fn new(function: GateFunction, alpha: f64, beta: f64) -> Self {
        Self { function, alpha, beta }
    }

    #[inline(never)]
    pub(crate) fn apply<T: Float>(&self, run: &mut [T]) {
        use GateFunction::*;
        let (alpha, beta) = (T::from_f64(self.alpha), T::from_f64(self.beta));
        macro_rules! each {
            ($x:ident => $value:expr) => {
                for $x in run {
                    *$x = {
                        let $x = *$x;
                        $value
                    };
                }
            };
        }
        T::vectorized(
            #[inline(always)]
            || match self.function {
                Tanh => each!(x => x.tanh()),
                Relu => each!(x => x.larger(T::ZERO)),
                Sigmoid => each!(x => x.sigmoid()),
                Affine => each!(x => alpha * x + beta),
                LeakyRelu => each!(x => if x < T::ZERO { alpha * x } else { x }),
                ThresholdedRelu => each!(x => if x > alpha { x } else { T::ZERO }),
                ScaledTanh => each!(x => alpha * (beta * x).tanh()),
                HardSigmoid => each!(x => (alpha * x + beta).clamped(T::ZERO, T::ONE)),
                Elu => each!(x => if x < T::ZERO { alpha * x.exp_m1() } else { x }),
                Softsign => each!(x => x / (T::ONE + x.magnitude())),
                Softplus => each!(x => x.softplus()),
            },
        );
    }
}
