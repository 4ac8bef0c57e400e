//! Lists of axes, as callers give them.

use super::{MAX_RANK, ShapeError};

/// The position of `axis`, which counts from the end if negative.
#[inline]
pub(crate) fn position(axis: i64, rank: usize) -> Result<usize, ShapeError> {
    let from_start = if axis < 0 { axis + rank as i64 } else { axis };
    let position = usize::try_from(from_start).ok().filter(|&position| position < rank);
    position.ok_or(ShapeError::AxisOutOfRange { axis, rank })
}

/// A set of axis positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct AxisSet(u32);

const _: () = assert!(MAX_RANK <= u32::BITS as usize);

impl AxisSet {
    /// The listed axes, in which repeats do not matter.
    pub fn merging_repeats(axes: &[i64], rank: usize) -> Result<Self, ShapeError> {
        axes.iter().try_fold(Self(0), |set, &axis| Ok(Self(set.0 | 1 << position(axis, rank)?)))
    }

    /// The listed axes, in which a repeat is an error.
    #[inline]
    pub fn distinct(axes: &[i64], rank: usize) -> Result<Self, ShapeError> {
        axes.iter().try_fold(Self(0), |set, &axis| match position(axis, rank)? {
            axis if set.contains(axis) => Err(ShapeError::RepeatedAxis { axis }),
            axis => Ok(Self(set.0 | 1 << axis)),
        })
    }

    /// The listed axes, which must be distinct and ascend.
    pub fn ascending(axes: &[i64], rank: usize) -> Result<Self, ShapeError> {
        axes.iter().try_fold(0, |previous, &axis| match position(axis, rank)? {
            axis if axis < previous => Err(ShapeError::UnsortedAxis { axis }),
            axis => Ok(axis),
        })?;
        Self::distinct(axes, rank)
    }

    /// The set that has axis `n` if bit `n` is set, as typed ops hold it.
    #[cfg(all(feature = "alloc", not(any(loom, shuttle))))]
    pub fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    #[cfg(all(feature = "alloc", not(any(loom, shuttle))))]
    pub fn bits(self) -> u32 {
        self.0
    }

    #[inline]
    pub fn contains(self, axis: usize) -> bool {
        self.0 >> axis & 1 == 1
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }
}

#[inline]
fn from_start(position: i64, dim: i64) -> i64 {
    if position < 0 { position + dim } else { position }
}

/// The position of an index that counts from the end if negative, unless it is out of range.
#[inline]
pub(crate) fn resolve_index(index: i64, dim: i64) -> Option<i64> {
    Some(from_start(index, dim)).filter(|position| (0..dim).contains(position))
}

/// The first position of a range and how many it has; `(0, 0)` if none. `step` is not 0.
#[inline]
pub(crate) fn resolve_range(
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
        step => (first, ((distance - 1) as u64).checked_div(step).unwrap_or(0) as i64 + 1),
    }
}
