//! An arena and its values inside the interner's own value.

use core::{fmt, ptr::NonNull};

use super::{
    Inline, Storage, ValueStorage,
    sealed::{Memory, Typed},
};
use crate::interner::{FixedEpochs, Interner, WordHasher, arena::Arena, raw::Values};

#[cfg(any(loom, shuttle))]
use super::heap_map::Table;
#[cfg(not(any(loom, shuttle)))]
use table::Table;

/// A [`StaticInterner`](super::StaticInterner) in which each shape can own a `V`; see
/// [`get_or_insert_with`](Interner::get_or_insert_with). It too is `const` and lands in `.bss`.
/// Each slot takes 4 bytes and a `V` more.
pub type StaticShapeMap<
    V,
    const CAPACITY: usize,
    const MAX_RANK: usize,
    const RESERVE: usize = 32,
    const PARTICIPANTS: usize = 8,
    H = WordHasher,
> = Interner<InlineWithValues<V, CAPACITY, MAX_RANK, RESERVE, PARTICIPANTS>, FixedEpochs, H>;

/// The storage of a [`StaticShapeMap`].
#[repr(C)]
pub struct InlineWithValues<
    V,
    const CAPACITY: usize,
    const MAX_RANK: usize,
    const RESERVE: usize,
    const PARTICIPANTS: usize,
> {
    shapes: Inline<CAPACITY, MAX_RANK, RESERVE, PARTICIPANTS>,
    #[cfg(not(any(loom, shuttle)))]
    table: Table<V, CAPACITY, RESERVE>,
    #[cfg(any(loom, shuttle))]
    table: Table<V>,
}

#[cfg(not(any(loom, shuttle)))]
mod table {
    use core::{cell::UnsafeCell, mem::MaybeUninit, ptr::NonNull, slice};

    use crate::interner::{raw::Values, storage::dropper, sync::AtomicU32};

    /// `C + R` elements in a row, which stable Rust cannot spell as one array.
    #[repr(C)]
    struct Row<T, const C: usize, const R: usize>([T; C], [T; R]);

    pub struct Table<V, const C: usize, const R: usize> {
        cells: Row<AtomicU32, C, R>,
        places: UnsafeCell<MaybeUninit<Row<V, C, R>>>,
    }

    // SAFETY: values are made, read and dropped on any thread, as `Values` orders it.
    unsafe impl<V: Send + Sync, const C: usize, const R: usize> Sync for Table<V, C, R> {}

    impl<V, const C: usize, const R: usize> Table<V, C, R> {
        pub const fn new() -> Self {
            // SAFETY: zeros are valid atomics, and the places need not be initialised.
            unsafe { core::mem::zeroed() }
        }

        #[inline]
        pub fn values(&self) -> Values<'_> {
            // SAFETY: a row is its elements with no gap. The owner uses this table with its own
            // arena, which has `C + R` slots.
            unsafe {
                let cells = slice::from_raw_parts(core::ptr::from_ref(&self.cells).cast(), C + R);
                Values::new(
                    cells,
                    NonNull::from(&self.places).cast(),
                    size_of::<V>(),
                    dropper::<V>(),
                )
            }
        }
    }

    impl<V, const C: usize, const R: usize> Drop for Table<V, C, R> {
        fn drop(&mut self) {
            self.values().drop_all();
        }
    }
}

impl<V, const C: usize, const RANK: usize, const R: usize, const P: usize, H>
    StaticShapeMap<V, C, RANK, R, P, H>
{
    /// An empty map.
    #[cfg(not(any(loom, shuttle)))]
    pub const fn new() -> Self {
        Self::from_parts(
            InlineWithValues { shapes: Inline::new(), table: Table::new() },
            FixedEpochs,
        )
    }

    /// An empty map. A model checker's atomics cannot be made in a `const fn`.
    #[cfg(any(loom, shuttle))]
    pub fn new() -> Self {
        let table = Table::new(C + R).expect("a model's table is tiny");
        Self::from_parts(InlineWithValues { shapes: Inline::new(), table }, FixedEpochs)
    }
}

impl<V, const C: usize, const RANK: usize, const R: usize, const P: usize, H> Default
    for StaticShapeMap<V, C, RANK, R, P, H>
{
    fn default() -> Self {
        Self::new()
    }
}

impl<V: Send + Sync, const C: usize, const RANK: usize, const R: usize, const P: usize> Storage
    for InlineWithValues<V, C, RANK, R, P>
{
}

impl<V: Send + Sync, const C: usize, const RANK: usize, const R: usize, const P: usize> ValueStorage
    for InlineWithValues<V, C, RANK, R, P>
{
    type Value = V;
}

impl<V, const C: usize, const RANK: usize, const R: usize, const P: usize> Memory
    for InlineWithValues<V, C, RANK, R, P>
{
    const HAS_CONSTANT_LAYOUT: bool = true;

    #[inline]
    fn arena(&self) -> Arena<'_> {
        self.shapes.arena()
    }

    #[inline]
    fn values(&self) -> Option<Values<'_>> {
        Some(self.table.values())
    }
}

impl<V, const C: usize, const RANK: usize, const R: usize, const P: usize> Typed<V>
    for InlineWithValues<V, C, RANK, R, P>
{
    #[inline]
    fn value_table(&self) -> Values<'_> {
        self.table.values()
    }

    fn typed(place: NonNull<u8>, _: usize) -> NonNull<V> {
        place.cast()
    }
}

impl<V, const C: usize, const RANK: usize, const R: usize, const P: usize> fmt::Debug
    for InlineWithValues<V, C, RANK, R, P>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("InlineWithValues").field(&self.arena().config()).finish()
    }
}
