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
//! shape interned in an open [`Phase`], or under a [`Hold`], is resident, and keeps its handle and
//! its address.
//!
//! # Borrowing
//!
//! A [`Resolved`] lends one shape's words in place, and holds back that one slot for as long as it
//! is kept. A call that is stalled or killed holds back [three](Config::SLOTS_PER_STALL) at most.
//!
//! A [`Guard`] lends any number of shapes, and while it lives no evicted slot is reused. New shapes
//! then come out of the [reserve](Config::with_reserve), and when that is spent they get
//! [`InternError::Busy`]. So keep guards short.
//!
//! # Choosing an interner
//!
//! | Memory | Shapes alone | With a [value](Interner::get_or_insert_with) for each | Needs |
//! |---|---|---|---|
//! | a `static` | [`StaticInterner`] | [`StaticShapeMap`] | nothing |
//! | the caller's buffer, or shared memory | [`BufferInterner`] | [`BufferShapeMap`] | nothing |
//! | the heap | `HeapInterner` | `HeapShapeMap` | `alloc` |
//! | process-wide | `global()` | | `std` |

mod api;
mod arena;
mod audit;
mod config;
mod copied;
mod dims;
mod dump;
mod epoch;
mod error;
#[cfg(all(feature = "ffi", not(any(loom, shuttle))))]
mod foreign;
mod guard;
mod handle;
mod hash;
#[cfg(feature = "interner-std")]
mod held;
mod hits;
mod hold;
#[cfg(feature = "interner-std")]
mod host;
mod memory;
#[cfg(feature = "interner-std")]
mod origins;
mod phase;
mod raw;
mod stats;
mod storage;
pub(crate) mod sync;
#[cfg(all(test, feature = "interner-std", not(any(loom, shuttle))))]
mod tests;
mod values;

pub use api::Interner;
pub use audit::{AuditError, Census, PoolCensus};
pub use config::Config;
pub use copied::Copied;
pub use dump::Dump;
#[cfg(feature = "interner-std")]
pub use epoch::CrossbeamEpochs;
pub use epoch::{Epochs, FixedEpochs};
pub use error::{
    AddressError, AlreadyKeyed, ArenaError, ClaimError, DeriveError, DimsError, EvictError,
    HoldError, InternError, PhaseError, Stale, ValueLayout,
};
pub use guard::{Entries, Guard, Resolved};
pub use handle::Handle;
pub use hash::{ShapeHasher, WordHasher};
pub use hold::Hold;
#[cfg(all(feature = "interner-std", not(any(loom, shuttle))))]
pub use host::{global, init_global};
pub use memory::{Storage, ValueStorage};
pub use phase::{Phase, PhaseName, PhaseScope};
pub use raw::{Entry, Interned};
pub use stats::Stats;
#[cfg(not(any(loom, shuttle)))]
pub use storage::{BufferInterner, BufferShapeMap, BufferWithValues, Lent};
#[cfg(feature = "interner-alloc")]
pub use storage::{Heap, HeapInterner, HeapShapeMap, HeapWithValues};
pub use storage::{Inline, InlineWithValues, StaticInterner, StaticShapeMap};
pub use values::{ValueError, ValueRef};
#[cfg(all(feature = "ffi", not(any(loom, shuttle))))]
pub(crate) use {
    dims::with_dense,
    foreign::Foreign,
    raw::{DropValue, habit},
};
