//! Reading arrays from a file of either format.

use alloc::{boxed::Box, string::String, vec::Vec};
use core::fmt;
use std::{
    fs::File,
    io::{self, BufReader, Cursor, Read, Seek, SeekFrom},
    path::Path,
};

use super::{Entry, Error, ErrorKind, Format, Stream, archive::Archive, sequence::Sequence};
use crate::{NdArray, array::Buffer};

/// Reads the only array of an npy or npz file.
///
/// ```
/// use shapetrie::{NdArray, npy};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("ramp.npy");
/// npy::save(&path, &NdArray::from_slice(&[3], &[1_i16, 2, 3])?)?;
/// assert_eq!(npy::load(&path)?.as_slice::<i16>()?, [1, 2, 3]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As [`Reader::open`] and [`Reader::read`], or if the file holds more arrays or none.
pub fn load(path: impl AsRef<Path>) -> Result<NdArray, Error> {
    Ok(Reader::open(path)?.read_only_array()?.array)
}

/// Reads every array of an npy or npz file, in file order.
///
/// # Errors
/// As [`Reader::open`] and [`Reader::read`].
pub fn load_all(path: impl AsRef<Path>) -> Result<Vec<Entry>, Error> {
    Reader::open(path)?.entries().collect()
}

/// An open npy or npz file, whose arrays are read one at a time. The format is told from the
/// contents, never from a name.
///
/// Each array is read straight into its own buffer, and only once the file is known to be long
/// enough to fill it. One array's fault does not keep the others from being read.
pub struct Reader<'a> {
    contents: Contents<'a>,
    /// The whole file, where arrays may share it.
    whole: Option<Buffer>,
    inflate_limit: u64,
}

enum Contents<'a> {
    Npy(Sequence<'a>),
    Npz(Archive<'a>),
}

impl Reader<'static> {
    /// The most that an archive may inflate to, unless
    /// [`with_inflate_limit`](Self::with_inflate_limit) says otherwise: 4 GiB.
    pub const DEFAULT_INFLATE_LIMIT: u64 = 4 << 30;

    /// Opens a file.
    ///
    /// # Errors
    /// If it cannot be read, or as [`new`](Self::new).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(BufReader::new(File::open(path).map_err(ErrorKind::Read)?))
    }

    /// Reads a file that is already in memory. Arrays share that memory if they are uncompressed,
    /// aligned and in native byte order, and their CRC is then not checked. Others are copied.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn from_buffer(file: Buffer) -> Result<Self, Error> {
        Ok(Self { whole: Some(file.clone()), ..Self::new(Cursor::new(file))? })
    }
}

impl<'a> Reader<'a> {
    /// Reads a file from the first byte of `source`.
    ///
    /// # Errors
    /// If it is in neither format, an npy file's first image is faulty, or an archive's
    /// directory is damaged or gives two arrays one name.
    pub fn new(source: impl Read + Seek + Send + 'a) -> Result<Self, Error> {
        Self::from_source(Box::new(source))
    }

    fn from_source(mut source: Stream<'a>) -> Result<Self, Error> {
        let (format, file_len) = probe(&mut source).map_err(ErrorKind::Read)?;
        let contents = match format {
            Some(Format::Npz) => Contents::Npz(Archive::open(source, file_len)?),
            _ => Contents::Npy(Sequence::open(source, file_len)?),
        };
        Ok(Self { contents, whole: None, inflate_limit: Reader::DEFAULT_INFLATE_LIMIT })
    }

    /// Sets the most bytes that an archive's members may inflate to, all together. An archive
    /// whose members are no larger than itself always passes.
    #[must_use]
    pub fn with_inflate_limit(self, bytes: u64) -> Self {
        Self { inflate_limit: bytes, ..self }
    }

    /// The file's format.
    pub fn format(&self) -> Format {
        match self.contents {
            Contents::Npy(_) => Format::Npy,
            Contents::Npz(_) => Format::Npz,
        }
    }

    /// The number of arrays, readable or not.
    pub fn len(&self) -> usize {
        match &self.contents {
            Contents::Npy(sequence) => sequence.len(),
            Contents::Npz(archive) => archive.len(),
        }
    }

    /// Whether this is an archive of no arrays.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The names of an archive's arrays, in file order. An npy file has none.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        (0..).map_while(|index| match &self.contents {
            Contents::Npy(_) => None,
            Contents::Npz(archive) => archive.name(index),
        })
    }

    /// The bytes after an npy file's last array, which are ignored as NumPy ignores them.
    pub fn trailing_bytes(&self) -> u64 {
        match &self.contents {
            Contents::Npy(sequence) => sequence.trailing_bytes(),
            Contents::Npz(_) => 0,
        }
    }

    /// Reads the array at `index`, in file order.
    ///
    /// # Errors
    /// If there is none, it is damaged or of an unsupported type, the archive inflates past the
    /// limit, or memory runs out.
    pub fn read(&mut self, index: usize) -> Result<Entry, Error> {
        if index >= self.len() {
            return Err(ErrorKind::IndexOutOfRange { index, len: self.len() }.into());
        }
        match &mut self.contents {
            Contents::Npy(sequence) => sequence.read(index, self.whole.as_ref()),
            Contents::Npz(archive) => {
                archive.check_inflation(self.inflate_limit)?;
                archive.read(index, self.whole.as_ref())
            }
        }
    }

    /// Reads the array of this name.
    ///
    /// # Errors
    /// As [`read`](Self::read). For an unknown name, the error lists the known ones.
    pub fn read_named(&mut self, name: &str) -> Result<Entry, Error> {
        let index = self.names().position(|known| known == name).ok_or_else(|| {
            let names = self.names().map(String::from).collect();
            ErrorKind::UnknownName { name: name.into(), names }
        })?;
        self.read(index)
    }

    /// Reads each array in turn, going on after one that fails.
    pub fn entries(&mut self) -> impl ExactSizeIterator<Item = Result<Entry, Error>> {
        (0..self.len()).map(|index| self.read(index))
    }

    pub(super) fn read_only_array(&mut self) -> Result<Entry, Error> {
        match self.len() {
            1 => self.read(0),
            found => Err(ErrorKind::NotOneArray { found }.into()),
        }
    }
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut reader = f.debug_struct("Reader");
        reader.field("format", &self.format()).field("len", &self.len()).finish_non_exhaustive()
    }
}

/// The format and length of a file.
fn probe(source: &mut Stream<'_>) -> io::Result<(Option<Format>, u64)> {
    let mut start = Vec::new();
    source.rewind()?;
    source.take(6).read_to_end(&mut start)?;
    Ok((Format::of_contents(&start), source.seek(SeekFrom::End(0))?))
}
