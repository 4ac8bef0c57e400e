//! TAD packs by shape handle and axes.

use core::{fmt, hash::BuildHasher, ops::Deref};

use super::bounded::{Bounded, CacheStats};
use crate::{
    Handle, Interner,
    array::{Array, ArrayError, Backing, TadPack, hashing::FixedState, layout::Layout},
    interner::{self, Epochs, ShapeHasher},
    shape::axes::AxisSet,
};

/// Keeps [`TadPack`]s by the handle of their shape in one interner, which `I` points to.
///
/// A pack outlives its eviction. When a shape is evicted from the interner, its packs are no
/// longer found, and age out. Threads and tasks of any priority can share the cache.
///
/// ```
/// use shapetrie::{DType, NdArray, StaticInterner, array::TadCache};
///
/// static SHAPES: StaticInterner<64, 4> = StaticInterner::new();
/// static PACKS: TadCache<&StaticInterner<64, 4>> = TadCache::new(&SHAPES, 4096);
///
/// let batch = NdArray::zeros(DType::F32, &[3, 8])?;
/// let rows = PACKS.pack(&batch, &[1])?;
/// assert_eq!(rows.offsets(), [0, 8, 16]);
/// assert_eq!(batch.view().tad(&rows, 2)?.offset(), 16);
///
/// PACKS.pack(&batch, &[-1])?;
/// assert_eq!((PACKS.stats().misses, PACKS.stats().hits), (1, 1));
/// # Ok::<(), shapetrie::ArrayError>(())
/// ```
pub struct TadCache<I> {
    interner: I,
    packs: Bounded<(Key, TadPack)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    handle: Handle,
    axes: AxisSet,
    keep_rank: bool,
}

impl<I> TadCache<I> {
    /// An empty cache that holds at most `max_bytes`.
    pub const fn new(interner: I, max_bytes: usize) -> Self {
        Self { interner, packs: Bounded::new(max_bytes) }
    }

    /// The cache's counts.
    pub fn stats(&self) -> CacheStats {
        self.packs.stats()
    }

    /// Drops every pack.
    pub fn clear(&self) {
        self.packs.clear();
    }
}

impl<I, M, E, H> TadCache<I>
where
    I: Deref<Target = Interner<M, E, H>>,
    M: interner::Storage,
    E: Epochs,
    H: ShapeHasher,
{
    /// As [`TadPack::new`] for the array's shape. If the interner has no room for that, or the
    /// cache none for the pack, it is made afresh each time.
    ///
    /// # Errors
    /// If an axis is out of range, or memory runs out.
    pub fn pack(&self, array: &Array<impl Backing>, axes: &[i64]) -> Result<TadPack, ArrayError> {
        self.find(array.layout(), axes, false)
    }

    /// As [`pack`](Self::pack), for [`TadPack::keeping_rank`].
    ///
    /// # Errors
    /// As [`pack`](Self::pack).
    pub fn pack_keeping_rank(
        &self,
        array: &Array<impl Backing>,
        axes: &[i64],
    ) -> Result<TadPack, ArrayError> {
        self.find(array.layout(), axes, true)
    }

    fn find(&self, layout: &Layout, axes: &[i64], keep_rank: bool) -> Result<TadPack, ArrayError> {
        let set = AxisSet::merging_repeats(axes, layout.rank())?;
        let make = if keep_rank { TadPack::keeping_rank } else { TadPack::new };
        let Ok(handle) = layout.handle(&self.interner) else {
            self.packs.note_miss();
            return make(layout.shape(), axes);
        };
        let key = Key { handle, axes: set, keep_rank };
        let entry = self.packs.get_or_make(
            FixedState::default().hash_one(key),
            |entry| entry.0 == key,
            || make(layout.shape(), axes).map(|pack| ((key, pack.clone()), pack.bytes())),
        )?;
        Ok(entry.1)
    }
}

impl<I> fmt::Debug for TadCache<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TadCache").field(&self.stats()).finish()
    }
}
