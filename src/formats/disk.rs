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
    /// [Reads](Self::read) a file. An ONNX model's external data must be in the same folder or
    /// below it.
    ///
    /// # Errors
    /// If it cannot be read, or as [`read`](Self::read).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let file = File::open(&path)?;
        let (stated, mut bytes) = (file.metadata()?.len(), Vec::new());
        (&file).take(8).read_to_end(&mut bytes)?;
        // A pipe states no length, and so is read whole first.
        #[cfg(feature = "onnx")]
        if stated != 0 && super::load::is_onnx(&bytes) {
            return super::onnx::read(&mut bytes.chain(file), stated, Some(path.as_ref()));
        }
        if stated > MAX_BYTES {
            // Its start may still say that it is a container.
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
