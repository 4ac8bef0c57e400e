//! SameDiff's FlatGraph files.

mod arrays;
mod read;
mod schema;
mod write;

pub(super) use read::Keep;

/// FlatBuffers offsets are signed 32-bit numbers.
const MAX_BYTES: u64 = i32::MAX as u64;
