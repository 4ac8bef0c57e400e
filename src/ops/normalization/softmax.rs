//! Softmax and its logarithm.

use alloc::{vec, vec::Vec};

use crate::{
    array::engine::vectorized,
    ops::{
        Call, OpError, Program, Tensor,
        math::{Float, largest_of, sum_of},
        reduction::{Rows, listed_or_all},
    },
};

/// About how many elements go through all the passes together, staying in the first-level cache.
const BATCH: usize = 2048;

/// Fills its first slice from the second, both made of rows of this width.
type Kernel<T> = fn(&mut [T], &[T], usize);

/// The softmax along an axis, in the working type.
pub(crate) fn softmax(program: &mut Program<'_>, x: &Tensor, axis: i64) -> Result<Tensor, OpError> {
    with_float!(x.dtype(), T => along_axis::<T>(program, x, axis, softmax_rows))
}

pub(super) fn log_softmax(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let ([x], axis) = (call.exactly()?, call.args.int_or(0, -1));
    Ok(vec![with_float!(x.dtype(), T => along_axis::<T>(program, x, axis, log_softmax_rows)?)])
}

fn along_axis<T: Float>(
    program: &mut Program<'_>,
    x: &Tensor,
    axis: i64,
    kernel: Kernel<T>,
) -> Result<Tensor, OpError> {
    let rows = Rows::new(x, listed_or_all(x, &[axis])?)?;
    let width = rows.width;
    let batch = width * (BATCH / width.max(1)).max(1);
    let mut step = program.step();
    let (x, y) = (step.read::<T>(&rows.tensor)?, step.write::<T>(rows.tensor.dims())?);
    let [y] = step.run(move |io| {
        for (y, x) in io.write(y).chunks_mut(batch).zip(io.read(x).chunks(batch)) {
            kernel(y, x, width);
        }
        Ok(())
    })?;
    rows.restore(&y)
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

fn softmax_rows<T: Float>(y: &mut [T], x: &[T], width: usize) {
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

fn log_softmax_rows<T: Float>(y: &mut [T], x: &[T], width: usize) {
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
