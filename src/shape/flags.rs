//! The bits of the options word that are not the dtype.

use core::{fmt, ops::BitOr};

use super::{DType, ShapeError};

/// A set of flags from a shape's options word. Bits without a name here are carried unchanged.
///
/// ```
/// use shapetrie::{DType, Flags, ShapeBuf};
///
/// let view = ShapeBuf::new(DType::F32, &[8])?.with_flags(Flags::VIEW | Flags::copy_offset(2)?);
/// let plain = view.without_flags(Flags::ALL_COPY_OFFSETS);
/// assert_eq!(plain.flags(), Flags::VIEW);
/// # Ok::<(), shapetrie::ShapeError>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Flags(i64);

const FIRST_COPY_OFFSET: usize = 27;
const COPY_OFFSETS: usize = 11;

impl Flags {
    /// No flag.
    pub const NONE: Self = Self(0);
    /// The data is in a sparse format.
    pub const SPARSE: Self = Self(1 << 1);
    /// The data is compressed.
    pub const COMPRESSED: Self = Self(1 << 2);
    /// The array has no elements. A shape with a zero dim always has this flag.
    pub const EMPTY: Self = Self(1 << 3);
    /// Rows differ in length.
    pub const RAGGED: Self = Self(1 << 4);
    /// The values are complex.
    pub const COMPLEX: Self = Self(1 << 9);
    /// The values are quantized.
    pub const QUANTIZED: Self = Self(1 << 10);
    /// The array shares another's buffer.
    pub const VIEW: Self = Self(1 << 25);
    /// The buffer has padding. libnd4j stores this and [`VIEW`](Self::VIEW) in the same bit, so
    /// finding it set does not tell which was meant.
    pub const PADDED: Self = Self::VIEW;
    /// A reshape could not be done without copying.
    pub const NEEDS_COPY: Self = Self(1 << 26);
    /// All eleven [copy offsets](Self::copy_offset).
    pub const ALL_COPY_OFFSETS: Self = Self(((1 << COPY_OFFSETS) - 1) << FIRST_COPY_OFFSET);

    /// Says that an op's output takes over the buffer offset of this input.
    ///
    /// # Errors
    /// [`ShapeError::CopyOffsetOutOfRange`] if `input` is above 10.
    pub const fn copy_offset(input: usize) -> Result<Self, ShapeError> {
        if input < COPY_OFFSETS {
            Ok(Self(1 << (FIRST_COPY_OFFSET + input)))
        } else {
            Err(ShapeError::CopyOffsetOutOfRange { input })
        }
    }

    /// The flags in an options word: all but the dtype bits and bit 0, which means nothing.
    pub const fn from_options(options: i64) -> Self {
        Self(options & !(DType::MASK | 1))
    }

    /// The flags' bits, in their places in the options word.
    pub const fn bits(self) -> i64 {
        self.0
    }

    /// Whether every flag of `other` is set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::NONE {
            return f.write_str("none");
        }
        let mut separator = "";
        for bit in (0..64).filter(|bit| self.0 >> bit & 1 == 1) {
            f.write_str(core::mem::replace(&mut separator, "|"))?;
            match Self(1 << bit) {
                Self::SPARSE => f.write_str("sparse"),
                Self::COMPRESSED => f.write_str("compressed"),
                Self::EMPTY => f.write_str("empty"),
                Self::RAGGED => f.write_str("ragged"),
                Self::COMPLEX => f.write_str("complex"),
                Self::QUANTIZED => f.write_str("quantized"),
                Self::VIEW => f.write_str("view"),
                Self::NEEDS_COPY => f.write_str("needs-copy"),
                flag if Self::ALL_COPY_OFFSETS.contains(flag) => {
                    write!(f, "copy-offset-{}", bit - FIRST_COPY_OFFSET)
                }
                _ => write!(f, "bit-{bit}"),
            }?;
        }
        Ok(())
    }
}

impl fmt::Debug for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Flags({self})")
    }
}
