//! One arena, mapped from a file by two processes.

#![expect(unsafe_code)]

mod deaths;
mod format;
mod peer;
mod refusals;
mod sharing;

use std::{fs::File, path::Path, ptr::NonNull};

use memmap2::MmapRaw;
use shapetrie::{
    BufferInterner, Config, DType, ShapeBuf,
    interner::{ArenaError, ShapeHasher},
};
use tempfile::NamedTempFile;

const CONFIG: Config = Config::new(64, 4).with_reserve(16).with_participants(2);

/// A different shape for each key.
fn shape(key: u64) -> ShapeBuf {
    let dims = [key as i64 + 1, 1 << 33, 3, 2];
    ShapeBuf::new(DType::F32, &dims[..=key as usize % 4]).unwrap()
}

/// A file of zeros that is just large enough for an arena.
fn arena_file() -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    file.as_file().set_len(CONFIG.arena_bytes() as u64).unwrap();
    file
}

struct Mapping(MmapRaw);

impl Mapping {
    fn of(path: &Path) -> Self {
        let file = File::options().read(true).write(true).open(path).unwrap();
        Self(MmapRaw::map_raw(&file).unwrap())
    }

    fn address(&self) -> u64 {
        self.0.as_ptr().addr() as u64
    }

    fn memory(&self) -> NonNull<[u8]> {
        NonNull::slice_from_raw_parts(NonNull::new(self.0.as_mut_ptr()).unwrap(), self.0.len())
    }

    /// # Safety
    /// No interner is attached to the file.
    unsafe fn format(&self) -> BufferInterner<'_> {
        // SAFETY: the result borrows the mapping, and the caller vouches for the rest.
        unsafe { BufferInterner::format(self.memory(), CONFIG) }.unwrap()
    }

    fn attach<H: ShapeHasher>(&self) -> Result<BufferInterner<'_, H>, ArenaError> {
        // SAFETY: the result borrows the mapping, and no test writes the file or formats it again
        // while an interner is attached.
        unsafe { BufferInterner::attach(self.memory()) }
    }
}
