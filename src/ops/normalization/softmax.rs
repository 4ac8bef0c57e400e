//! Softmax and its logarithm.

use alloc::{vec, vec::Vec};

use super::rows::{Batch, RowFunction, map_rows};
use crate::{
    array::engine::vectorized,
    ops::{
        Call, OpError, Program, Tensor,
        math::{Float, largest_of, sum_of},
        reduction::{Rows, listed_or_all},
    },
};

/// The softmax along an axis, in the working type.
pub(crate) fn softmax(program: &mut Program<'_>, x: &Tensor, axis: i64) -> Result<Tensor, OpError> {
    along_axis::<Softmax>(program, x, axis)
}

pub(super) fn log_softmax(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let ([x], axis) = (call.exactly()?, call.args.int_or(0, -1));
    Ok(vec![along_axis::<LogSoftmax>(program, x, axis)?])
}

fn along_axis<F: RowFunction>(
    program: &mut Program<'_>,
    x: &Tensor,
    axis: i64,
) -> Result<Tensor, OpError> {
    let rows = Rows::new(x, listed_or_all(x, &[axis])?)?;
    with_float!(x.dtype(), T => map_rows::<F, T>(program, &rows))
}

/// Moves each row so that its greatest element is zero, and takes the powers of that.
#[inline(always)]
fn shifted_powers<T: Float>(y: &mut [T], x: &[T], width: usize) {
    for (y, x) in y.chunks_mut(width).zip(x.chunks(width)) {
        let largest = largest_of(x);
        for (y, &x) in y.iter_mut().zip(x) {
            *y = x - largest;
        }
    }
    // This pass ignores the ends of rows, so that short ones fill whole vectors too.
    for y in y {
        *y = y.exp_of_nonpositive();
    }
}

pub(super) struct Softmax;

impl RowFunction for Softmax {
    fn portable<T: Float>(Batch { y, x, width }: Batch<'_, T>) {
        vectorized(
            #[inline(always)]
            || {
                shifted_powers(y, x, width);
                for row in y.chunks_mut(width) {
                    let scale = T::ONE / sum_of(row, |power| power);
                    for y in row {
                        *y *= scale;
                    }
                }
            },
        );
    }

    #[cfg(not(target_os = "none"))]
    #[inline(always)]
    fn in_vectors<S: pulp::Simd>(simd: S, batch: Batch<'_, f32>) {
        super::vectors::softmax(simd, batch);
    }
}

pub(super) struct LogSoftmax;

impl RowFunction for LogSoftmax {
    fn portable<T: Float>(Batch { y, x, width }: Batch<'_, T>) {
        vectorized(
            #[inline(always)]
            || {
                shifted_powers(y, x, width);
                for (y, x) in y.chunks_mut(width).zip(x.chunks(width)) {
                    let (largest, logarithm) = (largest_of(x), sum_of(y, |power| power).ln());
                    for (y, &x) in y.iter_mut().zip(x) {
                        *y = x - largest - logarithm;
                    }
                }
            },
        );
    }

    #[cfg(not(target_os = "none"))]
    #[inline(always)]
    fn in_vectors<S: pulp::Simd>(simd: S, batch: Batch<'_, f32>) {
        super::vectors::log_softmax(simd, batch);
    }
}
