//! An npz file: a zip archive of npy images.

use alloc::{
    collections::BTreeSet,
    string::{String, ToString},
    vec::Vec,
};
use core::iter;
use std::io;

use zip::{CompressionMethod, ZipArchive, read::read_zipfile_from_stream, result::ZipError};

use super::{
    Entry, Error, ErrorKind, Stream,
    values::{self, Extent},
};
use crate::array::Buffer;

/// No deflate stream inflates by more than this factor.
const MAX_DEFLATE_RATIO: u64 = 1032;

pub(super) struct Archive<'a> {
    zip: ZipArchive<Stream<'a>>,
    file_len: u64,
    /// Each array's name and its index in the archive.
    members: Vec<(String, usize)>,
    inflated: u64,
}

impl<'a> Archive<'a> {
    pub fn open(source: Stream<'a>, file_len: u64) -> Result<Self, Error> {
        let zip = ZipArchive::new(source).map_err(from_zip)?;
        if zip.has_duplicate_names() {
            return Err(name_duplicate(zip.into_inner()));
        }
        let (mut members, mut inflated) = (Vec::new(), 0_u64);
        for index in 0..zip.len() {
            let member = zip.by_index_data(index).map_err(from_zip)?;
            let name = member.name().map_err(from_zip)?;
            if !member.is_dir() && !is_finder_metadata(&name) {
                members.push((array_name(&name).to_string(), index));
                inflated = inflated.saturating_add(member.size());
            }
        }
        check_distinct(members.iter().map(|(name, _)| name))?;
        Ok(Self { zip, file_len, members, inflated })
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn name(&self, index: usize) -> Option<&str> {
        self.members.get(index).map(|(name, _)| name.as_str())
    }

    /// Refuses members that together are larger than both `limit` and the file.
    pub fn check_inflation(&self, limit: u64) -> Result<(), Error> {
        if self.inflated > limit.max(self.file_len) {
            return Err(ErrorKind::InflatesTooFar { bytes: self.inflated, limit }.into());
        }
        Ok(())
    }

    pub fn read(&mut self, index: usize, whole: Option<&Buffer>) -> Result<Entry, Error> {
        let (name, index) = self.members[index].clone();
        match self.read_member(index, whole) {
            Ok(entry) => Ok(Entry { name: Some(name), ..entry }),
            Err(ErrorKind::Read(error)) => Err(from_io(error).in_member(&name)),
            Err(cause) => Err(cause.in_member(&name)),
        }
    }

    fn read_member(&mut self, index: usize, whole: Option<&Buffer>) -> Result<Entry, ErrorKind> {
        let mut member = self.zip.by_index(index).map_err(from_zip)?;
        // A declared size is believed only up to what the bytes in the file could inflate to.
        let start = member.data_start();
        let packed = member.compressed_size().min(self.file_len.saturating_sub(start.unwrap_or(0)));
        let stored = member.compression() == CompressionMethod::Stored;
        let unpacked = packed.saturating_mul(if stored { 1 } else { MAX_DEFLATE_RATIO });
        let extent =
            Extent { start: start.filter(|_| stored), available: member.size().min(unpacked) };

        let (entry, in_place) = values::read_image(&mut member, extent, whole)?;
        let used = entry.header.image_len(extent.available)?;
        let found = match in_place {
            true => member.size().max(member.compressed_size()),
            // The CRC is compared on reaching the end.
            false => {
                used + io::copy(&mut member, &mut io::sink()).map_err(|error| {
                    match error.kind() {
                        io::ErrorKind::InvalidData => ErrorKind::Checksum,
                        _ => ErrorKind::Read(error),
                    }
                })?
            }
        };
        if found > used {
            return Err(ErrorKind::SurplusBytes { used, found });
        }
        Ok(entry)
    }
}

/// The macOS Finder adds a folder of file attributes to whatever it compresses.
fn is_finder_metadata(member: &str) -> bool {
    member.starts_with("__MACOSX/") && member.contains("/._")
}

fn array_name(member: &str) -> &str {
    member.strip_suffix(".npy").unwrap_or(member)
}

fn check_distinct<N: AsRef<str> + Ord>(names: impl Iterator<Item = N>) -> Result<(), Error> {
    let mut seen = BTreeSet::new();
    for name in names {
        if let Some(name) = seen.replace(name) {
            return Err(ErrorKind::DuplicateName.in_member(name.as_ref()));
        }
    }
    Ok(())
}

/// Walks the members themselves, as a [`ZipArchive`] remembers only the last of each name.
fn name_duplicate(mut source: Stream<'_>) -> Error {
    let mut named = || {
        source.rewind().ok()?;
        check_distinct(iter::from_fn(|| {
            let member = read_zipfile_from_stream(&mut source).ok()??;
            Some(array_name(&member.name().ok()?).to_string())
        }))
        .err()
    };
    named().unwrap_or_else(|| ErrorKind::DuplicateName.into())
}

fn from_zip(error: ZipError) -> ErrorKind {
    match error {
        ZipError::Io(error) => from_io(error),
        ZipError::InvalidArchive(why) => ErrorKind::DamagedArchive(why.into()),
        ZipError::UnsupportedArchive(why) => ErrorKind::UnsupportedArchive(why.into()),
        other => ErrorKind::UnsupportedArchive(other.to_string()),
    }
}

/// Tells what the archive's contents caused from what the system did.
fn from_io(error: io::Error) -> ErrorKind {
    use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof, Unsupported};
    match error.kind() {
        InvalidData | InvalidInput | UnexpectedEof => ErrorKind::DamagedArchive(error.to_string()),
        Unsupported => ErrorKind::UnsupportedArchive(error.to_string()),
        _ => ErrorKind::Read(error),
    }
}
