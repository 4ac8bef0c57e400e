//! The dims that an axis may have.

use core::fmt;

use bytemuck::{Pod, Zeroable};

/// The least and the greatest dim of an axis, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct DimRange {
    /// The least dim.
    pub least: u32,
    /// The greatest dim.
    pub greatest: u32,
}

impl DimRange {
    /// Any dim from 1 on that there is memory for.
    pub const OPEN: Self = Self { least: 1, greatest: i32::MAX as u32 };

    /// One dim only.
    pub const fn fixed(dim: u32) -> Self {
        Self { least: dim, greatest: dim }
    }

    /// Whether it holds one dim only.
    pub const fn is_fixed(self) -> bool {
        self.least == self.greatest
    }

    /// Whether memory is its only upper limit.
    pub const fn is_open(self) -> bool {
        self.greatest >= Self::OPEN.greatest
    }

    /// Whether it holds `dim`.
    pub fn contains(self, dim: i64) -> bool {
        u32::try_from(dim).is_ok_and(|dim| self.least <= dim && dim <= self.greatest)
    }
}

/// As `49`, `20..100` or, if it is open, `1..`.
impl fmt::Display for DimRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { least, .. } if self.is_fixed() => write!(f, "{least}"),
            Self { least, .. } if self.is_open() => write!(f, "{least}.."),
            Self { least, greatest } => write!(f, "{least}..{greatest}"),
        }
    }
}
