//! Numbers at regular steps. An array of one value is a [`Broadcast`](super::Broadcast) of it.

use bytemuck::Pod;

use super::{
    Dims, Element, Frame, OpFault, Operand, Operation,
    operand::{push, shared_dtype},
    operation::parameters,
};
use crate::{DType, match_dtype};

parameters! {
    /// What a [`Range`] does with an element that is less than a whole step from the limit.
    pub enum LastStep as u8 {
        /// It keeps it.
        Kept = 0,
        /// It keeps it only if it is nearer to zero than the limit is.
        KeptNearerZero = 1,
    }
}

parameters! {
    /// The numbers from a start, by a delta, to before a limit. The inputs are the start, the limit
    /// and the delta: single values that are all `i64` or all `f64`.
    pub struct Range {
        /// The dtype of the result, within whose range every element must lie.
        pub dtype: DType,
        /// Where exactly it ends.
        pub last: LastStep,
    }
}

const UNCOUNTABLE: OpFault = OpFault::Shapes("a finite range of fewer than 2^63 elements");

/// The arithmetic of a range.
pub(super) trait Progress: Element + Pod {
    /// The element after so many steps.
    fn after(self, steps: i64, delta: Self) -> Self;

    /// The whole steps that fit before the limit, and whether some way is left after them.
    fn steps(self, limit: Self, delta: Self) -> Option<(i64, bool)>;

    fn is_nearer_zero_than(self, other: Self) -> bool;

    /// Its whole part.
    fn whole(self) -> i128;
}

impl Progress for i64 {
    fn after(self, steps: i64, delta: Self) -> Self {
        // The sum lies between start and limit, even where the product wraps.
        self.wrapping_add(steps.wrapping_mul(delta))
    }

    fn steps(self, limit: Self, delta: Self) -> Option<(i64, bool)> {
        let distance = if (limit > self) == (delta > 0) { limit.abs_diff(self) } else { 0 };
        let steps = distance.checked_div(delta.unsigned_abs())?;
        Some((steps.try_into().ok()?, steps * delta.unsigned_abs() != distance))
    }

    fn is_nearer_zero_than(self, other: Self) -> bool {
        self.unsigned_abs() < other.unsigned_abs()
    }

    fn whole(self) -> i128 {
        self.into()
    }
}

impl Progress for f64 {
    fn after(self, steps: i64, delta: Self) -> Self {
        self + steps as f64 * delta
    }

    /// Rounding counts: the `f32` 0.1 goes into the `f32` 0.3 a little more than three times.
    fn steps(self, limit: Self, delta: Self) -> Option<(i64, bool)> {
        let steps = (limit - self) / delta;
        let is_finite = self.is_finite() && limit.is_finite() && delta.is_finite();
        let whole = (steps as i64).max(0);
        (is_finite && steps < i64::MAX as f64).then_some((whole, steps > whole as f64))
    }

    fn is_nearer_zero_than(self, other: Self) -> bool {
        self.abs() < other.abs()
    }

    fn whole(self) -> i128 {
        self as i128
    }
}

/// The start, the limit and the delta.
fn bounds<P: Progress>(inputs: &[Operand<'_>]) -> Result<[P; 3], OpFault> {
    let [start, limit, delta] = inputs else { return Err(OpFault::Malformed) };
    let value = |input: &Operand<'_>| match input.len() {
        1 => input.elements::<P>()?.first().copied().ok_or(OpFault::Unknown),
        _ => Err(OpFault::Shapes("a single value for each of the start, the limit and the delta")),
    };
    Ok([value(start)?, value(limit)?, value(delta)?])
}

impl Range {
    fn count<P: Progress>(&self, inputs: &[Operand<'_>]) -> Result<i64, OpFault> {
        let [start, limit, delta] = bounds::<P>(inputs)?;
        if delta == P::default() {
            return Err(OpFault::Argument {
                name: "the delta",
                value: 0,
                expected: "other than 0",
            });
        }
        let (steps, falls_short) = start.steps(limit, delta).ok_or(UNCOUNTABLE)?;
        let is_last_kept = match self.last {
            LastStep::Kept => falls_short,
            LastStep::KeptNearerZero => {
                (steps > 0 || falls_short) && start.after(steps, delta).is_nearer_zero_than(limit)
            }
        };
        let count = steps.checked_add(is_last_kept.into()).ok_or(UNCOUNTABLE)?;
        if count != 0 {
            self.check(start)?;
            self.check(start.after(count - 1, delta))?;
        }
        Ok(count)
    }

    fn check(&self, element: impl Progress) -> Result<(), OpFault> {
        let (dtype, whole) = (self.dtype, element.whole());
        let is_held = match_dtype!(dtype, float T => element.cast::<T>().is_finite(),
            _ => match_dtype!(dtype, integer T => T::try_from(whole).is_ok(),
                _ => matches!(whole, 0 | 1)));
        if is_held { Ok(()) } else { Err(OpFault::Unheld { element: element.cast(), dtype }) }
    }

    pub(super) fn run<P: Progress>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        fn fill<T: Element, P: Progress>(y: &mut [T], [start, _, delta]: [P; 3]) {
            y.iter_mut()
                .enumerate()
                .for_each(|(nth, y)| *y = start.after(nth as i64, delta).cast());
        }
        let bounds = bounds::<P>(frame.inputs)?;
        let dtype = if self.dtype == DType::Bool { DType::U8 } else { self.dtype };
        match_dtype!(dtype, number T => frame.output::<T>().map(|y| fill(y, bounds)),
            _ => Err(OpFault::Malformed))
    }
}

impl Operation for Range {
    const PLANNED_FROM: usize = 0;

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        if let found @ (DType::Utf8 | DType::Utf16 | DType::Utf32) = self.dtype {
            return Err(OpFault::DType { expected: "a dtype other than a string", found });
        }
        let count = match shared_dtype(inputs)? {
            DType::I64 => self.count::<i64>(inputs)?,
            DType::F64 => self.count::<f64>(inputs)?,
            found => return Err(OpFault::DType { expected: "int64 or float64", found }),
        };
        push(dims, &[count]).map(|()| self.dtype)
    }
}
