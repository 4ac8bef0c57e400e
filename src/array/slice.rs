//! What to take from one axis.

use core::ops::{Range, RangeFrom, RangeFull, RangeTo};

use super::ArrayError;

/// One entry between NumPy's square brackets. Negative positions count from the end.
///
/// | NumPy | Here |
/// |---|---|
/// | `:` | `Slice::ALL` |
/// | `2` | `Slice::from(2)` |
/// | `1:-1` | `Slice::from(1..-1)` |
/// | `::-2` | `Slice::ALL.step_by(-2)` |
/// | `None` | `Slice::NewAxis` |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Slice {
    /// One position. The axis is dropped.
    Index(i64),
    /// Evenly spaced positions. Bounds beyond the axis are clamped to it.
    Range {
        /// The first position; by default the end that `step` leads away from.
        start: Option<i64>,
        /// The position to stop short of; by default none.
        end: Option<i64>,
        /// The distance between positions. Negative goes backwards, and 0 is an error.
        step: i64,
    },
    /// A new axis of dim 1.
    NewAxis,
}

impl Slice {
    /// The whole axis.
    pub const ALL: Self = Self::Range { start: None, end: None, step: 1 };

    /// The same range with another step. Anything else is left as it is.
    #[must_use]
    pub const fn step_by(self, step: i64) -> Self {
        match self {
            Self::Range { start, end, .. } => Self::Range { start, end, step },
            other => other,
        }
    }
}

impl From<i64> for Slice {
    fn from(index: i64) -> Self {
        Self::Index(index)
    }
}

impl From<Range<i64>> for Slice {
    fn from(range: Range<i64>) -> Self {
        Self::Range { start: Some(range.start), end: Some(range.end), step: 1 }
    }
}

impl From<RangeFrom<i64>> for Slice {
    fn from(range: RangeFrom<i64>) -> Self {
        Self::Range { start: Some(range.start), end: None, step: 1 }
    }
}

impl From<RangeTo<i64>> for Slice {
    fn from(range: RangeTo<i64>) -> Self {
        Self::Range { start: None, end: Some(range.end), step: 1 }
    }
}

impl From<RangeFull> for Slice {
    fn from(_: RangeFull) -> Self {
        Self::ALL
    }
}

#[inline]
fn from_start(position: i64, dim: i64) -> i64 {
    if position < 0 { position + dim } else { position }
}

#[inline]
pub(super) fn resolve_index(axis: usize, index: i64, dim: i64) -> Result<i64, ArrayError> {
    let position = from_start(index, dim);
    let outside = ArrayError::IndexOutOfRange { axis, index, dim };
    (0..dim).contains(&position).then_some(position).ok_or(outside)
}

/// The first position of a range and how many it has; `(0, 0)` if none. `step` is not 0.
#[inline]
pub(super) fn resolve_range(
    start: Option<i64>,
    end: Option<i64>,
    step: i64,
    dim: i64,
) -> (i64, i64) {
    let (low, high) = if step > 0 { (0, dim) } else { (-1, dim - 1) };
    let bound = |given: Option<i64>, default| {
        given.map_or(default, |position| from_start(position, dim).max(low).min(high))
    };
    let first = bound(start, if step > 0 { low } else { high });
    let distance = if step > 0 { bound(end, high) - first } else { first - bound(end, low) };
    match step.unsigned_abs() {
        _ if distance <= 0 => (0, 0),
        1 => (first, distance),
        step => (first, (distance as u64).div_ceil(step) as i64),
    }
}
