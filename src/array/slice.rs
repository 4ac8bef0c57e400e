//! What to take from one axis.

use core::ops::{Range, RangeFrom, RangeFull, RangeTo};

use super::ArrayError;
use crate::shape::axes;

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
pub(super) fn resolve_index(axis: usize, index: i64, dim: i64) -> Result<i64, ArrayError> {
    axes::resolve_index(index, dim).ok_or(ArrayError::IndexOutOfRange { axis, index, dim })
}
