//! The interner: equal shapes get equal handles, in memory that never grows.
//!
//! ```
//! use shapetrie::{DType, ShapeBuf, StaticInterner};
//!
//! static SHAPES: StaticInterner<256, 4> = StaticInterner::new();
//!
//! let handle = SHAPES.try_intern(&ShapeBuf::new(DType::F32, &[1, 128])?)?;
//! assert_eq!(SHAPES.resolve(handle)?.dims(), [1, 128]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Lifetimes without reference counts
//!
//! A shape is *cached* or *resident*. When the interner is at capacity, a new shape evicts a
//! cached one, whose [`Handle`] goes [`Stale`]: intern the shape again to get a fresh one. A
//! shape interned in an open [`Phase`] is resident, and keeps its handle and its address.
//!
//! # Guards
//!
//! A [`Guard`] or a [`Resolved`] lends words in place, and while it lives no evicted slot is
//! reused. New shapes then come out of the [reserve](Config::with_reserve), and when that is spent
//! they get [`InternError::Busy`]. So keep guards short; [`Shape::to_buf`](crate::Shape::to_buf)
//! makes a copy to keep.
//!
//! # Choosing an interner
//!
//! | Memory | Type | Needs |
//! |---|---|---|
//! | a `static` | [`StaticInterner`] | nothing |
//! | the caller's buffer, or shared memory | [`BufferInterner`] | nothing |
//! | one heap block | `HeapInterner` | `alloc` |
//! | process-wide | `global()` | `std` |

mod api;
mod arena;
mod audit;
mod config;
mod dump;
mod epoch;
mod error;
mod guard;
mod handle;
mod hash;
#[cfg(feature = "std")]
mod host;
mod phase;
mod raw;
mod stats;
mod storage;
mod sync;
#[cfg(all(test, feature = "std", not(any(loom, shuttle))))]
mod tests;

pub use api::Interner;
pub use audit::{AuditError, Census, PoolCensus};
pub use config::Config;
pub use dump::Dump;
#[cfg(feature = "std")]
pub use epoch::CrossbeamEpochs;
pub use epoch::{Epochs, FixedEpochs};
pub use error::{
    AddressError, ArenaError, ClaimError, DeriveError, EvictError, InternError, PhaseError, Stale,
};
pub use guard::{Entries, Entry, Guard, Resolved};
pub use handle::Handle;
pub use hash::{ShapeHasher, WordHasher};
#[cfg(all(feature = "std", not(any(loom, shuttle))))]
pub use host::{global, init_global};
pub use phase::{Phase, PhaseName, PhaseScope};
pub use stats::Stats;
#[cfg(not(any(loom, shuttle)))]
pub use storage::{Buffer, BufferInterner};
#[cfg(feature = "alloc")]
pub use storage::{Heap, HeapInterner};
pub use storage::{Inline, StaticInterner, Storage};
