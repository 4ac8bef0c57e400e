//! A writer that fails only once.

use std::io::{self, Seek, SeekFrom, Write};

/// Passes everything on until that fails, and from then on discards it.
///
/// A dropped `ZipWriter` tries to finish its archive, and prints to stderr if it cannot.
pub(super) struct Fuse<W> {
    out: W,
    blown: bool,
    position: u64,
}

impl<W> Fuse<W> {
    pub fn new(out: W) -> Self {
        Self { out, blown: false, position: 0 }
    }

    /// The writer, unless anything was discarded.
    pub fn into_inner(self) -> io::Result<W> {
        if self.blown { Err(io::Error::other("an earlier write failed")) } else { Ok(self.out) }
    }

    fn pass<T>(&mut self, call: impl FnOnce(&mut W) -> io::Result<T>, or: T) -> io::Result<T> {
        if self.blown {
            return Ok(or);
        }
        call(&mut self.out)
            .inspect_err(|error| self.blown = error.kind() != io::ErrorKind::Interrupted)
    }
}

impl<W: Write> Write for Fuse<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // `write_all`, so that a writer with no room left fails here too.
        self.pass(|out| out.write_all(bytes), ())?;
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pass(W::flush, ())
    }
}

impl<W: Seek> Seek for Fuse<W> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let pretended = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(by) | SeekFrom::End(by) => self.position.saturating_add_signed(by),
        };
        self.position = self.pass(|out| out.seek(to), pretended)?;
        Ok(self.position)
    }
}
