//! Where an arena's bytes live.

#![expect(unsafe_code)]

#[cfg(not(any(loom, shuttle)))]
mod buffer;
#[cfg(feature = "alloc")]
mod heap;
mod inline;
#[cfg(any(loom, shuttle))]
mod model;

#[cfg(not(any(loom, shuttle)))]
pub use buffer::{Buffer, BufferInterner};
#[cfg(feature = "alloc")]
pub use heap::{Heap, HeapInterner};
pub use inline::{Inline, StaticInterner};

/// The memory of an [`Interner`](super::Interner): [`Inline`], `Buffer` or `Heap`. Other crates
/// cannot implement this.
pub trait Storage: sealed::Memory + Send + Sync {}

pub(super) mod sealed {
    pub trait Memory {
        fn arena(&self) -> crate::interner::arena::Arena<'_>;
    }
}
