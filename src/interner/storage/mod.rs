//! Where an arena's bytes live, and its values.

#![expect(unsafe_code)]

#[cfg(not(any(loom, shuttle)))]
mod buffer;
#[cfg(not(any(loom, shuttle)))]
mod buffer_map;
#[cfg(feature = "interner-alloc")]
mod heap;
#[cfg(any(feature = "interner-alloc", loom, shuttle))]
mod heap_map;
mod inline;
mod inline_map;
#[cfg(any(loom, shuttle))]
mod model;

use core::{marker::PhantomData, mem::needs_drop, ptr::NonNull};

#[cfg(not(any(loom, shuttle)))]
pub use buffer::{Buffer, BufferInterner};
#[cfg(not(any(loom, shuttle)))]
pub use buffer_map::{BufferShapeMap, BufferWithValues};
#[cfg(feature = "interner-alloc")]
pub use heap::{Heap, HeapInterner};
#[cfg(feature = "interner-alloc")]
pub use heap_map::{HeapShapeMap, HeapWithValues};
pub use inline::{Inline, StaticInterner};
pub use inline_map::{InlineWithValues, StaticShapeMap};

use super::raw::{DropValue, Dropper};

/// The memory of an [`Interner`](super::Interner): [`Inline`], `Buffer` or `Heap`, or one of those
/// with values. Other crates cannot implement this.
pub trait Storage: sealed::Memory + Send + Sync {}

/// A [`Storage`] with room for a value for each shape. Other crates cannot implement this.
pub trait ValueStorage: Storage + sealed::Typed<Self::Value> {
    /// The type of the values.
    type Value: ?Sized;
}

pub(crate) mod sealed {
    use core::ptr::NonNull;

    use crate::interner::{arena::Arena, raw::Values};

    pub trait Memory {
        fn arena(&self) -> Arena<'_>;

        /// Constant for each type, so that an interner without values has no code for them.
        #[inline]
        fn values(&self) -> Option<Values<'_>> {
            None
        }
    }

    pub trait Typed<V: ?Sized> {
        /// The table that [`Memory::values`] gives, whose places are fit for a `V`.
        fn value_table(&self) -> Values<'_>;

        /// The value in a place of `size` bytes.
        fn typed(place: NonNull<u8>, size: usize) -> NonNull<V>;
    }
}

/// What drops a `V`, if that does anything.
#[inline]
fn dropper<'a, V: 'a>() -> Option<Dropper<'a>> {
    needs_drop::<V>().then_some(&InPlace::<V>(PhantomData))
}

struct InPlace<V>(PhantomData<fn(V)>);

impl<V> DropValue for InPlace<V> {
    unsafe fn drop_value(&self, place: NonNull<u8>) {
        // SAFETY: by the caller's word.
        unsafe { place.cast::<V>().drop_in_place() }
    }
}
