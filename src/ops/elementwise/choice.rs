//! Choosing and locating by a condition.

use alloc::{vec, vec::Vec};

use crate::{
    DType,
    array::Element,
    ops::{Args, Call, OpError, Program, Tensor},
};

pub(super) fn select(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [condition, a, b] = call.exactly()?;
    let is_per_row = condition.rank() <= 1 && a.dims().starts_with(condition.dims());
    if a.dims() != b.dims() {
        return Err(OpError::shapes("alternatives of one shape", [a, b]));
    } else if condition.dims() != a.dims() && !is_per_row && condition.len() != 1 {
        return Err(OpError::shapes("a condition for each element or each row", [condition, a]));
    }
    Ok(with_number!(a.dtype(), T => choose::<T>(program, condition, [a, b])?).into())
}

/// Each condition decides for an equal share of consecutive elements.
fn choose<T: Element>(
    program: &mut Program<'_>,
    condition: &Tensor,
    [a, b]: [&Tensor; 2],
) -> Result<[Tensor; 1], OpError> {
    let b = program.cast(b, a.dtype())?;
    let mut step = program.step();
    let (condition, y) = (step.read::<bool>(condition)?, step.write::<T>(a.dims())?);
    let (a, b) = (step.read::<T>(a)?, step.read::<T>(&b)?);
    step.run(move |io| {
        let (conditions, a, b, y) = (io.read(condition), io.read(a), io.read(b), io.write(y));
        let width = y.len() / conditions.len();
        if width == 1 {
            for ((y, &is_met), (&a, &b)) in y.iter_mut().zip(conditions).zip(a.iter().zip(b)) {
                *y = if is_met { a } else { b };
            }
        } else {
            for (row, (y, &is_met)) in y.chunks_exact_mut(width).zip(conditions).enumerate() {
                y.copy_from_slice(&(if is_met { a } else { b })[row * width..][..width]);
            }
        }
        Ok(())
    })
}

pub(super) fn where_dtype(inputs: &[DType], _: &Args, _: usize) -> Option<DType> {
    Some(inputs.get(1).copied().unwrap_or(DType::I64))
}

pub(super) fn select_or_locate(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let [condition] = call.inputs else { return select(call, program) };
    let condition = program.dense(condition, DType::Bool)?;
    let count = condition.to_array()?.iter::<bool>()?.filter(|&is_met| is_met).count();
    let dims = condition.dims().to_vec();
    let mut step = program.step();
    let (condition, y) =
        (step.read::<bool>(&condition)?, step.write::<i64>(&[count as i64, dims.len() as i64])?);
    let [y] = step.run(move |io| {
        let places = (0..).zip(io.read(condition)).filter(|&(_, &is_met)| is_met);
        for (index, (mut place, _)) in io.write(y).chunks_exact_mut(dims.len()).zip(places) {
            for (coordinate, dim) in index.iter_mut().zip(&dims).rev() {
                (*coordinate, place) = (place % dim, place / dim);
            }
        }
        Ok(())
    })?;
    Ok(vec![y])
}
