//! The functions that gates apply, over runs of elements.

use crate::{
    kernels::Float,
    ops::{Args, OpError},
};

#[derive(Clone, Copy, Debug)]
pub(super) enum Activation {
    Tanh,
    Relu,
    Sigmoid,
    Affine { alpha: f64, beta: f64 },
    LeakyRelu { alpha: f64 },
    ThresholdedRelu { alpha: f64 },
    ScaledTanh { alpha: f64, beta: f64 },
    HardSigmoid,
    Elu { alpha: f64 },
    Softsign,
    Softplus,
}

impl Activation {
    /// The one with this code. Its parameters are the float arguments from `next` on, which it
    /// moves past them.
    pub fn from_code(code: i64, args: &Args, next: &mut usize) -> Result<Self, OpError> {
        let mut take = || args.float(core::mem::replace(next, *next + 1));
        Ok(match code {
            0 => Self::Tanh,
            1 => Self::Relu,
            2 => Self::Sigmoid,
            3 => Self::Affine { alpha: take()?, beta: take()? },
            4 => Self::LeakyRelu { alpha: take()? },
            5 => Self::ThresholdedRelu { alpha: take()? },
            6 => Self::ScaledTanh { alpha: take()?, beta: take()? },
            7 => Self::HardSigmoid,
            8 => Self::Elu { alpha: take()? },
            9 => Self::Softsign,
            10 => Self::Softplus,
            _ => return Err(OpError::argument("an activation", code, "from 0 to 10")),
        })
    }

    #[inline(never)]
    pub fn apply<T: Float>(self, run: &mut [T]) {
        let of = T::from_f64;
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
            || match self {
                Self::Tanh => each!(x => x.tanh()),
                Self::Relu => each!(x => x.larger(T::ZERO)),
                Self::Sigmoid => each!(x => x.sigmoid()),
                Self::Affine { alpha, beta } => each!(x => of(alpha) * x + of(beta)),
                Self::LeakyRelu { alpha } => {
                    each!(x => if x < T::ZERO { of(alpha) * x } else { x })
                }
                Self::ThresholdedRelu { alpha } => {
                    each!(x => if x > of(alpha) { x } else { T::ZERO })
                }
                Self::ScaledTanh { alpha, beta } => each!(x => of(alpha) * (of(beta) * x).tanh()),
                Self::HardSigmoid => each!(x => (of(0.2) * x + of(0.5)).clamped(T::ZERO, T::ONE)),
                Self::Elu { alpha } => {
                    each!(x => if x < T::ZERO { of(alpha) * x.exp_m1() } else { x })
                }
                Self::Softsign => each!(x => x / (T::ONE + x.magnitude())),
                Self::Softplus => each!(x => x.softplus()),
            },
        );
    }
}

/// Adds `terms` to `sums`, as far as both go.
#[inline(always)]
pub(super) fn add_to<T: Float>(sums: &mut [T], terms: &[T]) {
    for (sum, &term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}

/// Adds the products of `left` and `right` to `sums`, as far as all go.
#[inline(always)]
pub(super) fn add_products<T: Float>(sums: &mut [T], left: &[T], right: &[T]) {
    for ((sum, &left), &right) in sums.iter_mut().zip(left).zip(right) {
        *sum += left * right;
    }
}
