//! Convolutions that keep each channel to itself.

use alloc::vec;

use super::{
    Outputs,
    geometry::Input,
    sweep::Sweep,
    weights::{Layer, check_bias, in_layout_0},
};
use crate::{
    array::engine::{self, vectorized},
    ops::{
        Call, OpError, Program, Tensor,
        linear::{Shared, product},
        math::Number,
        working::common,
    },
};

pub(super) fn depthwise(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let ([x, weights], bias) = call.between(3)?;
    let layer = Layer::new(call.args, [x, weights], 2, Input::Cells)?;
    Ok(vec![layer.channels.restore(&filter(program, &layer, bias.first())?)?])
}

pub(super) fn separable(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let ([x, weights], rest) = call.between(4)?;
    let (points, bias) = match rest {
        [points, bias] => (points, Some(bias)),
        [points] if points.rank() == 4 => (points, None),
        _ => return depthwise(call, program),
    };
    let layer = Layer::new(call.args, [x, weights], 2, Input::Cells)?;
    let filtered = filter(program, &layer, None)?;
    let mixer = in_layout_0(points, call.args, 2)?;
    if mixer.dims()[..3] != [1, 1, filtered.dims()[3]] {
        return Err(OpError::shapes(
            "1 x 1 point weights for every depthwise channel",
            [weights, points],
        ));
    }
    check_bias(bias, mixer.dims()[3])?;
    let mixer = mixer.slice(&[0.into(), 0.into()])?;
    Ok(vec![layer.channels.restore(&product(
        program,
        [&filtered, &mixer],
        Shared::MATRICES,
        bias,
    )?)?])
}

/// The result with its channels last.
fn filter(
    program: &mut Program<'_>,
    layer: &Layer,
    bias: Option<&Tensor>,
) -> Result<Tensor, OpError> {
    let dtype = common(layer.x.dtype(), layer.weights.dtype());
    let dtype = bias.map_or(dtype, |bias| common(dtype, bias.dtype()));
    with_number!(dtype, T => filter_as::<T>(program, layer, bias))
}

fn filter_as<T: Number>(
    program: &mut Program<'_>,
    layer: &Layer,
    bias: Option<&Tensor>,
) -> Result<Tensor, OpError> {
    let [channels, multiplier] = [2, 3].map(|axis| layer.weights.dims()[axis]);
    check_bias(bias, channels * multiplier)?;
    let dims = layer.geometry.dims(layer.batch(), |axis| axis.windows, channels * multiplier);
    let (sweep, target) = (Sweep::new(&layer.geometry), program.target());
    let (channels, multiplier) = (channels as usize, multiplier as usize);

    let mut step = program.step();
    let (x, weights) = (step.read::<T>(&layer.x)?, step.read::<T>(&layer.weights)?);
    let (bias, y) = (bias.map(|bias| step.read::<T>(bias)).transpose()?, step.write::<T>(&dims)?);
    let [y] = step.run(move |io| {
        let (x, weights, y) = (io.read(x), io.read(weights), io.write(y));
        let (filters, bias) = (channels * multiplier, bias.map(|bias| io.read(bias)));
        let row_len = sweep.width() * filters;
        engine::share(y, row_len, sweep.weight(target, y.len()), |first, rows| {
            for (index, row) in (first / row_len..).zip(rows.chunks_exact_mut(row_len)) {
                start_from(bias, row);
                if x.is_empty() {
                    continue;
                }
                sweep.for_each_line(index, |line| {
                    let weights = &weights[sweep.tap(&line) * filters..][..filters];
                    vectorized(
                        #[inline(always)]
                        || {
                            for (sums, cell) in line.pairs((row, filters), (x, channels)) {
                                accumulate(sums, cell, weights, multiplier);
                            }
                        },
                    );
                });
            }
        });
        Ok(())
    })?;
    Ok(y)
}

/// Fills `sums` with copies of the bias, or with zeros.
pub(super) fn start_from<T: Number>(bias: Option<&[T]>, sums: &mut [T]) {
    match bias {
        Some(bias) => sums.chunks_exact_mut(bias.len()).for_each(|it| it.copy_from_slice(bias)),
        None => sums.fill(T::ZERO),
    }
}

#[inline(always)]
fn accumulate<T: Number>(sums: &mut [T], cell: &[T], weights: &[T], multiplier: usize) {
    if multiplier == 1 {
        for ((sum, &weight), &value) in sums.iter_mut().zip(weights).zip(cell) {
            *sum = sum.plus(value.times(weight));
        }
        return;
    }
    let groups = sums.chunks_exact_mut(multiplier).zip(weights.chunks_exact(multiplier));
    for ((sums, weights), &value) in groups.zip(cell) {
        for (sum, &weight) in sums.iter_mut().zip(weights) {
            *sum = sum.plus(value.times(weight));
        }
    }
}
