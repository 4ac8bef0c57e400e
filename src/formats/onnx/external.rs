//! Tensors whose elements are in files beside the model.

use alloc::{
    collections::BTreeMap,
    format,
    string::{String, ToString},
    vec::Vec,
};
use std::{
    fs::File,
    io::{Seek, SeekFrom},
    path::{Component, Path, PathBuf},
};

use super::{problem::quoted, proto::Entry, source::read_aligned};
use crate::array::Buffer;

pub struct ExternalData<'a> {
    /// The model's own file, if it was read from one.
    model: Option<&'a Path>,
    /// By their real paths.
    files: BTreeMap<PathBuf, DataFile>,
}

struct DataFile {
    len: u64,
    /// What has been read, by offset and length. Tensors that name the same bytes share them.
    parts: BTreeMap<(u64, usize), Buffer>,
    bytes_read: u64,
}

impl<'a> ExternalData<'a> {
    pub fn beside(model: Option<&'a Path>) -> Self {
        Self { model, files: BTreeMap::new() }
    }

    /// The real paths of the files that have been read.
    pub fn into_paths(self) -> Vec<PathBuf> {
        self.files.into_keys().collect()
    }

    /// Reads the `len` bytes that a tensor's entries point to.
    pub fn read(&mut self, entries: &[Entry], len: usize) -> Result<Buffer, String> {
        let entry = |key: &str| entries.iter().rfind(|it| it.key == key).map(|it| &*it.value);
        let number = |key: &str| {
            let parse =
                |text: &str| text.parse().map_err(|_| format!("its {key} is {}", quoted(text)));
            entry(key).map(parse).transpose()
        };
        let location = entry("location").ok_or("it is external, but has no location")?;
        let offset: u64 = number("offset")?.unwrap_or(0);
        // Some writers put 0 for a length that they leave to the dims.
        if let Some(stated) = number("length")?.filter(|&it| it != 0 && it != len as u64) {
            return Err(format!("its dims need {len} bytes, but its length is {stated}"));
        }
        self.read_part(location, offset, len)
            .map_err(|cause| format!("its data file {}: {cause}", quoted(location)))
    }

    fn read_part(&mut self, location: &str, offset: u64, len: usize) -> Result<Buffer, String> {
        let path = self.confine(location)?;
        let metadata = path.metadata().map_err(|error| error.to_string())?;
        if !metadata.is_file() {
            return Err("it is not a regular file".into());
        }
        let unread = || DataFile { len: metadata.len(), parts: BTreeMap::new(), bytes_read: 0 };
        let file = self.files.entry(path.clone()).or_insert_with(unread);
        if let Some(part) = file.parts.get(&(offset, len)) {
            return Ok(part.clone());
        }
        let end = offset.saturating_add(len as u64);
        if end > file.len {
            return Err(format!("it has {} bytes, but the tensor ends at byte {end}", file.len));
        }
        // Otherwise a small model could have a file read over and over, into ever more memory.
        file.bytes_read += len as u64;
        if file.bytes_read / 2 > file.len {
            return Err("its tensors overlap, and come to over twice its size".into());
        }
        let part = File::open(&path).and_then(|mut open| {
            open.seek(SeekFrom::Start(offset))?;
            read_aligned(&mut open, len)
        });
        let part = part.map_err(|error| error.to_string())?;
        Ok(file.parts.entry((offset, len)).or_insert(part).clone())
    }

    /// The real path of a location, which must be in the model's folder or below it.
    ///
    /// Download caches link both the model and its data into one other folder. So a link may also
    /// lead to a file right beside the one that the model's own link leads to.
    fn confine(&self, location: &str) -> Result<PathBuf, String> {
        const OUTSIDE: &str = "it is outside the model's folder";
        let model = self.model.ok_or("a model that has one must be opened by its path")?;
        let stays = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(location).components().all(stays) {
            return Err(OUTSIDE.into());
        }
        let real = |path: &Path| path.canonicalize().map_err(|error| error.to_string());
        let folder = model.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
        let path = real(&folder.join(location))?;
        match path.starts_with(real(folder)?) || path.parent() == real(model)?.parent() {
            true => Ok(path),
            false => Err(OUTSIDE.into()),
        }
    }
}
