//! An arena and its values on the heap.

#[cfg(feature = "interner-alloc")]
use alloc::vec::Vec;
use core::{cell::UnsafeCell, mem::MaybeUninit, ptr::NonNull};
#[cfg(not(feature = "interner-alloc"))]
use std::vec::Vec;

#[cfg(feature = "interner-alloc")]
pub use map::{HeapShapeMap, HeapWithValues};

use super::dropper;
use crate::interner::{ArenaError, raw::Values, sync::AtomicU32};

/// A cell and a place for each slot. Under loom or shuttle it backs every map.
pub struct Table<V> {
    cells: Vec<AtomicU32>,
    places: Vec<UnsafeCell<MaybeUninit<V>>>,
    #[cfg(any(loom, shuttle))]
    words: Vec<crate::interner::sync::Word>,
}

// SAFETY: values are made, read and dropped on any thread, as `Values` orders it.
unsafe impl<V: Send + Sync> Sync for Table<V> {}

impl<V> Table<V> {
    pub fn new(slots: usize) -> Result<Self, ArenaError> {
        let (mut cells, mut places) = (Vec::new(), Vec::new());
        let needed = (slots as u64).saturating_mul(4 + size_of::<V>() as u64);
        let reserved = cells.try_reserve_exact(slots).and(places.try_reserve_exact(slots));
        reserved.or(Err(ArenaError::OutOfMemory { needed }))?;
        cells.resize_with(slots, AtomicU32::default);
        places.resize_with(slots, || UnsafeCell::new(MaybeUninit::uninit()));
        Ok(Self {
            cells,
            places,
            #[cfg(any(loom, shuttle))]
            words: (0..slots * size_of::<V>() / 8).map(|_| 0.into()).collect(),
        })
    }

    #[inline]
    pub fn values(&self) -> Values<'_> {
        let places = NonNull::from(self.places.as_slice()).cast();
        // SAFETY: the owner made this table for the slots of its own arena, and uses it with no
        // other.
        let values = unsafe { Values::new(&self.cells, places, size_of::<V>(), dropper::<V>()) };
        #[cfg(any(loom, shuttle))]
        let values = values.modelled_by(&self.words);
        values
    }
}

impl<V> Drop for Table<V> {
    fn drop(&mut self) {
        self.values().drop_all();
    }
}

#[cfg(feature = "interner-alloc")]
mod map {
    use core::{fmt, ptr::NonNull};

    use super::Table;
    use crate::interner::{
        ArenaError, Config, Epochs, FixedEpochs, Heap, Interner, Storage, ValueStorage, WordHasher,
        arena::Arena,
        memory::sealed::{Memory, Typed},
        raw::Values,
    };

    /// A [`HeapInterner`](crate::HeapInterner) in which each shape can own a `V`; see
    /// [`get_or_insert_with`](Interner::get_or_insert_with). It allocates only when it is made.
    ///
    /// ```
    /// use shapetrie::{Config, DType, HeapShapeMap};
    ///
    /// let names = HeapShapeMap::new(Config::new(1024, 4))?;
    /// let name = names.get_or_insert_dims_with(DType::F32, &[2, 3], |shape| shape.to_string())?;
    /// assert!(name.starts_with("float32[2, 3]"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub type HeapShapeMap<V, E = FixedEpochs, H = WordHasher> = Interner<HeapWithValues<V>, E, H>;

    /// The storage of a [`HeapShapeMap`].
    pub struct HeapWithValues<V> {
        shapes: Heap,
        table: Table<V>,
    }

    impl<V> HeapShapeMap<V> {
        /// An empty map with the default epochs and hasher.
        ///
        /// # Errors
        /// If the configuration is invalid or the memory cannot be had.
        pub fn new(config: Config) -> Result<Self, ArenaError> {
            Self::with_config(config)
        }
    }

    impl<V, E: Epochs, H> HeapShapeMap<V, E, H> {
        /// An empty map with the epochs and hasher that its type names.
        ///
        /// # Errors
        /// If the configuration is invalid or the memory cannot be had.
        pub fn with_config(config: Config) -> Result<Self, ArenaError> {
            let storage =
                HeapWithValues { shapes: Heap::new(config)?, table: Table::new(config.slots())? };
            Ok(Self::from_parts(storage, E::default()))
        }
    }

    impl<V: Send + Sync> Storage for HeapWithValues<V> {}

    impl<V: Send + Sync> ValueStorage for HeapWithValues<V> {
        type Value = V;
    }

    impl<V> Memory for HeapWithValues<V> {
        #[inline]
        fn arena(&self) -> Arena<'_> {
            self.shapes.arena()
        }

        #[inline]
        fn values(&self) -> Option<Values<'_>> {
            Some(self.table.values())
        }
    }

    impl<V> Typed<V> for HeapWithValues<V> {
        #[inline]
        fn value_table(&self) -> Values<'_> {
            self.table.values()
        }

        fn typed(place: NonNull<u8>, _: usize) -> NonNull<V> {
            place.cast()
        }
    }

    impl<V> fmt::Debug for HeapWithValues<V> {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.debug_tuple("HeapWithValues").field(&self.arena().config()).finish()
        }
    }
}
