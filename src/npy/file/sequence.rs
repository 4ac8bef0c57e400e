//! An npy file: one image, or several that were saved one after another.

use alloc::vec::Vec;
use std::io::SeekFrom;

use super::{
    Entry, Error, ErrorKind, Stream,
    values::{self, Extent},
};
use crate::{array::Buffer, npy::Fault};

pub(super) struct Sequence<'a> {
    source: Stream<'a>,
    file_len: u64,
    /// Where each image starts. The last may be faulty, which shows when it is read.
    starts: Vec<u64>,
    trailing: u64,
}

impl<'a> Sequence<'a> {
    pub fn open(source: Stream<'a>, file_len: u64) -> Result<Self, Error> {
        let mut file = Self { source, file_len, starts: Vec::new(), trailing: 0 };
        let mut start = 0;
        loop {
            match file.image_len(start) {
                Err(cause) if start == 0 => return Err(cause.into()),
                Err(ErrorKind::Image(Fault::NotNpy)) => file.trailing = file_len - start,
                Err(_) => file.starts.push(start),
                Ok(len) => {
                    file.starts.push(start);
                    start += len;
                    if start < file_len {
                        continue;
                    }
                }
            }
            return Ok(file);
        }
    }

    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn trailing_bytes(&self) -> u64 {
        self.trailing
    }

    pub fn read(&mut self, index: usize, whole: Option<&Buffer>) -> Result<Entry, Error> {
        let start = self.starts[index];
        let image =
            self.seek(start).and_then(|extent| values::read_image(&mut self.source, extent, whole));
        image.map(|(entry, _)| entry).map_err(|cause| cause.in_image(index, start))
    }

    fn image_len(&mut self, start: u64) -> Result<u64, ErrorKind> {
        let available = self.seek(start)?.available;
        Ok(values::read_header(&mut self.source, available)?.image_len(available)?)
    }

    fn seek(&mut self, start: u64) -> Result<Extent, ErrorKind> {
        self.source.seek(SeekFrom::Start(start)).map_err(ErrorKind::Read)?;
        Ok(Extent { start: Some(start), available: self.file_len - start })
    }
}
