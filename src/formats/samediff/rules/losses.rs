//! Losses.

use alloc::vec;

use super::{
    Outputs,
    elementwise::{add, constant, divide_or_zero, multiply, square, subtract},
    indices::{as_indices, take},
    reduction::{Reducing, as_float, count_nonzero, listed_or_all, sum},
    shaping::axis_of,
};
use crate::{
    DType,
    ir::{Reduce, Reduction, Softmax, Unary},
    ops::{Call, Op, OpError, Program, Tensor, Yields, working::common},
};

pub(super) const OPS: &[Op] = &[
    Op::new(&["log_loss"], log_loss).yielding(Yields::Float),
    Op::new(&["l2_loss"], l2_loss).yielding(Yields::Float),
    Op::new(&["softmax_cross_entropy_loss_with_logits"], cross_entropy).yielding(Yields::Float),
    Op::new(&["sparse_softmax_cross_entropy_loss_with_logits"], sparse_cross_entropy)
        .yielding(Yields::Input(1)),
];

fn whole(x: &Tensor) -> Result<Reducing<'_>, OpError> {
    Ok(Reducing { x, axes: listed_or_all(x, &[])?, keeps_axes: false })
}

fn log_loss(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [predictions, weights, labels] = call.exactly()?;
    let (epsilon, mode) = (call.args.float(0)?, call.args.int(0)?);
    if labels.dims() != predictions.dims() {
        return Err(OpError::shapes("predictions and labels of one shape", [predictions, labels]));
    }
    let misfit = |_| OpError::shapes("weights that broadcast", [predictions, weights]);
    let is_single = weights.rank() > predictions.rank() && weights.len() == 1;
    let weights = if is_single { &program.reshape(weights, &[])? } else { weights };
    let weights = as_float(program, weights)?;
    let weights = program.broadcast_like(&weights, predictions).map_err(misfit)?;

    let dtype = common(common(predictions.dtype(), labels.dtype()), DType::F32);
    let [one, epsilon, ceiling] =
        [1., epsilon, 1. + epsilon].map(|it| constant(program, it, dtype));
    let of_true = [labels.clone(), add(program, predictions, &epsilon?)?];
    let of_false = [subtract(program, &one?, labels)?, subtract(program, &ceiling?, predictions)?];
    let [of_true, of_false] = [of_true, of_false].map(|[share, chance]| {
        let logarithm = program.unary(Unary::Ln, &chance)?;
        multiply(program, &share, &logarithm)
    });
    let likelihoods = add(program, &of_true?, &of_false?)?;
    let losses = program.unary(Unary::Negate, &likelihoods)?;
    let losses = multiply(program, &losses, &weights)?;

    let divisor = match mode {
        0 => return Ok(vec![losses]),
        1 => return Ok(vec![sum(program, whole(&losses)?)?]),
        2 => sum(program, whole(&weights)?)?,
        3 => count_nonzero(program, whole(&weights)?)?,
        _ => return Err(OpError::argument("the reduction", mode, "0, 1, 2 or 3")),
    };
    let total = sum(program, whole(&losses)?)?;
    Ok(vec![divide_or_zero(program, &total, &divisor)?])
}

fn l2_loss(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let x = as_float(program, &call.exactly::<1>()?[0])?;
    let squares = square(program, &x)?;
    let total = sum(program, whole(&squares)?)?;
    let half = constant(program, 0.5, total.dtype())?;
    Ok(vec![multiply(program, &total, &half)?])
}

fn log_probabilities(program: &mut Program<'_>, logits: &Tensor) -> Result<Tensor, OpError> {
    let logits = as_float(program, logits)?;
    program.emit(Softmax::Logarithm, &[&logits])
}

fn cross_entropy(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [logits, labels] = call.exactly()?;
    if logits.dims() != labels.dims() {
        return Err(OpError::shapes("logits and labels of one shape", call.inputs));
    }
    let (axis, _) = axis_of(logits, call.args.int_or(0, -1))?;
    let last = logits.rank() - 1;
    let logits = program.move_axis(logits, axis, last)?;
    let labels = program.move_axis(labels, axis, last)?;
    let logarithms = log_probabilities(program, &logits)?;
    let terms = multiply(program, &logarithms, &labels)?;
    let sums = program.emit(Reduce::new(Reduction::Sum, 1 << last, false), &[&terms])?;
    Ok(vec![program.unary(Unary::Negate, &sums)?])
}

fn sparse_cross_entropy(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [labels, logits] = call.exactly()?;
    if logits.dims().split_last().is_none_or(|(_, rows)| rows != labels.dims()) {
        return Err(OpError::shapes("a label for each row of logits", call.inputs));
    }
    let (labels, logarithms) = (as_indices(program, labels)?, log_probabilities(program, logits)?);
    let chosen = take(program, [&logarithms, &labels], labels.rank(), labels.rank())?;
    Ok(vec![program.unary(Unary::Negate, &chosen)?])
}
