//! Decoding a model as its file is read.
//!
//! Protobuf aligns nothing, so weights cannot be used where they lie in a file's bytes. Here each is
//! read straight into an aligned buffer of its own, and the file is never in memory as a whole.

use alloc::{format, string::ToString, vec};
use std::io::{self, BufRead, BufReader, Read};

use prost::{
    Message,
    bytes::{Buf, Bytes},
};

use super::proto;
use crate::{
    array::Buffer,
    graph::{FileError, LoadError},
};

/// The most tags, lengths and numbers in a file, outside the elements of its tensors. Two of them
/// can make a message that takes hundreds of bytes. A graph of 100,000 nodes has a third as many.
const MAX_FIELDS: usize = 1 << 24;

/// What the decoder is given after a failure. It is no valid tag, so decoding soon stops.
const FILLER: [u8; 16] = [0xFF; 16];

struct Source<'a> {
    /// Its buffer is empty only at the end.
    reader: BufReader<&'a mut dyn Read>,
    remaining: usize,
    fields: usize,
    failure: Option<FileError>,
}

/// Decodes the next `len` bytes.
pub fn decode(reader: &mut dyn Read, len: usize) -> Result<proto::Model, FileError> {
    let reader = BufReader::new(reader);
    let mut source = Source { reader, remaining: len, fields: 0, failure: None };
    source.consume(0, |_| Ok(()));
    let model = proto::Model::decode(&mut source);
    match source.failure {
        Some(failure) => Err(failure),
        None => model.map_err(|error| {
            let (cause, place) = (error.to_string(), len - source.remaining);
            // The decoder lists every message around the place, of which there may be a hundred.
            let cause = cause.rsplit("Graph.nodes: ").next().unwrap_or_default();
            LoadError::InvalidOnnx(format!("it is truncated or damaged at byte {place}: {cause}"))
                .into()
        }),
    }
}

impl Source<'_> {
    /// Passes `len` bytes, which `read` must take from the reader.
    fn consume(
        &mut self,
        len: usize,
        read: impl FnOnce(&mut BufReader<&mut dyn Read>) -> io::Result<()>,
    ) {
        (self.remaining, self.fields) = (self.remaining - len, self.fields + 1);
        if self.failure.is_some() {
            return;
        } else if self.fields > MAX_FIELDS {
            let fault = format!("it has more than {MAX_FIELDS} tags and numbers outside tensors");
            self.failure = Some(LoadError::InvalidOnnx(fault).into());
            return;
        }
        let refilled = read(&mut self.reader).and_then(|()| match self.reader.fill_buf()? {
            [] if self.remaining != 0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(()),
        });
        self.failure = refilled.err().map(FileError::Io);
    }
}

impl Buf for Source<'_> {
    fn remaining(&self) -> usize {
        self.remaining
    }

    fn chunk(&self) -> &[u8] {
        let ahead = if self.failure.is_some() { &FILLER } else { self.reader.buffer() };
        &ahead[..ahead.len().min(self.remaining)]
    }

    fn advance(&mut self, len: usize) {
        self.consume(len, |reader| match len <= reader.buffer().len() {
            true => {
                reader.consume(len);
                Ok(())
            }
            false => io::copy(&mut reader.take(len as u64), &mut io::sink()).map(drop),
        });
    }

    fn copy_to_bytes(&mut self, len: usize) -> Bytes {
        /// Shorter runs are not worth the padding of an aligned buffer.
        const SHORT: usize = 256;
        let mut bytes = Bytes::new();
        self.consume(len, |reader| {
            bytes = if len < SHORT {
                let mut short = vec![0; len];
                reader.read_exact(&mut short)?;
                short.into()
            } else {
                Bytes::from_owner(read_aligned(reader, len)?)
            };
            Ok(())
        });
        bytes
    }
}

/// The next `len` bytes, in a buffer that is aligned for any element.
pub fn read_aligned(reader: &mut impl Read, len: usize) -> io::Result<Buffer> {
    let mut buffer = Buffer::zeroed(len).map_err(|_| io::ErrorKind::OutOfMemory)?;
    reader.read_exact(buffer.get_mut().unwrap_or_default())?;
    Ok(buffer)
}
