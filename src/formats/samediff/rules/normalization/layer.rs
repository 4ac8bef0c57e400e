//! Normalising each example by its own mean and deviation.

use alloc::{vec, vec::Vec};

use super::{along, standard::Scores};
use crate::{
    array::engine,
    formats::samediff::rules::{
        elementwise::{add, multiply},
        reduction::{Rows, input_and_axes, listed_or_all},
    },
    kernels::Float,
    ops::{
        Call, OpError, Program, Tensor,
        typed::ELEMENTS_PER_ELEMENT,
        working::{common, precise},
    },
    shape::axes::{AxisSet, position},
};

pub(super) fn standardize(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let (x, axes) = input_and_axes(call, &call.args.ints)?;
    Ok(vec![scores(program, x, axes, 0., None)?])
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
    if axes.len() == 1 && axes.contains(position(channel, x.rank())?) {
        return Ok(vec![scores(program, x, axes, 0., Some([&gain, &bias]))?]);
    }
    let standard = scores(program, x, axes, 0., None)?;
    let scaled = multiply(program, &standard, &gain)?;
    Ok(vec![add(program, &scaled, &bias)?])
}

/// The standard scores over `axes`, times any gain and plus any bias along them.
pub(super) fn scores(
    program: &mut Program<'_>,
    x: &Tensor,
    axes: AxisSet,
    epsilon: f64,
    affine: Option<[&Tensor; 2]>,
) -> Result<Tensor, OpError> {
    let rows = Rows::new(x, axes)?;
    let dtype = affine.into_iter().flatten().map(Tensor::dtype).fold(precise(x.dtype()), common);
    #[cfg(not(target_os = "none"))]
    if program.target().is_host() && crate::kernels::softmax::vectors::suit(dtype, rows.width) {
        let kernel: Kernel<f32> = |scores, y, x| scores.in_vectors(pulp::Arch::new(), y, x);
        return run(program, &rows, (epsilon as f32, affine), kernel);
    }
    with_float!(dtype, T => {
        run(program, &rows, (T::from_f64(epsilon), affine), |scores, y, x| scores.portable(y, x))
    })
}

type Kernel<T> = fn(Scores<'_, T>, &mut [T], &[T]);

fn run<T: Float>(
    program: &mut Program<'_>,
    rows: &Rows,
    (epsilon, affine): (T, Option<[&Tensor; 2]>),
    kernel: Kernel<T>,
) -> Result<Tensor, OpError> {
    let (width, mut step) = (rows.width, program.step());
    step.cannot_fail();
    let (x, y) = (step.read::<T>(&rows.tensor)?, step.write::<T>(rows.tensor.dims())?);
    let affine = match affine {
        Some([gain, bias]) => Some([step.read::<T>(gain)?, step.read::<T>(bias)?]),
        None => None,
    };
    let [y] = step.run(move |io| {
        let (x, affine) = (io.read(x), affine.map(|[gain, bias]| [io.read(gain), io.read(bias)]));
        engine::share(io.write(y), width, x.len() / ELEMENTS_PER_ELEMENT, |first, y| {
            kernel(Scores { width, epsilon, affine }, y, &x[first..][..y.len()]);
        });
        Ok(())
    })?;
    rows.restore(&y)
}
