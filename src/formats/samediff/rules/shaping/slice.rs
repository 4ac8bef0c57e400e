//! `slice` and `strided_slice`.

use alloc::{vec, vec::Vec};

use crate::{
    ir::{Crop, StridedSlice},
    ops::{Call, OpError, Program, Tensor, typed::list},
};

pub(super) fn slice(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let (x, begins, sizes) = if let [x] = call.inputs {
        let (begins, sizes) = call.args.ints.split_at(call.args.ints.len() / 2);
        (x, list(begins)?, list(sizes)?)
    } else {
        let [x, begins, sizes] = call.exactly()?;
        (x, program.as_list(begins)?, program.as_list(sizes)?)
    };
    Ok(vec![program.emit(Crop, &[x, &begins, &sizes])?])
}

/// How many of the integer arguments are masks.
const MASKS: usize = 5;

/// The begins, ends and strides.
fn bounds(call: &Call<'_>, program: &mut Program<'_>) -> Result<[Tensor; 3], OpError> {
    let listed = call.args.ints.get(MASKS..).unwrap_or_default();
    if !listed.is_empty() {
        let (begins, rest) = listed.split_at(listed.len() / 3);
        let (ends, strides) = rest.split_at(begins.len());
        return Ok([list(begins)?, list(ends)?, list(strides)?]);
    }
    let ([_, begins, ends], strides) = call.between(4)?;
    let (begins, ends) = (program.as_list(begins)?, program.as_list(ends)?);
    let strides = match strides {
        [strides] => program.as_list(strides)?,
        _ => Tensor::scalar(1_i64)?.broadcast(begins.dims())?,
    };
    Ok([begins, ends, strides])
}

pub(super) fn strided_slice(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let ([x], _) = call.between(4)?;
    let [begins, ends, strides] = bounds(call, program)?;
    let [open_starts, ellipsis, open_ends, new_axes, indices]: [u64; MASKS] =
        core::array::from_fn(|index| call.args.int_or(index, 0) as u64);
    if (0..begins.len().min(64)).filter(|entry| ellipsis >> entry & 1 == 1).count() > 1 {
        return Err(OpError::argument("the ellipsis mask", ellipsis as i64, "one bit"));
    }
    let op = StridedSlice { ellipsis, new_axes, indices, open_starts, open_ends };
    Ok(vec![program.emit(op, &[x, &begins, &ends, &strides])?])
}
