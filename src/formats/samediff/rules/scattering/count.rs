//! Counting elements by their value.

use alloc::vec;

use super::scatter::scatter_rows;
use crate::{
    DType,
    formats::samediff::rules::{
        Outputs,
        indices::{check_index_dtype, known_indices},
        shaping::{single_int, zeros},
    },
    ir::{Binary, Combine},
    ops::{Args, Call, OpError, Program, Tensor},
};

pub(super) fn bincount_dtype(inputs: &[DType], args: &Args, _: usize) -> Option<DType> {
    Some(args.dtype_or(if let [_, weights] | [_, weights, _, _] = inputs {
        *weights
    } else {
        DType::I32
    }))
}

pub(super) fn bincount(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let ([values], optional) = call.between(4)?;
    let (weights, bounds) = optional.split_at(optional.len() % 2);
    let (fewest, most) = match bounds {
        // TensorFlow's op has an exact size here, and an empty list of weights.
        [size, nothing] if nothing.is_empty() => (single_int(size)?, single_int(size)?),
        [fewest, most] => (single_int(fewest)?, single_int(most)?),
        _ => (call.args.int_or(0, 0), call.args.int_or(1, i64::MAX)),
    };
    let last = known_indices(program, values)?.into_iter().max();
    let count = last.map_or(0, |last| last.saturating_add(1)).max(fewest).min(most);
    if count < 0 {
        return Err(OpError::argument("the number of bins", count, "at least 0"));
    }
    let weights = match weights {
        [weights] if !weights.is_empty() => weights.clone(),
        _ => Tensor::scalar(1_i64)?,
    };
    let weights = program.broadcast_like(&weights, values)?;
    // One more bin takes the values that are too large.
    let bins = program.binary(Binary::Minimum, values, &Tensor::scalar(count)?)?;
    let start = zeros(weights.dtype(), &[count.saturating_add(1)])?;
    let sums = scatter_rows(program, Combine::Add, [&start, &bins, &weights])?;
    Ok(vec![program.narrow(&sums, 0, (0, Some(count)))?])
}

pub(super) fn histogram(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let ([x, range], count) = call.between(3)?;
    let count = count.first().map_or(Ok(call.args.int_or(0, 100)), single_int)?;
    if count < 1 {
        return Err(OpError::argument("the number of bins", count, "at least 1"));
    } else if range.len() != 2 {
        return Err(OpError::shapes("the two ends of a range", [range]));
    }
    check_index_dtype(call.args, x.len())?;
    let mut step = program.step();
    let (x, range, bins) = (step.read::<f64>(x)?, step.read::<f64>(range)?, step.write(&[count])?);
    step.run_all(move |io| {
        let (range, bins): (_, &mut [i64]) = (io.read(range), io.write(bins));
        let width = (range[1] - range[0]) / count as f64;
        if !(width > 0. && width.is_finite()) {
            return Err(OpError::argument("the range", range, "finite and ascending"));
        }
        bins.fill(0);
        for &x in io.read(x) {
            if x.is_nan() {
                return Err(OpError::argument("an element", x, "a number"));
            }
            bins[(((x - range[0]) / width) as usize).min(bins.len() - 1)] += 1;
        }
        Ok(())
    })
}
