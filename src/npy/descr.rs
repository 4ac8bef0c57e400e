//! NumPy's spellings of element types.

use core::fmt;

use crate::DType;

/// The order of the bytes within each stored element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum ByteOrder {
    /// The least significant byte comes first.
    Little,
    /// The most significant byte comes first.
    Big,
}

impl ByteOrder {
    /// This machine's byte order.
    pub const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };
}

/// A family of NumPy element types that has no [`DType`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Unsupported {
    /// Pickled Python objects, which is also how ragged lists are saved.
    Object,
    /// Records with named fields.
    Structured,
    /// Dates and times.
    Datetime64,
    /// Durations.
    Timedelta64,
    /// Text.
    Unicode,
    /// Byte strings.
    Bytes,
    /// Complex numbers.
    Complex,
    /// Floats wider than 64 bits.
    LongDouble,
    /// Raw bytes, which is also how bfloat16 and 8-bit floats are saved.
    Void,
}

impl Unsupported {
    /// NumPy's name for the family.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Object => "object",
            Self::Structured => "structured",
            Self::Datetime64 => "datetime64",
            Self::Timedelta64 => "timedelta64",
            Self::Unicode => "unicode",
            Self::Bytes => "bytes",
            Self::Complex => "complex",
            Self::LongDouble => "longdouble",
            Self::Void => "void",
        }
    }

    pub(super) const fn advice(self) -> &'static str {
        match self {
            Self::Object => ": pickles are never loaded",
            Self::Structured => ": save each field as an array of its own",
            Self::Datetime64 | Self::Timedelta64 => ": save the values as int64",
            Self::Complex => ": save the real and imaginary parts as floats",
            Self::LongDouble => ": save the values as float64",
            Self::Void => ": if this is bfloat16 or float8, save the values as float32",
            Self::Unicode | Self::Bytes => "",
        }
    }
}

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Each dtype's kind and size, and its one-letter code. `l` and `L` are left out: their size
/// depends on the machine that wrote them.
const SPELLINGS: [(DType, &str, u8); 12] = [
    (DType::Bool, "b1", b'?'),
    (DType::I8, "i1", b'b'),
    (DType::I16, "i2", b'h'),
    (DType::I32, "i4", b'i'),
    (DType::I64, "i8", b'q'),
    (DType::U8, "u1", b'B'),
    (DType::U16, "u2", b'H'),
    (DType::U32, "u4", b'I'),
    (DType::U64, "u8", b'Q'),
    (DType::F16, "f2", b'e'),
    (DType::F32, "f4", b'f'),
    (DType::F64, "f8", b'd'),
];

/// Reads a `descr` string; `None` if it names nothing known.
pub(super) fn parse(descr: &[u8]) -> Option<Result<(DType, ByteOrder), Unsupported>> {
    let (order, name) = match descr {
        [b'<', name @ ..] => (ByteOrder::Little, name),
        [b'>', name @ ..] => (ByteOrder::Big, name),
        [b'=' | b'|', name @ ..] | name => (ByteOrder::NATIVE, name),
    };
    let known = SPELLINGS.iter().find(|&&(dtype, kind_and_size, letter)| {
        name == kind_and_size.as_bytes() || name == [letter] || name == dtype.name().as_bytes()
    });
    if let Some(&(dtype, ..)) = known {
        return Some(Ok((dtype, if dtype.size() == 1 { ByteOrder::NATIVE } else { order })));
    }
    Some(Err(match name {
        [b'O', ..] => Unsupported::Object,
        [b'M', ..] => Unsupported::Datetime64,
        [b'm', ..] => Unsupported::Timedelta64,
        [b'U', ..] => Unsupported::Unicode,
        [b'S' | b'a', ..] => Unsupported::Bytes,
        [b'c', _, ..] | b"F" | b"D" | b"G" => Unsupported::Complex,
        b"f12" | b"f16" | b"g" => Unsupported::LongDouble,
        // ml_dtypes gives one of its 8-bit floats the kind `f`.
        [b'V', ..] | b"f1" => Unsupported::Void,
        _ => return None,
    }))
}

/// The byte-order mark and the name with which NumPy writes a little-endian dtype.
#[cfg(feature = "std")]
pub(super) fn spell(dtype: DType) -> Option<(char, &'static str)> {
    let &(_, kind_and_size, _) = SPELLINGS.iter().find(|spelling| spelling.0 == dtype)?;
    Some((if dtype.size() == 1 { '|' } else { '<' }, kind_and_size))
}
