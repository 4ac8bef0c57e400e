//! Ops that go through each row in sequence: searches for an extreme, and running sums.

use alloc::{vec, vec::Vec};
use core::cmp::Ordering;

use super::{Reduction, Rows, input_and_axes};
use crate::{
    DType,
    array::Element,
    kernels::Number,
    match_dtype,
    ops::{Args, Call, OpError, Program, Tensor, working::is_integer},
};

pub(super) fn index_dtype(_: &[DType], args: &Args, _: usize) -> Option<DType> {
    Some(args.dtypes.first().copied().unwrap_or(DType::I64))
}

/// The place of the first element that no other is `beyond`, counted in row-major sequence along
/// the reduced axes. NaN is beyond all numbers.
pub(super) fn index_of_extreme(
    call: &Call<'_>,
    program: &mut Program<'_>,
    beyond: Ordering,
) -> Result<Vec<Tensor>, OpError> {
    let of = Reduction::of(call)?;
    if let Some(&found) = call.args.dtypes.first().filter(|&&dtype| !is_integer(dtype)) {
        return Err(OpError::DType { expected: "an integer dtype for indices", found });
    } else if of.count() == 0. && !of.dims().contains(&0) {
        return Err(OpError::shapes("an element to find along the axes", [of.x]));
    }
    let dtype = call.args.dtypes.first().copied().unwrap_or(DType::I64);
    if match_dtype!(dtype, integer Index => of.count() - 1. > Index::MAX.cast(), _ => false) {
        let value = format_args!("{dtype} for {} elements", of.count());
        return Err(OpError::argument("the dtype", value, "one that holds every index"));
    }
    let rows = Rows::new(of.x, of.axes)?;
    Ok(with_number!(of.x.dtype(), T => search::<T>(program, &rows, &of.dims(), beyond)?).into())
}

fn search<T: Number>(
    program: &mut Program<'_>,
    &Rows { ref tensor, width, .. }: &Rows,
    dims: &[i64],
    beyond: Ordering,
) -> Result<[Tensor; 1], OpError> {
    let mut step = program.step();
    let (x, y) = (step.read::<T>(tensor)?, step.write::<i64>(dims)?);
    step.run(move |io| {
        for (index, row) in io.write(y).iter_mut().zip(io.read(x).chunks_exact(width)) {
            let mut best = (0, row[0]);
            for (place, &element) in (0..).zip(row) {
                if !best.1.is_nan() && element.partial_cmp(&best.1).is_none_or(|it| it == beyond) {
                    best = (place, element);
                }
            }
            *index = best.0;
        }
        Ok(())
    })
}

pub(super) fn cumsum(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let (x, axes) = input_and_axes(call, call.args.ints.get(2..).unwrap_or_default())?;
    let manner = [0, 1].map(|index| call.args.int_or(index, 0) != 0);
    let rows = Rows::new(x, axes)?;
    let [sums] = with_number!(x.dtype(), T => accumulate::<T>(program, &rows, manner)?);
    Ok(vec![rows.restore(&sums)?])
}

fn accumulate<T: Number>(
    program: &mut Program<'_>,
    &Rows { ref tensor, width, .. }: &Rows,
    [is_exclusive, is_reversed]: [bool; 2],
) -> Result<[Tensor; 1], OpError> {
    let mut step = program.step();
    let (x, y) = (step.read::<T>(tensor)?, step.write::<T>(tensor.dims())?);
    step.run(move |io| {
        for (y, x) in io.write(y).chunks_exact_mut(width).zip(io.read(x).chunks_exact(width)) {
            let (mut total, mut lost) = (T::ZERO, T::ZERO);
            for turn in 0..width {
                let place = if is_reversed { width - 1 - turn } else { turn };
                let before = total;
                lost = lost.plus(x[place]).carry_into(&mut total);
                y[place] = if is_exclusive { before } else { total };
            }
        }
        Ok(())
    })
}
