//! Transposed convolution: one product gives what each input adds under each tap.

use alloc::vec;

use super::{
    Outputs,
    depthwise::start_from,
    geometry::Input,
    sweep::{Sweep, fold_channels},
    weights::{Layer, check_bias},
};
use crate::ops::{
    Call, OpError, Program, Tensor,
    linear::{Shared, product},
    math::Number,
    working::common,
};

pub(super) fn deconvolution(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let ([x, weights], bias) = call.between(3)?;
    let layer = Layer::new(call.args, [x, weights], 2, Input::Windows)?;
    check_bias(bias.first(), layer.weights.dims()[2])?;
    let by_input = layer.weights.permute(&[3, 0, 1, 2])?;
    let shares = product(program, [&layer.x, &by_input], Shared::MATRICES, None)?;
    let dtype = bias.iter().fold(shares.dtype(), |all, bias| common(all, bias.dtype()));
    let y = with_number!(dtype, T => overlap::<T>(program, &layer, &shares, bias.first())?);
    Ok(vec![layer.channels.restore(&y)?])
}

/// Adds `shares`, which are `[batch, windows.., taps.., channels]`, to the cells they fall on.
fn overlap<T: Number>(
    program: &mut Program<'_>,
    layer: &Layer,
    shares: &Tensor,
    bias: Option<&Tensor>,
) -> Result<Tensor, OpError> {
    let (sweep, channels) = (Sweep::new(&layer.geometry), layer.weights.dims()[2]);
    let dims = layer.geometry.dims(layer.batch(), |axis| axis.cells, channels);
    let window_len = shares.dims()[3..].iter().product::<i64>() as usize;
    let channels = channels as usize;

    let mut step = program.step();
    let (shares, y) = (step.read::<T>(shares)?, step.write::<T>(&dims)?);
    let bias = bias.map(|bias| step.read::<T>(bias)).transpose()?;
    let [y] = step.run(move |io| {
        let (shares, y) = (io.read(shares), io.write(y));
        start_from(bias.map(|bias| io.read(bias)), y);
        if shares.is_empty() {
            return Ok(());
        }
        for (index, row) in shares.chunks_exact(sweep.width() * window_len).enumerate() {
            sweep.for_each_line(index, |line| {
                let windows = row.chunks_exact(window_len).skip(line.first_window);
                for (turn, window) in windows.take(line.windows).enumerate() {
                    let cell = &mut y[(line.first_cell + turn * line.stride) * channels..];
                    let share = &window[sweep.tap(&line) * channels..];
                    fold_channels(&mut cell[..channels], &share[..channels], T::plus);
                }
            });
        }
        Ok(())
    })?;
    Ok(y)
}
