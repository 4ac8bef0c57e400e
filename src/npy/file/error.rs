//! Why a file could not be read or written.

use alloc::{string::String, vec::Vec};
use core::fmt;
use std::io;

use crate::{ArrayError, DType, npy::Fault};

/// The longest name that is written, in bytes.
pub(super) const MAX_NAME_LEN: usize = 4096;

/// Why a file could not be read or written, and at which of its arrays. The message shows names
/// from the file quoted and escaped.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    place: Place,
}

#[derive(Debug)]
enum Place {
    File,
    Member(String),
    Appended { index: usize, start: u64 },
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading failed.
    #[error("cannot read: {0}")]
    Read(io::Error),
    /// Writing failed.
    #[error("cannot write: {0}")]
    Write(io::Error),
    /// An npy image is damaged, or of a type that is not supported.
    #[error(transparent)]
    Image(#[from] Fault),
    /// An array could not be made, as when memory runs out.
    #[error(transparent)]
    Array(#[from] ArrayError),
    /// The zip structure or a compressed stream is cut short or corrupt.
    #[error("truncated or damaged archive: {}", .0.escape_debug())]
    DamagedArchive(String),
    /// The archive is encrypted, spans disks, or is compressed by another method than deflate.
    #[error("unsupported archive: {}", .0.escape_debug())]
    UnsupportedArchive(String),
    /// A member's bytes are not those that the archive recorded.
    #[error("damaged: its bytes fail the archive's CRC check")]
    Checksum,
    /// A member is longer than its header says, so one of the two is wrong.
    #[error("damaged: its header accounts for {used} bytes, but it has {found}")]
    SurplusBytes {
        /// The bytes of the header and of the values that it describes.
        used: u64,
        /// The bytes of the member.
        found: u64,
    },
    /// The members together inflate past the reader's limit.
    #[error("the archive inflates to {bytes} bytes, above the limit of {limit}")]
    InflatesTooFar {
        /// The bytes that the members declare.
        bytes: u64,
        /// The limit in force.
        limit: u64,
    },
    /// Two members have one name, with or without `.npy`.
    #[error("duplicate name: the archive has two arrays of this name")]
    DuplicateName,
    /// A name holds a NUL or is too long.
    #[error("a name cannot hold a NUL or have more than {MAX_NAME_LEN} bytes")]
    InvalidName,
    /// No array has the name asked for.
    #[error("no array is named {name:?}; the names are {names:?}")]
    UnknownName {
        /// The name asked for.
        name: String,
        /// The names that the file has.
        names: Vec<String>,
    },
    /// No array has the index asked for.
    #[error("there is no array {index} in a file of {len}")]
    IndexOutOfRange {
        /// The index asked for.
        index: usize,
        /// The number of arrays.
        len: usize,
    },
    /// One array was needed, as for an npy file.
    #[error("expected one array, found {found}; only an npz holds any number")]
    NotOneArray {
        /// The number of arrays.
        found: usize,
    },
    /// NumPy's formats cannot hold this dtype.
    #[error("NumPy files cannot hold {dtype}{}", if *.dtype == DType::BF16 { "; float32 holds all its values" } else { "" })]
    NoNpyForm {
        /// The dtype.
        dtype: DType,
    },
    /// The text names no [`Format`](super::Format).
    #[error("expected npy or npz")]
    UnknownFormat,
}

impl Error {
    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// The name of the archive's array that is at fault, if one is.
    pub fn member(&self) -> Option<&str> {
        match &self.place {
            Place::Member(name) => Some(name),
            _ => None,
        }
    }

    /// Whether the fault lies in one array of several, so that the others may still be read.
    pub fn is_local(&self) -> bool {
        !matches!(self.place, Place::File)
    }
}

impl ErrorKind {
    pub(super) fn in_member(self, name: &str) -> Error {
        Error { kind: self, place: Place::Member(name.into()) }
    }

    /// Places the error in the array of an npy file that starts at byte `start`.
    pub(super) fn in_image(self, index: usize, start: u64) -> Error {
        let place = if index == 0 { Place::File } else { Place::Appended { index, start } };
        Error { kind: self, place }
    }
}

impl<Cause: Into<ErrorKind>> From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self { kind: cause.into(), place: Place::File }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::File => {}
            Place::Member(name) => write!(f, "member {name:?}: ")?,
            Place::Appended { index, start } => {
                write!(f, "appended array {index}, from byte {start}: ")?;
            }
        }
        self.kind.fmt(f)
    }
}

impl core::error::Error for Error {}
