//! The storage of the C API, which learns only at run time whether there are values, and how they
//! are dropped.

#![expect(unsafe_code)]

use core::ptr::NonNull;

use super::{
    ArenaError, Config, FixedEpochs, Handle, InternError, Interned, Interner, Lent, Storage,
    ValueLayout, ValueStorage, WordHasher,
    arena::{Arena, Header},
    memory::sealed::{Memory, Typed},
    raw::{DropValue, Dropper, Values},
    sync::Relaxed,
};
use crate::{DType, Shape};

/// An arena, and perhaps values, in memory that something else keeps valid.
#[derive(Debug)]
pub struct Foreign<D: DropValue> {
    buffer: Lent<'static>,
    /// 0 if there are no values.
    value_bytes: usize,
    destructor: Option<D>,
}

impl<D: DropValue> Foreign<D> {
    fn into_interner(
        buffer: Lent<'static>,
        values: ValueLayout,
        destructor: Option<D>,
    ) -> Interner<Self> {
        Interner::from_parts(Self { buffer, value_bytes: values.size, destructor }, FixedEpochs)
    }

    /// An empty interner. If its values have a destructor, nobody can attach to it, as a peer
    /// would not know how to drop them.
    ///
    /// # Safety
    /// As [`BufferInterner::format`](super::BufferInterner::format), until the result is dropped.
    /// The values' alignment is a power of two that divides their size, or both are 0.
    pub(crate) unsafe fn format(
        memory: NonNull<[u8]>,
        config: Config,
        values: ValueLayout,
        destructor: Option<D>,
    ) -> Result<Interner<Self>, ArenaError> {
        // SAFETY: by the caller's word.
        let buffer = unsafe { Lent::format::<WordHasher>(memory, config, values) }?;
        if destructor.is_some() {
            // Relaxed: it publishes nothing.
            buffer.arena().header(Header::Magic).store(0, Relaxed);
        }
        Ok(Self::into_interner(buffer, values, destructor))
    }

    /// # Safety
    /// As [`BufferInterner::attach`](super::BufferInterner::attach), until the result is dropped.
    /// The values are as in [`format`](Self::format).
    pub(crate) unsafe fn attach(
        memory: NonNull<[u8]>,
        values: ValueLayout,
    ) -> Result<Interner<Self>, ArenaError> {
        // SAFETY: by the caller's word.
        let buffer = unsafe { Lent::attach::<WordHasher>(memory, values) }?;
        Ok(Self::into_interner(buffer, values, None))
    }

    /// The same arena as that of an interner which lasts for ever.
    #[cfg(feature = "std")]
    pub(crate) fn view_of(interner: &'static crate::HeapInterner) -> Interner<Self> {
        Self::into_interner(Lent::view_of(&interner.storage), ValueLayout::default(), None)
    }
}

impl<D: DropValue> Drop for Foreign<D> {
    fn drop(&mut self) {
        if let Some(values) = self.values() {
            values.drop_all();
        }
    }
}

impl<D: DropValue + Send> Storage for Foreign<D> {}

impl<D: DropValue + Send> ValueStorage for Foreign<D> {
    type Value = [u8];
}

impl<D: DropValue> Memory for Foreign<D> {
    fn arena(&self) -> Arena<'_> {
        self.buffer.arena()
    }

    fn values(&self) -> Option<Values<'_>> {
        (self.value_bytes != 0).then(|| self.value_table())
    }
}

impl<D: DropValue> Typed<[u8]> for Foreign<D> {
    fn value_table(&self) -> Values<'_> {
        let dropper = self.destructor.as_ref().map(|destructor| destructor as Dropper<'_>);
        // SAFETY: this type stays inside the crate, whose calls on values all ask `value_bytes`
        // first. So the buffer was made with values, and with this destructor for them.
        unsafe { self.buffer.value_table(dropper) }
    }

    fn typed(place: NonNull<u8>, size: usize) -> NonNull<[u8]> {
        NonNull::slice_from_raw_parts(place, size)
    }
}

impl<D: DropValue + Send> Interner<Foreign<D>> {
    /// The size of a value. If that is 0 there are none, and no call on values may be made.
    pub(crate) fn value_bytes(&self) -> usize {
        self.storage.value_bytes
    }

    /// The fast path for words that are not known to be valid, of the length that their rank calls
    /// for. `None` proves nothing.
    pub(crate) fn find_words(&self, words: &[i64]) -> Option<Handle> {
        self.hit(Shape::from_valid_words(words)).0
    }

    /// [`try_insert`](Self::try_insert), with no frame of its own on a board's stack.
    #[inline(always)]
    pub(crate) fn try_insert_inline(&self, shape: &Shape) -> Result<Interned, InternError> {
        match self.hit(shape) {
            (Some(handle), _) => Ok(Interned { handle, stored: false }),
            (None, hash) if cfg!(target_os = "none") => self.insert_inline(shape, hash, None),
            (None, hash) => self.insert(shape, hash, None),
        }
    }

    /// The fast path of [`try_intern_dims`](Self::try_intern_dims). `None` proves nothing.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn find_dims(&self, dtype: DType, dims: &[i64]) -> Option<Handle> {
        self.hit_dims(dtype, dims)
    }
}
