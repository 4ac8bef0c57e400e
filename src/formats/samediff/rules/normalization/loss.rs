//! The logarithmic loss.

use alloc::{vec, vec::Vec};

use crate::{
    array::{Element, engine::Cost},
    formats::samediff::rules::{
        elementwise::multiply,
        reduction::{Reducing, as_float, count_nonzero, listed_or_all, sum},
    },
    kernels::Float,
    ops::{Call, OpError, Program, Tensor, program::Role, working::common},
};

const PLAIN: (Cost, Role) = (Cost::Light, Role::Other);

pub(super) fn log_loss(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [predictions, weights, labels] = call.exactly()?;
    let (epsilon, mode) = (call.args.float(0)?, call.args.int(0)?);
    if labels.dims() != predictions.dims() {
        return Err(OpError::shapes("predictions and labels of one shape", [predictions, labels]));
    }
    let weights = if weights.len() == 1 { &program.reshape(weights, &[])? } else { weights };
    let weights = as_float(program, weights)?
        .broadcast(predictions.dims())
        .map_err(|_| OpError::shapes("weights that broadcast", [predictions, weights]))?;
    let losses = with_float!(common(predictions.dtype(), labels.dtype()), T => {
        let epsilon = epsilon.cast::<T>();
        let loss = move |p: T, label: T| {
            -(label * Float::ln(p + epsilon) + (1. - label) * Float::ln(1. + epsilon - p))
        };
        program.zip([predictions, labels], PLAIN, loss)?
    });
    let losses = multiply(program, &losses, &weights)?;

    let axes = listed_or_all(&losses, &[])?;
    let whole = |x| Reducing { x, axes, keeps_axes: false };
    let divisor = match mode {
        0 => return Ok(vec![losses]),
        1 => return Ok(vec![sum(program, whole(&losses))?]),
        2 => sum(program, whole(&weights))?,
        3 => count_nonzero(program, whole(&weights))?,
        _ => return Err(OpError::argument("the reduction", mode, "0, 1, 2 or 3")),
    };
    let total = sum(program, whole(&losses))?;
    let share = |total: f64, divisor: f64| if divisor == 0. { 0. } else { total / divisor };
    Ok(vec![program.zip([&total, &divisor], PLAIN, share)?])
}
