//! Normalising each example by its own mean and deviation.

use alloc::{vec, vec::Vec};

use super::along;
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
    Ok(vec![with_float!(x.dtype(), T => normalize::<T>(program, &rows, None)?)])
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
            with_float!(dtype, T => normalize::<T>(program, &rows, Some([&gain, &bias]))?),
        ]);
    }
    let standard = with_float!(dtype, T => normalize::<T>(program, &rows, None)?);
    let scaled = multiply(program, &standard, &gain)?;
    Ok(vec![add(program, &scaled, &bias)?])
}

/// Standardises each row, and applies any gain and bias, which are as long as a row.
fn normalize<T: Float>(
    program: &mut Program<'_>,
    rows: &Rows,
    affine: Option<[&Tensor; 2]>,
) -> Result<Tensor, OpError> {
    let width = rows.width;
    let mut step = program.step();
    let (x, y) = (step.read::<T>(&rows.tensor)?, step.write::<T>(rows.tensor.dims())?);
    let affine = match affine {
        Some([gain, bias]) => Some((step.read::<T>(gain)?, step.read::<T>(bias)?)),
        None => None,
    };
    let [y] = step.run(move |io| {
        let (x, y) = (io.read(x), io.write(y));
        let affine = affine.map(|(gain, bias)| (io.read(gain), io.read(bias)));
        vectorized(
            #[inline(always)]
            || {
                for (y, x) in y.chunks_mut(width).zip(x.chunks(width)) {
                    normalize_row(y, x, affine);
                }
            },
        );
        Ok(())
    })?;
    rows.restore(&y)
}

#[inline(always)]
fn normalize_row<T: Float>(y: &mut [T], x: &[T], affine: Option<(&[T], &[T])>) {
    let (first, share) = (x[0], T::ONE / T::from_f64(x.len() as f64));
    // Counting from an element makes the mean of a constant row exact. With no epsilon, any error
    // there would be scaled up to 1.
    let mean = first + sum_of(x, |x| x - first) * share;
    let scale = T::ONE / (sum_of(x, |x| (x - mean) * (x - mean)) * share).sqrt();
    let standard = |x: T| {
        let standard = (x - mean) * scale;
        if standard.is_nan() { T::ZERO } else { standard }
    };
    if let Some((gain, bias)) = affine {
        for ((y, &x), (&gain, &bias)) in y.iter_mut().zip(x).zip(gain.iter().zip(bias)) {
            *y = standard(x) * gain + bias;
        }
    } else {
        for (y, &x) in y.iter_mut().zip(x) {
            *y = standard(x);
        }
    }
}
