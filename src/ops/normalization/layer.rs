//! Normalising each example by its own mean and deviation.

use alloc::{vec, vec::Vec};

use super::{
    along,
    rows::{Batch, RowFunction, map_rows},
};
use crate::{
    array::engine::vectorized,
    ops::{
        Call, OpError, Program, Tensor,
        elementwise::{add, multiply},
        math::{Float, sum_of},
        reduction::{Rows, input_and_axes, listed_or_all},
        working::common,
    },
    shape::axes::position,
};

pub(super) fn standardize(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let (x, axes) = input_and_axes(call, &call.args.ints)?;
    let rows = Rows::new(x, axes)?;
    Ok(vec![with_float!(x.dtype(), T => map_rows::<Standardize, T>(program, &rows, None)?)])
}

pub(super) fn layer_norm(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let ([x, gain], bias) = call.between(3)?;
    let channel = if call.args.bool_or(0, true) { 1 } else { -1 };
    let gain = along(program, gain, x, channel)?;
    let bias = match bias {
        [bias] => along(program, bias, x, channel)?,
        _ => Tensor::scalar(0_f32)?.broadcast(gain.dims())?,
    };
    let axes = listed_or_all(x, &call.args.ints)?;
    let rows = Rows::new(x, axes)?;
    let dtype = common(x.dtype(), common(gain.dtype(), bias.dtype()));
    if axes.len() == 1 && axes.contains(position(channel, x.rank())?) {
        return Ok(vec![
            with_float!(dtype, T => map_rows::<Standardize, T>(program, &rows, Some([&gain, &bias]))?),
        ]);
    }
    let standard = with_float!(dtype, T => map_rows::<Standardize, T>(program, &rows, None)?);
    let scaled = multiply(program, &standard, &gain)?;
    Ok(vec![add(program, &scaled, &bias)?])
}

/// Standardises a row, and applies any gain and bias.
pub(super) struct Standardize;

impl RowFunction for Standardize {
    fn portable<T: Float>(Batch { y, x, width, affine }: Batch<'_, T>) {
        vectorized(
            #[inline(always)]
            || {
                for (y, x) in y.chunks_mut(width).zip(x.chunks(width)) {
                    normalize_row(y, x, affine);
                }
            },
        );
    }

    #[cfg(not(target_os = "none"))]
    #[inline(always)]
    fn in_vectors<S: pulp::Simd>(simd: S, batch: Batch<'_, f32>) {
        super::vectors::standardize(simd, batch);
    }
}

#[inline(always)]
fn normalize_row<T: Float>(y: &mut [T], x: &[T], affine: Option<[&[T]; 2]>) {
    let (first, share) = (x[0], T::ONE / T::from_f64(x.len() as f64));
    // Counting from an element makes the mean of a constant row exact. With no epsilon, any error
    // there would be scaled up to 1.
    let mean = first + sum_of(x, |x| x - first) * share;
    let scale = T::ONE / (sum_of(x, |x| (x - mean) * (x - mean)) * share).sqrt();
    let standard = |x: T| {
        let standard = (x - mean) * scale;
        if standard.is_nan() { T::ZERO } else { standard }
    };
    if let Some([gain, bias]) = affine {
        for ((y, &x), (&gain, &bias)) in y.iter_mut().zip(x).zip(gain.iter().zip(bias)) {
            *y = standard(x) * gain + bias;
        }
    } else {
        for (y, &x) in y.iter_mut().zip(x) {
            *y = standard(x);
        }
    }
}
