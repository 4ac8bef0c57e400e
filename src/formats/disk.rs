//! Model files on disk.

use alloc::vec::Vec;
use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use super::samediff::flat::{MAX_BYTES, refuse_containers};
use crate::graph::{FileError, LoadError, Model};

impl Model {
    /// [Reads](Self::read) a file.
    ///
    /// # Errors
    /// If it cannot be read, or as [`read`](Self::read).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let file = File::open(path)?;
        let stated = file.metadata()?.len();
        let mut bytes = Vec::new();
        if stated > MAX_BYTES {
            // Its start may still say that it is a container.
            file.take(4).read_to_end(&mut bytes)?;
            refuse_containers(&bytes)?;
            return Err(LoadError::TooLarge { bytes: stated }.into());
        }
        bytes.try_reserve_exact(stated as usize).map_err(io::Error::from)?;
        file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        Ok(Self::read(&bytes.into())?)
    }

    /// [Writes](Self::to_bytes) a file, as [`file`](crate::file) describes.
    ///
    /// # Errors
    /// If it cannot be written, or as [`to_bytes`](Self::to_bytes).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        Ok(crate::file::save(path, "fb", &self.to_bytes()?)?)
    }
}
