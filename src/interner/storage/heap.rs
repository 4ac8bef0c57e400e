//! An arena in one heap block.

use super::{Storage, sealed::Memory};
use crate::interner::{
    ArenaError, Config, Epochs, FixedEpochs, Interner, WordHasher,
    arena::{Arena, Layout},
};

#[cfg(any(loom, shuttle))]
use super::model::Model as Allocation;
#[cfg(not(any(loom, shuttle)))]
use allocation::Allocation;

/// An interner whose size is chosen at run time. It allocates one block, once.
///
/// ```
/// use shapetrie::{Config, DType, HeapInterner, ShapeBuf};
///
/// let shapes = HeapInterner::new(Config::new(4096, 6))?;
/// let handle = shapes.try_intern(&ShapeBuf::new(DType::F16, &[8, 77, 512])?)?;
/// assert_eq!(shapes.resolve(handle)?.len(), 315_392);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub type HeapInterner<E = FixedEpochs, H = WordHasher> = Interner<Heap, E, H>;

/// The storage of a [`HeapInterner`].
#[derive(Debug)]
pub struct Heap(Allocation);

impl HeapInterner {
    /// An empty interner with the default epochs and hasher.
    ///
    /// # Errors
    /// If the configuration is invalid or the memory cannot be had.
    pub fn new(config: Config) -> Result<Self, ArenaError> {
        Self::with_config(config)
    }
}

impl<E: Epochs, H> HeapInterner<E, H> {
    /// An empty interner with the epochs and hasher that its type names.
    ///
    /// # Errors
    /// As [`new`](HeapInterner::new).
    pub fn with_config(config: Config) -> Result<Self, ArenaError> {
        Ok(Self::from_parts(Heap::new(config)?, E::default()))
    }
}

impl Heap {
    pub(super) fn new(config: Config) -> Result<Self, ArenaError> {
        let layout = Layout::new(config)?;
        core::cfg_select! {
            any(loom, shuttle) => Ok(Self(Allocation::new(layout))),
            _ => Allocation::new(layout).map(Self),
        }
    }
}

impl Storage for Heap {}

impl Memory for Heap {
    fn arena(&self) -> Arena<'_> {
        self.0.arena()
    }
}

#[cfg(not(any(loom, shuttle)))]
mod allocation {
    use alloc::alloc;
    use core::ptr::NonNull;

    use crate::interner::{
        ArenaError,
        arena::{Arena, Block, Layout, layout::LINE},
    };

    #[derive(Debug)]
    pub struct Allocation {
        base: NonNull<u8>,
        layout: Layout,
        request: alloc::Layout,
    }

    // SAFETY: the block is owned, and reached only through an `Arena`, which is `Send` and `Sync`.
    unsafe impl Send for Allocation {}
    // SAFETY: as above.
    unsafe impl Sync for Allocation {}

    impl Allocation {
        pub fn new(layout: Layout) -> Result<Self, ArenaError> {
            let refused = ArenaError::OutOfMemory { needed: layout.bytes() as u64 };
            let request = alloc::Layout::from_size_align(layout.bytes(), LINE).or(Err(refused))?;
            // SAFETY: no arena is empty.
            let base = NonNull::new(unsafe { alloc::alloc_zeroed(request) }).ok_or(refused)?;
            Ok(Self { base, layout, request })
        }

        pub fn arena(&self) -> Arena<'_> {
            // SAFETY: the block was allocated, zeroed, for this layout, and lives as long as `self`.
            unsafe { Arena::new(Block::new(self.base), &self.layout) }
        }
    }

    #[cfg(all(feature = "ffi", feature = "std"))]
    impl super::Heap {
        pub(in crate::interner::storage) fn parts(&self) -> (NonNull<u8>, Layout) {
            (self.0.base, self.0.layout)
        }
    }

    impl Drop for Allocation {
        fn drop(&mut self) {
            // SAFETY: allocated in `new` with this request; every arena borrowed `self`.
            unsafe { alloc::dealloc(self.base.as_ptr(), self.request) }
        }
    }
}
