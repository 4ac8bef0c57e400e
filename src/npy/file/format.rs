//! The two kinds of file.

use core::{fmt, str::FromStr};
use std::path::Path;

use super::{Error, ErrorKind};
use crate::npy::header::MAGIC;

/// One of NumPy's two file formats.
///
/// ```
/// use shapetrie::npy::Format;
///
/// assert_eq!(Format::of_path("WEIGHTS.NPZ"), Some(Format::Npz));
/// assert_eq!(Format::of_contents(b"\x93NUMPY\x01\x00"), Some(Format::Npy));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// One array, or several appended.
    Npy,
    /// A zip archive of named arrays.
    Npz,
}

impl Format {
    /// The format that a path's extension names, in either case.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        path.as_ref().extension()?.to_str()?.parse().ok()
    }

    /// The format of a file that starts with these bytes. Six are enough.
    pub fn of_contents(start: &[u8]) -> Option<Self> {
        match start {
            // A member, or the end record of an archive that has none.
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Npz),
            _ => start.starts_with(MAGIC).then_some(Self::Npy),
        }
    }

    /// `npy` or `npz`.
    pub const fn extension(self) -> &'static str {
        match self {
            Self::Npy => "npy",
            Self::Npz => "npz",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.extension())
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let named = |format: &Self| name.eq_ignore_ascii_case(format.extension());
        [Self::Npy, Self::Npz].into_iter().find(named).ok_or(ErrorKind::UnknownFormat.into())
    }
}
