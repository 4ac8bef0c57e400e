//! The strided loop engine, on which every operation over elements runs.
//!
//! An operation supplies a *kernel*, which sees only contiguous runs and is the only part compiled
//! for each dtype. The rest is compiled once:
//!
//! 1. A [`nest`] of loops is made by sorting the operands' axes and merging those that have a single step.
//! 2. [`threads`] halves the nest along the target's coarsest axis, which halves its memory too.
//! 3. The nest is walked in blocks of rows and columns.
//! 4. [`runs`] hands the kernel whatever is contiguous in place, and passes the rest through tiles
//!    on the stack, by way of [`grid`].
//!
//! On one thread nothing here allocates. [`operand`] and [`kernel`] hold the unsafe code that
//! turns elements into opaque bytes for the steps above, and back.

mod conversion;
mod grid;
mod kernel;
mod nest;
mod operand;
mod positions;
mod reduce;
mod runs;
mod threads;

use crate::kernels::vectorized;
pub(crate) use conversion::convert;
pub(crate) use kernel::{Written, copy, fill_indexed, map, update, zip};
pub(crate) use operand::{Existing, Sink, Source};
pub(crate) use positions::Positions;
pub(crate) use reduce::{Reducer, count, reduce};
pub use threads::Thresholds;
#[cfg(not(target_os = "none"))]
pub(crate) use threads::share_coarsely;
pub(crate) use threads::{Cost, share};

/// A byte of an element, or of memory that is to hold one. The engine moves these without
/// looking at them.
type Byte = core::mem::MaybeUninit<u8>;

/// The size of a tile: a fraction of a host's first-level cache, or of a microcontroller's stack.
const TILE_BYTES: usize = if cfg!(not(target_os = "none")) { 4096 } else { 256 };
