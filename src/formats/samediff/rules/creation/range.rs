//! `range`.
//!
//! As in ND4J, an element that is less than a whole step from the limit is kept only if it is nearer
//! to zero than the limit is.

use alloc::{vec, vec::Vec};
use core::fmt;

use crate::{
    DType,
    array::{Element, Guard, Scalar},
    formats::samediff::rules::shaping::{single_int, single_value},
    ops::{Args, Call, OpError, Program, Tensor, working::is_integer},
};

/// A start and a step.
#[derive(Clone, Copy)]
enum Progression {
    Whole(i64, i64),
    Real(f64, f64),
}

impl Progression {
    /// Checks that the first and the last of so many elements lie within the range of `dtype`.
    fn check(self, count: i64, dtype: DType) -> Result<(), OpError> {
        let guard = Guard::in_range(dtype)?;
        let ends = [0, count - 1].map(|nth| match self {
            Self::Whole(..) => Scalar::Signed(self.at(nth)),
            Self::Real(..) => Scalar::Double(self.at(nth)),
        });
        match ends.into_iter().find(|&end| count != 0 && !guard.admits(end)) {
            Some(end) => {
                let value = format_args!("{dtype} for the element {end}");
                Err(OpError::argument("the dtype", value, "one that holds every element"))
            }
            None => Ok(()),
        }
    }

    fn at<T: Element>(self, nth: i64) -> T {
        match self {
            // The sum lies between start and limit, even where the product wraps.
            Self::Whole(start, delta) => start.wrapping_add(nth.wrapping_mul(delta)).cast(),
            Self::Real(start, delta) => (start + nth as f64 * delta).cast(),
        }
    }
}

pub(super) fn dtype(first_input: Option<DType>, args: &Args) -> DType {
    args.dtypes.first().copied().or(first_input).unwrap_or(match &args.ints[..] {
        [] => DType::F32,
        ints if ints.iter().all(|&it| i32::try_from(it).is_ok()) => DType::I32,
        _ => DType::I64,
    })
}

pub(super) fn range(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let (([], inputs), args) = (call.between(3)?, call.args);
    let (progression, count) = match inputs {
        [] if args.ints.is_empty() => real(&args.floats)?,
        [] => whole(&args.ints)?,
        _ if inputs.iter().all(|input| is_integer(input.dtype())) => {
            whole(&inputs.iter().map(single_int).collect::<Result<Vec<_>, _>>()?)?
        }
        _ => {
            let values = inputs.iter().map(|it| single_value(program, it, DType::F64)?.first());
            real(&values.collect::<Result<Vec<_>, _>>()?)?
        }
    };
    let dtype = dtype(inputs.first().map(Tensor::dtype), args);
    progression.check(count, dtype)?;
    with_number!(dtype, T => {
        let mut step = program.step();
        let result = step.write::<T>(&[count])?;
        let [result] = step.run(move |io| {
            (0..).zip(io.write(result)).for_each(|(nth, element)| *element = progression.at(nth));
            Ok(())
        })?;
        Ok(vec![result])
    })
}

/// Start, limit and delta.
fn bounds<T: Element + From<u8>>(given: &[T]) -> Result<[T; 3], OpError> {
    match *given {
        [limit] => Ok([0.into(), limit, 1.into()]),
        [start, limit] => Ok([start, limit, 1.into()]),
        [start, limit, delta] if delta != 0.into() => Ok([start, limit, delta]),
        _ => Err(OpError::argument(
            "the range",
            given,
            "a limit, or a start, a limit and a delta other than 0",
        )),
    }
}

fn uncountable(given: impl fmt::Debug) -> OpError {
    OpError::argument("the range", given, "finite, with fewer than 2^63 elements")
}

fn whole(given: &[i64]) -> Result<(Progression, i64), OpError> {
    let [start, limit, delta] = bounds(given)?;
    let distance = if (limit > start) == (delta > 0) { limit.abs_diff(start) } else { 0 };
    let steps = i64::try_from(distance / delta.unsigned_abs()).map_err(|_| uncountable(given))?;
    let progression = Progression::Whole(start, delta);
    let is_last_kept =
        distance != 0 && progression.at::<i64>(steps).unsigned_abs() < limit.unsigned_abs();
    Ok((progression, steps.checked_add(is_last_kept.into()).ok_or_else(|| uncountable(given))?))
}

/// As in ND4J, rounding counts: the `f32` 0.1 goes into the `f32` 0.3 a little more than three times.
fn real(given: &[f64]) -> Result<(Progression, i64), OpError> {
    let [start, limit, delta] = bounds(given)?;
    let steps = (limit - start) / delta;
    if !given.iter().all(|it| it.is_finite()) || steps >= i64::MAX as f64 {
        return Err(uncountable(given));
    }
    let (progression, whole_steps) = (Progression::Real(start, delta), steps.max(0.) as i64);
    let is_last_kept = steps > 0. && progression.at::<f64>(whole_steps).abs() < limit.abs();
    Ok((progression, whole_steps + i64::from(is_last_kept)))
}
