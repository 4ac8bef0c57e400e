//! The dims that an input may have, and their spelling.

use alloc::{string::String, vec::Vec};
use core::{fmt, ops::Deref, str::FromStr};

use crate::{runtime::DimRange, shape::MAX_RANK};

/// A range for each axis of an input, spelt as `1x20..100x10x1`.
///
/// Both ends of a range are included, `1..` has no upper end, and a scalar is the empty text.
///
/// ```
/// use shapetrie::{compile::DimRanges, runtime::DimRange};
///
/// let ranges: DimRanges = "1..8x784".parse()?;
/// assert_eq!(*ranges, [DimRange { least: 1, greatest: 8 }, DimRange::fixed(784)]);
/// assert_eq!(ranges.to_string(), "1..8x784");
/// # Ok::<(), shapetrie::compile::BadDimRanges>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DimRanges(Vec<DimRange>);

/// Text that is not [`DimRanges`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{part:?} {cause}; dims are like 1x784, or 1x20..100x10 with a range")]
pub struct BadDimRanges {
    part: String,
    cause: &'static str,
}

impl DimRanges {
    /// The dims that a model declares, where one below 1 leaves the axis open. `None` if one is
    /// too large for an image.
    pub fn declared(dims: &[i64]) -> Option<Self> {
        let range = |&dim: &i64| match dim {
            ..=0 => Some(DimRange::OPEN),
            _ => i32::try_from(dim).ok().map(|dim| DimRange::fixed(dim as u32)),
        };
        dims.iter().map(range).collect::<Option<_>>().map(Self)
    }

    /// The least dim of each axis.
    pub fn least(&self) -> Vec<i64> {
        self.iter().map(|range| range.least.into()).collect()
    }

    /// The greatest dim of each axis, or the least if the axis is open.
    pub fn greatest(&self) -> Vec<i64> {
        self.iter().map(|it| if it.is_open() { it.least } else { it.greatest }.into()).collect()
    }
}

fn parse_range(part: &str) -> Result<DimRange, BadDimRanges> {
    let bad = |cause| BadDimRanges { part: part.into(), cause };
    let dim = |text: &str| match text.trim().parse::<u32>() {
        Ok(dim) if dim < DimRange::OPEN.greatest => Ok(dim),
        _ => Err(bad("is not a dim from 0 to 2147483646, or a range of such")),
    };
    let range = match part.trim().split_once("..") {
        None => DimRange::fixed(dim(part)?),
        Some((least, "")) => DimRange { least: dim(least)?, ..DimRange::OPEN },
        Some((least, greatest)) => {
            let greatest = greatest.strip_prefix('=').unwrap_or(greatest);
            DimRange { least: dim(least)?, greatest: dim(greatest)? }
        }
    };
    if range.least <= range.greatest { Ok(range) } else { Err(bad("ends before it starts")) }
}

impl FromStr for DimRanges {
    type Err = BadDimRanges;

    fn from_str(text: &str) -> Result<Self, BadDimRanges> {
        let parts = text.split(['x', 'X', ',']).filter(|_| !text.is_empty());
        if parts.clone().count() > MAX_RANK {
            return Err(BadDimRanges { part: text.into(), cause: "has more than 32 axes" });
        }
        parts.map(parse_range).collect::<Result<_, _>>().map(Self)
    }
}

impl fmt::Display for DimRanges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (axis, range) in self.iter().enumerate() {
            write!(f, "{}{range}", if axis == 0 { "" } else { "x" })?;
        }
        Ok(())
    }
}

impl From<&[DimRange]> for DimRanges {
    fn from(ranges: &[DimRange]) -> Self {
        Self(ranges.to_vec())
    }
}

impl Deref for DimRanges {
    type Target = [DimRange];

    fn deref(&self) -> &[DimRange] {
        &self.0
    }
}
