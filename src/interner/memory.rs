//! What an interner asks of its storage.

/// The memory of an [`Interner`](super::Interner): [`Inline`], `Lent` or `Heap`, or one of those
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
