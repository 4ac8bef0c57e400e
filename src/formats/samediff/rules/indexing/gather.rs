//! `gather`, `gather_nd` and `embedding_lookup`.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use super::{
    address::{Addressing, check_integers, first_block, tuple_dims},
    transfer::Blocks,
};
use crate::{
    NdArray,
    array::Window,
    formats::samediff::rules::shaping::{axis_of, single_int, zeros},
    ops::{Call, OpError, Program, Tensor},
};

pub(super) fn gather(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], optional) = call.between(3)?;
    let axis = optional.get(1).map_or(Ok(call.args.int_or(0, 0)), single_int)?;
    let indices = match (optional, &call.args.ints[..]) {
        ([indices, ..], _) => indices.clone(),
        (_, [] | [_] | [_, _]) => Tensor::scalar(call.args.int(1)?)?,
        (_, [_, listed @ ..]) => NdArray::from_slice(&[listed.len() as i64], listed)?.into(),
    };
    Ok(vec![along(program, x, &indices, axis)?])
}

pub(super) fn embedding_lookup(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let [table, indices] = call.exactly()?;
    Ok(vec![along(program, table, indices, 0)?])
}

pub(super) fn gather_nd(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let [x, indices] = call.exactly()?;
    let (batch, length) = tuple_dims(x, indices)?;
    Ok(vec![pick(program, [x, indices], 0..length, batch)?])
}

fn along(
    program: &mut Program<'_>,
    x: &Tensor,
    indices: &Tensor,
    axis: i64,
) -> Result<Tensor, OpError> {
    check_integers(indices)?;
    let (place, dim) = axis_of(x, axis)?;
    // One index that is already known makes a view.
    match (indices.rank() == 0).then(|| indices.first()) {
        Some(Ok(index)) if (0..dim).contains(&index) => x.slice_axis(axis, index),
        _ => pick(program, [x, indices], place..place + 1, indices.dims()),
    }
}

/// Replaces `axes` of `x` by the dims `batch`, which hold one tuple of indices for each element.
fn pick(
    program: &mut Program<'_>,
    [x, tuples]: [&Tensor; 2],
    axes: Range<usize>,
    batch: &[i64],
) -> Result<Tensor, OpError> {
    let (outer, inner) = (&x.dims()[..axes.start], &x.dims()[axes.end..]);
    let result = Window::dense(x.dtype(), &[outer, batch, inner].concat())?;
    let addressing = Addressing::new(x.window(), axes.clone());
    if x.is_empty() || result.is_empty() {
        addressing.check_only(program, tuples)?;
        return zeros(x.dtype(), result.dims());
    }
    let blocks = Blocks {
        to: first_block(&result, axes.start..axes.start + batch.len())?,
        from: first_block(x.window(), axes)?,
    };
    let (count, pitch) = (result.len() / blocks.to.len(), inner.iter().product::<i64>() as isize);

    let mut step = program.step();
    let (tuples, x) = (step.read::<i64>(tuples)?, step.read_strided(x));
    let result = step.write_as(result.dtype(), result.dims())?;
    let [result] = step.run(move |io| {
        let tuples = io.read(tuples);
        addressing.check(tuples)?;
        let mut shifts =
            (0..count).map(|nth| (nth as isize * pitch, addressing.shift(tuples, nth)));
        Ok(blocks.transfer(io.target(result), io.source(x), &mut shifts)?)
    })?;
    Ok(result)
}
