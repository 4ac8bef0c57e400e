//! Element types and their encodings.

use core::{fmt, str::FromStr};

use super::ShapeError;

/// The type of a tensor's elements. Each discriminant is libnd4j's `DataType` number.
///
/// ```
/// use shapetrie::DType;
///
/// let dtype: DType = "bfloat16".parse()?;
/// assert_eq!((dtype, dtype.size(), dtype.code()), (DType::BF16, 2, 17));
/// # Ok::<(), shapetrie::ShapeError>(())
/// ```
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    bytemuck::NoUninit,
    bytemuck::CheckedBitPattern,
)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[repr(u8)]
pub enum DType {
    /// One byte, 0 or 1.
    Bool = 1,
    /// IEEE 754 half precision.
    F16 = 3,
    /// IEEE 754 single precision.
    F32 = 5,
    /// IEEE 754 double precision.
    F64 = 6,
    /// Signed 8-bit integer.
    I8 = 7,
    /// Signed 16-bit integer.
    I16 = 8,
    /// Signed 32-bit integer.
    I32 = 9,
    /// Signed 64-bit integer.
    I64 = 10,
    /// Unsigned 8-bit integer.
    U8 = 11,
    /// Unsigned 16-bit integer.
    U16 = 12,
    /// Unsigned 32-bit integer.
    U32 = 13,
    /// Unsigned 64-bit integer.
    U64 = 14,
    /// The upper half of an `f32`.
    BF16 = 17,
    /// UTF-8 strings.
    Utf8 = 50,
    /// UTF-16 strings.
    Utf16 = 51,
    /// UTF-32 strings.
    Utf32 = 52,
}

const UNSIGNED: i64 = 1 << 23;

impl DType {
    /// Every dtype. Where an options word names several, the first listed here wins.
    pub const ALL: &'static [Self] = {
        use DType::*;
        &[F32, F64, F16, BF16, Bool, U8, I8, U16, I16, U32, I32, U64, I64, Utf8, Utf16, Utf32]
    };

    /// The bits of an options word that hold the dtype: 11 to 20 and 22 to 24.
    pub(super) const MASK: i64 = 0x3ff << 11 | 0x7 << 22;

    /// Name, bytes per element and bits in the options word.
    #[inline]
    const fn facts(self) -> (&'static str, usize, i64) {
        match self {
            Self::Bool => ("bool", 1, 1 << 19),
            Self::F16 => ("float16", 2, 1 << 12),
            Self::F32 => ("float32", 4, 1 << 13),
            Self::F64 => ("float64", 8, 1 << 14),
            Self::I8 => ("int8", 1, 1 << 15),
            Self::I16 => ("int16", 2, 1 << 16),
            Self::I32 => ("int32", 4, 1 << 17),
            Self::I64 => ("int64", 8, 1 << 18),
            Self::U8 => ("uint8", 1, UNSIGNED | 1 << 15),
            Self::U16 => ("uint16", 2, UNSIGNED | 1 << 16),
            Self::U32 => ("uint32", 4, UNSIGNED | 1 << 17),
            Self::U64 => ("uint64", 8, UNSIGNED | 1 << 18),
            Self::BF16 => ("bfloat16", 2, 1 << 11),
            Self::Utf8 => ("utf8", 4, 1 << 20),
            Self::Utf16 => ("utf16", 4, 1 << 22),
            Self::Utf32 => ("utf32", 4, 1 << 24),
        }
    }

    /// NumPy's name for the type, or `bfloat16`, `utf8`, `utf16` or `utf32`.
    pub const fn name(self) -> &'static str {
        self.facts().0
    }

    /// Bytes per element. For strings this is libnd4j's nominal 4.
    #[inline]
    pub const fn size(self) -> usize {
        self.facts().1
    }

    /// libnd4j's `DataType` number.
    pub const fn code(self) -> i32 {
        self as i32
    }

    #[inline]
    pub(crate) const fn option_bits(self) -> i64 {
        // As a table this is one load. Firmware would otherwise get a jump at each use.
        const BY_CODE: [u32; DType::Utf32 as usize + 1] = {
            let (mut table, mut rest) = ([0; _], DType::ALL);
            while let [dtype, others @ ..] = rest {
                (table[*dtype as usize], rest) = (dtype.facts().2 as u32, others);
            }
            table
        };
        BY_CODE[self as usize] as i64
    }

    /// The dtype with this libnd4j `DataType` number.
    ///
    /// # Errors
    /// [`ShapeError::UnknownDTypeCode`] unless a shape can hold that type.
    pub fn from_code(code: i32) -> Result<Self, ShapeError> {
        Self::find(|dtype| dtype.code() == code).ok_or(ShapeError::UnknownDTypeCode { code })
    }

    /// The dtype that a shape's options word names.
    ///
    /// # Errors
    /// [`ShapeError::NoDType`] if it names none.
    #[inline]
    pub fn from_options(options: i64) -> Result<Self, ShapeError> {
        Self::find(|dtype| options & dtype.option_bits() == dtype.option_bits())
            .ok_or(ShapeError::NoDType { options })
    }

    #[inline]
    fn find(wanted: impl Fn(Self) -> bool) -> Option<Self> {
        Self::ALL.iter().copied().find(|&dtype| wanted(dtype))
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for DType {
    type Err = ShapeError;

    fn from_str(name: &str) -> Result<Self, ShapeError> {
        Self::find(|dtype| dtype.name() == name).ok_or(ShapeError::UnknownDTypeName)
    }
}
