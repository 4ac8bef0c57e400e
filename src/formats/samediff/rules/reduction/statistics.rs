//! Means and variances.

use alloc::{vec, vec::Vec};

use super::{
    Reduction, Rows, axes,
    spread::{Spread, length_of, norm_of},
};
use crate::{
    DType,
    array::engine::{Cost, Reducer},
    formats::samediff::rules::elementwise::constant,
    kernels::{Float, vectorized},
    ops::{Call, OpError, Program, Tensor, working::precise},
};

/// What is made of each row.
#[derive(Clone, Copy)]
pub(crate) enum Statistic {
    Mean,
    /// A corrected one divides by n - 1, or for a single element by 1.
    Variance {
        is_corrected: bool,
    },
    Deviation {
        is_corrected: bool,
    },
    /// The square root of the sum of the squares.
    Norm,
}

impl Statistic {
    #[inline(always)]
    fn of_row<T: Float>(self, row: &[T]) -> T {
        let is_corrected = match self {
            Self::Mean => false,
            Self::Variance { is_corrected } | Self::Deviation { is_corrected } => is_corrected,
            Self::Norm => return norm_of(row),
        };
        let (spread @ Spread { scale, mut variance, .. }, count) =
            (Spread::of(row), length_of(row));
        if is_corrected && row.len() > 1 {
            variance *= count / (count - T::ONE);
        }
        match self {
            Self::Variance { .. } => variance / scale / scale,
            Self::Deviation { .. } => variance.sqrt() / scale,
            _ => spread.mean(),
        }
    }

    pub fn of(self, program: &mut Program<'_>, of: Reduction<'_>) -> Result<Tensor, OpError> {
        let dtype = precise(of.x.dtype());
        match self {
            _ if of.x.is_empty() => {
                let of_nothing = if matches!(self, Self::Norm) { 0. } else { f64::NAN };
                constant(program, of_nothing, dtype)?.broadcast(&of.dims())
            }
            Self::Mean if program.target().is_host() && dtype == DType::F32 => {
                let means = program.reduce(of.x, of.axes, Cost::Light, WideMean(of.count()))?;
                of.shaped(program, &means)
            }
            _ => with_float!(dtype, T => self.by_rows::<T>(program, of)),
        }
    }

    fn by_rows<T: Float>(
        self,
        program: &mut Program<'_>,
        of: Reduction<'_>,
    ) -> Result<Tensor, OpError> {
        let Rows { tensor, width, .. } = Rows::new(of.x, of.axes)?;
        let mut step = program.step();
        step.cannot_fail();
        let (x, y) = (step.read::<T>(&tensor)?, step.write::<T>(&of.dims())?);
        let [y] = step.run(move |io| {
            let rows = io.write(y).iter_mut().zip(io.read(x).chunks_exact(width));
            vectorized(
                #[inline(always)]
                || {
                    for (y, row) in rows {
                        *y = self.of_row(row);
                    }
                },
            );
            Ok(())
        })?;
        Ok(y)
    }
}

/// The mean of so many `f32`, in any layout. Their sum in `f64` neither drifts nor overflows.
struct WideMean(f64);

impl Reducer for WideMean {
    type Input = f32;
    type Partial = f64;
    type Output = f32;

    #[inline(always)]
    fn identity(&self) -> f64 {
        0.
    }

    #[inline(always)]
    fn lift(&self, element: f32) -> f64 {
        element.into()
    }

    #[inline(always)]
    fn combine(&self, left: f64, right: f64) -> f64 {
        left + right
    }

    #[inline(always)]
    fn finish(&self, sum: f64) -> f32 {
        (sum / self.0) as f32
    }
}

pub(super) fn mean(program: &mut Program<'_>, of: Reduction<'_>) -> Result<Tensor, OpError> {
    Statistic::Mean.of(program, of)
}

pub(super) fn norm(program: &mut Program<'_>, of: Reduction<'_>) -> Result<Tensor, OpError> {
    Statistic::Norm.of(program, of)
}

/// The rule of a variance or a deviation, which `statistic` makes from whether it is corrected.
pub(super) fn dispersion(
    call: &Call<'_>,
    program: &mut Program<'_>,
    statistic: fn(bool) -> Statistic,
) -> Result<Vec<Tensor>, OpError> {
    let (of, args) = (Reduction::of(call)?, call.args);
    if axes::is_skipped(call) {
        return Ok(vec![of.x.clone()]);
    }
    let default = if call.is_legacy { args.int_or(0, 1) != 0 } else { args.float_or(1, 0.) != 0. };
    Ok(vec![statistic(args.bool_or(1, default)).of(program, of)?])
}

pub(super) fn moments(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], _) = call.between(2)?;
    let axes = match &call.args.ints[..] {
        [] => axes::input_and_axes(call, &[])?.1,
        listed => axes::listed_or_all(x, listed)?,
    };
    let keeps_axes = call.args.bool_or(0, call.args.float_or(0, 0.) != 0.);
    let of = Reduction { x, axes, keeps_axes };
    Ok(vec![mean(program, of)?, Statistic::Variance { is_corrected: false }.of(program, of)?])
}
