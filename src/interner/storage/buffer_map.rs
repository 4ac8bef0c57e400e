//! An arena and its values in memory that the caller supplies.

use core::{cell::UnsafeCell, fmt, marker::PhantomData, mem::MaybeUninit, ptr::NonNull};

use bytemuck::Pod;

use super::{
    Lent, Storage, ValueStorage, dropper,
    sealed::{Memory, Shareable, Typed},
};
use crate::interner::{
    ArenaError, Config, FixedEpochs, Interner, ShapeHasher, ValueLayout, WordHasher,
    arena::Arena,
    raw::{Dropper, Values},
};

/// A [`BufferInterner`](super::BufferInterner) in which each shape can own a `V`; see
/// [`get_or_insert_with`](Interner::get_or_insert_with). The values follow the arena.
///
/// `V` may be a slice whose length is chosen at run time:
///
/// ```
/// use core::mem::MaybeUninit;
/// use shapetrie::{BufferShapeMap, Config, DType, ShapeBuf};
///
/// type Offsets<'a> = BufferShapeMap<'a, [u32]>;
/// const CONFIG: Config = Config::new(8, 2).with_reserve(4).with_participants(1);
/// #[repr(align(8))]
/// struct Memory([MaybeUninit<u8>; Offsets::bytes(CONFIG, 3)]);
///
/// let mut memory = Memory([MaybeUninit::uninit(); _]);
/// let offsets = Offsets::new(&mut memory.0, CONFIG, 3)?;
/// let rows = offsets.get_or_fill_with(&ShapeBuf::new(DType::I8, &[3, 10])?, |shape, rows| {
///     (0..).zip(rows).for_each(|(row, offset)| *offset = row * shape.strides()[0] as u32);
///     Ok::<(), core::convert::Infallible>(())
/// })?;
/// assert_eq!(*rows, [0, 10, 20]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub type BufferShapeMap<'a, V, H = WordHasher> = Interner<BufferWithValues<'a, V>, FixedEpochs, H>;

/// The storage of a [`BufferShapeMap`].
pub struct BufferWithValues<'a, V: ?Sized> {
    shapes: Lent<'a>,
    dropper: Option<Dropper<'a>>,
    values: PhantomData<UnsafeCell<V>>,
}

// SAFETY: values are made, read and dropped on any thread, as `Values` orders it.
unsafe impl<V: ?Sized + Send + Sync> Sync for BufferWithValues<'_, V> {}

impl<'a, V: ?Sized> BufferWithValues<'a, V> {
    #[inline]
    fn table(&self) -> Values<'_> {
        // SAFETY: every constructor made or checked the buffer for values of this type.
        unsafe { self.shapes.value_table(self.dropper.filter(|_| core::mem::needs_drop::<V>())) }
    }

    fn into_map<H>(shapes: Lent<'a>, dropper: Option<Dropper<'a>>) -> BufferShapeMap<'a, V, H> {
        Interner::from_parts(Self { shapes, dropper, values: PhantomData }, FixedEpochs)
    }
}

/// Only a map that has its memory to itself has values that need dropping.
impl<V: ?Sized> Drop for BufferWithValues<'_, V> {
    fn drop(&mut self) {
        if core::mem::needs_drop::<V>() {
            self.table().drop_all();
        }
    }
}

const fn layout_of<T>(len: usize) -> ValueLayout {
    ValueLayout {
        size: size_of::<T>().saturating_mul(len),
        align: align_of::<T>(),
        is_copied: false,
    }
}

const fn shared_layout_of<V: Shareable>() -> ValueLayout {
    ValueLayout { is_copied: V::IS_COPIED, ..layout_of::<V>(1) }
}

impl<'a, V: 'a, H: ShapeHasher> BufferShapeMap<'a, V, H> {
    /// The size of the memory; `usize::MAX` if the configuration is invalid.
    pub const fn bytes(config: Config) -> usize {
        Lent::bytes(config, layout_of::<V>(1))
    }

    /// An empty map in `memory`. Dropping it drops the values.
    ///
    /// # Errors
    /// If the configuration is invalid, or `memory` is shorter than `bytes` or not aligned to
    /// [`Lent::ALIGN`] and for a `V`.
    pub fn new(memory: &'a mut [MaybeUninit<u8>], config: Config) -> Result<Self, ArenaError> {
        let shapes = Lent::new::<H>(memory, config, layout_of::<V>(1))?;
        Ok(BufferWithValues::into_map(shapes, dropper::<V>()))
    }
}

impl<'a, V: Shareable, H: ShapeHasher> BufferShapeMap<'a, V, H> {
    /// As [`BufferInterner::format`](super::BufferInterner::format), for values that peers share:
    /// a [`Pod`], or a [`Copied`](crate::interner::Copied) one.
    ///
    /// # Errors
    /// As `new`; the memory is then untouched.
    ///
    /// # Safety
    /// As `BufferInterner::format`.
    pub unsafe fn format(memory: NonNull<[u8]>, config: Config) -> Result<Self, ArenaError> {
        // SAFETY: by the caller's word.
        let shapes = unsafe { Lent::format::<H>(memory, config, shared_layout_of::<V>()) }?;
        Ok(BufferWithValues::into_map(shapes, None))
    }

    /// As [`BufferInterner::attach`](super::BufferInterner::attach).
    ///
    /// # Errors
    /// As that, or if the arena's values have another size or alignment, or only one side's are
    /// `Copied`.
    ///
    /// # Safety
    /// As `BufferInterner::attach`.
    pub unsafe fn attach(memory: NonNull<[u8]>) -> Result<Self, ArenaError> {
        // SAFETY: by the caller's word.
        let shapes = unsafe { Lent::attach::<H>(memory, shared_layout_of::<V>()) }?;
        Ok(BufferWithValues::into_map(shapes, None))
    }
}

impl<'a, T: Pod, H: ShapeHasher> BufferShapeMap<'a, [T], H> {
    /// The size of the memory for slices of `len` elements; `usize::MAX` if the configuration is
    /// invalid.
    pub const fn bytes(config: Config, len: usize) -> usize {
        Lent::bytes(config, layout_of::<T>(len))
    }

    /// An empty map in `memory`, whose values are slices of `len` elements.
    ///
    /// # Errors
    /// If the configuration is invalid, or `memory` is shorter than `bytes` or not aligned to
    /// [`Lent::ALIGN`] and for a `T`.
    pub fn new(
        memory: &'a mut [MaybeUninit<u8>],
        config: Config,
        len: usize,
    ) -> Result<Self, ArenaError> {
        let shapes = Lent::new::<H>(memory, config, layout_of::<T>(len))?;
        Ok(BufferWithValues::into_map(shapes, None))
    }

    /// As `new`, in words that are initialised. They stay so: such a map
    /// writes nothing but numbers.
    ///
    /// # Errors
    /// As `new`.
    pub fn in_words(memory: &'a mut [u64], config: Config, len: usize) -> Result<Self, ArenaError> {
        let memory = NonNull::from(bytemuck::cast_slice_mut::<u64, u8>(memory));
        // SAFETY: the memory is ours alone for `'a`.
        let shapes = unsafe { Lent::format::<H>(memory, config, layout_of::<T>(len)) }?;
        Ok(BufferWithValues::into_map(shapes, None))
    }
}

impl<V: ?Sized + Send + Sync> Storage for BufferWithValues<'_, V> {}

impl<V: Send + Sync> ValueStorage for BufferWithValues<'_, V> {
    type Value = V;
}

impl<T: Pod + Send + Sync> ValueStorage for BufferWithValues<'_, [T]> {
    type Value = [T];
}

impl<V: ?Sized> Memory for BufferWithValues<'_, V> {
    #[inline]
    fn arena(&self) -> Arena<'_> {
        self.shapes.arena()
    }

    #[inline]
    fn values(&self) -> Option<Values<'_>> {
        Some(self.table())
    }
}

impl<V> Typed<V> for BufferWithValues<'_, V> {
    #[inline]
    fn value_table(&self) -> Values<'_> {
        self.table()
    }

    fn typed(place: NonNull<u8>, _: usize) -> NonNull<V> {
        place.cast()
    }
}

impl<T> Typed<[T]> for BufferWithValues<'_, [T]> {
    #[inline]
    fn value_table(&self) -> Values<'_> {
        self.table()
    }

    fn typed(place: NonNull<u8>, size: usize) -> NonNull<[T]> {
        NonNull::slice_from_raw_parts(place.cast(), size.checked_div(size_of::<T>()).unwrap_or(0))
    }
}

impl<V: ?Sized> fmt::Debug for BufferWithValues<'_, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BufferWithValues").field(&self.arena().config()).finish()
    }
}
