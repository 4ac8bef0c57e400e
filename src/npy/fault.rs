//! What can be wrong with an npy image.

use super::Unsupported;

/// The longest header that is read, in bytes. NumPy's own limit is 10,000.
pub const MAX_HEADER_LEN: u32 = 1 << 20;
use crate::{DType, ShapeError};

/// Why an npy image could not be parsed or viewed. Offsets count from the start of the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Fault {
    /// The image does not start with NumPy's magic string.
    #[error("not a NumPy array: the npy magic string is missing")]
    NotNpy,
    /// The image ends before its header or its values do.
    #[error("truncated: at least {needed} bytes are needed, but there are {found}")]
    Truncated {
        /// The fewest bytes that the image could have, going by what it holds.
        needed: u64,
        /// The bytes that it has.
        found: u64,
    },
    /// The format version is not 1.0, 2.0 or 3.0.
    #[error("npy format {major}.{minor} is not supported; 1.0, 2.0 and 3.0 are")]
    Version {
        /// The major version.
        major: u8,
        /// The minor version.
        minor: u8,
    },
    /// The header is longer than [`MAX_HEADER_LEN`].
    #[error("the header claims {len} bytes, above the limit of {MAX_HEADER_LEN}")]
    HeaderTooLong {
        /// The length that it claims.
        len: u32,
    },
    /// The header is not a dictionary of `descr`, `fortran_order` and `shape`.
    #[error("malformed header: expected {expected} at byte {offset}")]
    Syntax {
        /// Where parsing stopped.
        offset: usize,
        /// What should have been there.
        expected: &'static str,
    },
    /// The image is valid, but no [`DType`] matches its elements.
    #[error("{0} arrays are not supported{advice}", advice = .0.advice())]
    Unsupported(Unsupported),
    /// The dims do not make a shape.
    #[error("unusable shape: {0}")]
    Shape(ShapeError),
    /// The values would take 2^63 bytes or more.
    #[error("the shape claims more bytes than any file can hold")]
    TooLarge,
    /// The elements were asked for as another type than they have.
    #[error("the elements are {stored}, not {requested}")]
    WrongDType {
        /// The type in the header.
        stored: DType,
        /// The type asked for.
        requested: DType,
    },
    /// The elements cannot be used in place, as their byte order is not this machine's.
    #[error("the byte order is not this machine's; `shapetrie convert` makes it little-endian")]
    ForeignByteOrder,
    /// The elements cannot be used in place, as their address is not a multiple of their size.
    #[error("the elements are not aligned in memory; `include_npy!` aligns an image")]
    Misaligned,
    /// The elements cannot be used in place, as a bool is stored as neither 0 nor 1.
    #[error("a bool is stored as neither 0 nor 1; `shapetrie convert` rewrites it")]
    InvalidBool,
}
