//! Memory order.

use core::fmt;

use super::ShapeError;

/// Which end of a shape varies fastest in memory. Each discriminant is libnd4j's order word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(u8)]
pub enum Order {
    /// The last axis varies fastest: libnd4j's and NumPy's `c`.
    #[default]
    RowMajor = b'c',
    /// The first axis varies fastest: libnd4j's and NumPy's `f`.
    ColumnMajor = b'f',
}

impl Order {
    /// The last word of a shape in this order: 99 or 102.
    #[inline]
    pub const fn word(self) -> i64 {
        self as i64
    }

    /// The order that a shape's last word names.
    ///
    /// # Errors
    /// [`ShapeError::UnknownOrder`] unless `word` is 99 or 102.
    #[inline]
    pub const fn from_word(word: i64) -> Result<Self, ShapeError> {
        match word {
            99 => Ok(Self::RowMajor),
            102 => Ok(Self::ColumnMajor),
            _ => Err(ShapeError::UnknownOrder { word }),
        }
    }

    /// Yields `axes` starting from the one that varies fastest.
    #[inline]
    pub(super) fn innermost_first<I: DoubleEndedIterator>(
        self,
        mut axes: I,
    ) -> impl Iterator<Item = I::Item> {
        core::iter::from_fn(move || match self {
            Self::RowMajor => axes.next_back(),
            Self::ColumnMajor => axes.next(),
        })
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        char::from(*self as u8).fmt(f)
    }
}
