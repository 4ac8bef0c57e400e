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
pub use buffer::{BufferInterner, Lent};
#[cfg(not(any(loom, shuttle)))]
pub use buffer_map::{BufferShapeMap, BufferWithValues};
#[cfg(feature = "interner-alloc")]
pub use heap::{Heap, HeapInterner};
#[cfg(feature = "interner-alloc")]
pub use heap_map::{HeapShapeMap, HeapWithValues};
pub use inline::{Inline, StaticInterner};
pub use inline_map::{InlineWithValues, StaticShapeMap};

use super::{
    Storage, ValueStorage,
    memory::sealed,
    raw::{DropValue, Dropper},
};

/// What drops a `V`, if that does anything.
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
