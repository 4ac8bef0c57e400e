//! SameDiff's FlatGraph files.

mod arrays;
mod mend;
mod read;
mod schema;
mod write;

pub(crate) use read::Keep;
#[cfg(feature = "std")]
pub(crate) use read::refuse_containers;

/// FlatBuffers offsets are signed 32-bit numbers.
pub(crate) const MAX_BYTES: u64 = i32::MAX as u64;
