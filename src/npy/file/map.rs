//! Reading a file through a memory map.

#![expect(unsafe_code)]

use std::{fs::File, path::Path};

use memmap2::Mmap;

use super::{Error, ErrorKind, Reader};
use crate::array::Buffer;

impl Reader<'static> {
    /// Maps a file into memory and reads it as [`from_buffer`](Self::from_buffer) does, so that
    /// only the pages that are used get loaded. Writing to such an array copies it first.
    ///
    /// ```
    /// use shapetrie::{DType, NdArray, npy};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("embeddings.npy");
    /// npy::save(&path, &NdArray::full(&[1000, 64], 0.5_f32)?)?;
    /// // SAFETY: nothing else writes to the file.
    /// let table = unsafe { npy::Reader::map(&path) }?.read(0)?.array;
    /// assert_eq!(table.get::<f32>(&[999, 0])?, 0.5);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Safety
    /// Nothing may change or shorten the file while the reader or an array from it lives.
    /// Replacing it, as [`save`](super::save) does, is fine.
    ///
    /// # Errors
    /// As [`open`](Self::open).
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self, Error> {
        // SAFETY: the caller's promise.
        let map = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
        Self::from_buffer(Buffer::from_owner(map.map_err(ErrorKind::Read)?))
    }
}
