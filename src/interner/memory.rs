//! What an interner asks of its storage.

use super::{arena::Leaf, raw::Attachments};

/// The memory of an [`Interner`](super::Interner): `Inline`, `Lent` or `Heap`, or one of those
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
        /// Whether the compiler knows where each part of the arena lies.
        const HAS_CONSTANT_LAYOUT: bool = false;

        fn arena(&self) -> Arena<'_>;

        /// Constant for each type, so that an interner without values has no code for them.
        fn values(&self) -> Option<Values<'_>> {
            None
        }
    }

    /// Values that mean the same to every peer, whatever their bits.
    #[cfg_attr(any(loom, shuttle), allow(dead_code, reason = "a model has no shared memory"))]
    pub trait Shareable {
        const IS_COPIED: bool = false;
    }

    impl<V: bytemuck::Pod> Shareable for V {}

    pub trait Typed<V: ?Sized> {
        /// The table that [`Memory::values`] gives, whose places are fit for a `V`.
        fn value_table(&self) -> Values<'_>;

        /// The value in a place of `size` bytes.
        fn typed(place: NonNull<u8>, size: usize) -> NonNull<V>;
    }
}

/// An insert reaches the values through their storage, and so keeps no table of them on its stack.
impl<S: Storage> Attachments for S {
    fn is_busy(&self, leaf: Leaf<'_>) -> bool {
        self.values().is_some_and(|values| values.is_busy(leaf))
    }

    fn detach(&self, leaf: Leaf<'_>) -> bool {
        self.values().is_none_or(|values| values.detach(leaf))
    }
}
