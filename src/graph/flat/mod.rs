//! SameDiff's FlatGraph files.

mod arrays;
mod mend;
mod read;
mod schema;
mod write;

pub(super) use read::Keep;
#[cfg(feature = "std")]
pub(super) use read::refuse_containers;

/// FlatBuffers offsets are signed 32-bit numbers.
pub(super) const MAX_BYTES: u64 = i32::MAX as u64;
