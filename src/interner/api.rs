//! The interner type and its everyday calls.

use core::{fmt, marker::PhantomData};

use super::{
    AddressError, Config, DeriveError, Epochs, EvictError, FixedEpochs, Guard, Handle, InternError,
    Resolved, ShapeHasher, Stale, Storage, WordHasher,
    arena::Arena,
    epoch::Epoch,
    raw::{Cause, Occupant, Refusal},
    sync::Acquire,
};
use crate::{Shape, ShapeError, shape::word_count};

/// A lock-free set of shapes in a fixed arena; see the [module](crate::interner) for a tour.
///
/// It is usually named through [`StaticInterner`](super::StaticInterner), `HeapInterner` or
/// `BufferInterner`, which choose the storage `S`. `E` is the source of [`Epochs`] and `H` the
/// [`ShapeHasher`].
///
/// With the default epochs, no call allocates or waits for another participant, so an interrupt
/// handler may make it. The exceptions say so: those that need `std`.
#[repr(C)]
pub struct Interner<S, E = FixedEpochs, H = WordHasher> {
    pub(super) storage: S,
    pub(super) epochs: E,
    #[cfg(feature = "std")]
    pub(super) origins: super::host::Origins,
    hasher: PhantomData<fn() -> H>,
}

impl<S, E, H> Interner<S, E, H> {
    pub(super) const fn from_parts(storage: S, epochs: E) -> Self {
        Self {
            storage,
            epochs,
            #[cfg(feature = "std")]
            origins: super::host::Origins::new(),
            hasher: PhantomData,
        }
    }
}

impl<S: Storage, E: Epochs, H: ShapeHasher> Interner<S, E, H> {
    #[inline(always)]
    pub(super) fn arena(&self) -> Arena<'_> {
        self.storage.arena()
    }

    #[inline(always)]
    pub(super) fn pinned(&self) -> E::Pin<'_> {
        self.epochs.pin(self.arena())
    }

    /// The interner's capacity, rank limit and other settings.
    pub fn config(&self) -> Config {
        self.arena().config()
    }

    /// The shape's handle. A new shape is stored, and at capacity it evicts a cached one.
    ///
    /// # Errors
    /// [`RankTooLarge`](InternError::RankTooLarge), [`Full`](InternError::Full) of residents, or
    /// [`Busy`](InternError::Busy) until a reader unpins.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn try_intern(&self, shape: &Shape) -> Result<Handle, InternError> {
        // In firmware this function is the one copy, so a hit makes no further call.
        let firmware = cfg!(target_os = "none");
        match if firmware { self.hash_and_hit(shape.words()) } else { self.hit(shape) } {
            (Some(handle), _) => Ok(handle),
            (None, hash) => self.insert(shape, hash, 0),
        }
    }

    /// The fast path of every interning call: the handle if it is found, and the hash.
    ///
    /// Hashing and comparing are nearly all of a hit, so hosts get a copy without loops for each
    /// common rank. Firmware keeps the one small copy.
    #[inline(always)]
    pub(super) fn hit(&self, shape: &Shape) -> (Option<Handle>, u32) {
        let words = shape.words();
        let unrolled = match words.len() {
            _ if cfg!(not(target_pointer_width = "64")) => None,
            4 => words.as_array().map(|words| self.hit_unrolled::<4>(words)),
            6 => words.as_array().map(|words| self.hit_unrolled::<6>(words)),
            8 => words.as_array().map(|words| self.hit_unrolled::<8>(words)),
            10 => words.as_array().map(|words| self.hit_unrolled::<10>(words)),
            12 => words.as_array().map(|words| self.hit_unrolled::<12>(words)),
            _ => None,
        };
        unrolled.unwrap_or_else(|| self.hit_any_rank(words))
    }

    /// The fast path for words that are not known to be valid, of the length that their rank calls
    /// for. `None` proves nothing.
    #[cfg(feature = "ffi")]
    #[inline(always)]
    pub(crate) fn hit_words(&self, words: &[i64]) -> Option<Handle> {
        self.hit(Shape::from_valid_words(words)).0
    }

    #[inline(never)]
    fn hit_unrolled<const WORDS: usize>(&self, words: &[i64; WORDS]) -> (Option<Handle>, u32) {
        self.hash_and_hit(words)
    }

    #[inline(never)]
    fn hit_any_rank(&self, words: &[i64]) -> (Option<Handle>, u32) {
        self.hash_and_hit(words)
    }

    #[inline(always)]
    fn hash_and_hit(&self, words: &[i64]) -> (Option<Handle>, u32) {
        let hash = H::hash(Shape::from_valid_words(words));
        (self.arena().hit(words, hash), hash)
    }

    /// The slow path of every interning call. `phase` is a phase's bit, or 0.
    #[inline(never)]
    pub(super) fn insert(
        &self,
        shape: &Shape,
        hash: u32,
        phase: u32,
    ) -> Result<Handle, InternError> {
        let (arena, config) = (self.arena(), self.config());
        if shape.words().len() > word_count(config.max_rank()) {
            return Err(InternError::RankTooLarge { rank: shape.rank(), max: config.max_rank() });
        }
        loop {
            let pin = self.pinned();
            match pin.intern(shape.words(), hash, phase) {
                Ok(interned) => {
                    #[cfg(feature = "std")]
                    self.origins.record(interned);
                    let advance_is_due = interned.stored && pin.advance_is_due();
                    drop(pin);
                    if advance_is_due {
                        self.epochs.advance(arena);
                    }
                    return Ok(interned.handle);
                }
                Err(refusal) => {
                    let epoch = pin.epoch;
                    drop(pin);
                    self.make_room(refusal, epoch, shape, hash)?;
                }
            }
        }
    }

    /// Clears away what refused an insert in `epoch`, or says why another try would be no use.
    #[cfg_attr(not(target_os = "none"), inline(never))]
    #[cfg_attr(target_os = "none", inline(always))]
    fn make_room(
        &self,
        refusal: Refusal,
        epoch: Epoch,
        shape: &Shape,
        hash: u32,
    ) -> Result<(), InternError> {
        let arena = self.arena();
        if let Refusal::NoFreeSlot = refusal {
            self.reclaim();
            if self.epochs.now(arena) != epoch {
                return Ok(());
            }
            // Waiting for a slot is only worth while if there is a seat to go with it.
            let pin = self.pinned();
            if !pin.is_all_resident() {
                return Err(InternError::Busy { reserve: self.config().reserve() });
            }
            // The last seat may have gone to this very shape.
            if pin.is_linked(shape.words(), hash) {
                return Ok(());
            }
        }
        let available = self.config().capacity();
        let full = InternError::Full { needed: available + 1, available };
        arena.sweep_closing_phases().then_some(()).ok_or(full)
    }

    /// The shape's handle if it is interned. Inserts nothing, but counts as a use.
    #[inline]
    pub fn get(&self, shape: &Shape) -> Option<Handle> {
        let (handle, hash) = self.hit(shape);
        handle.or_else(|| self.pinned().find(shape.words(), hash, true))
    }

    /// Whether the handle is live. Does not pin, and does not count as a use.
    #[inline]
    pub fn contains(&self, handle: Handle) -> bool {
        self.arena().check(handle, false, |_| true)
    }

    /// As [`contains`](Self::contains), but counts as a use, which puts off eviction. For those
    /// who keep a handle as a key and seldom need its shape.
    #[inline]
    pub fn touch(&self, handle: Handle) -> bool {
        self.arena().check(handle, true, |_| true)
    }

    /// As [`touch`](Self::touch), for a handle that may be another interner's: it must name `shape`.
    #[cfg(feature = "alloc")]
    #[inline]
    pub(crate) fn touch_as(&self, handle: Handle, shape: &Shape) -> bool {
        let arena = self.arena();
        arena.check(handle, true, |leaf| arena.holds_words(leaf, shape.words()))
    }

    /// Borrows the handle's shape in place. The result is a [guard](Guard), so keep it short.
    ///
    /// # Errors
    /// [`Stale`] if the shape has been evicted or cleared.
    #[inline]
    pub fn resolve(&self, handle: Handle) -> Result<Resolved<'_, E>, Stale> {
        self.pin().into_resolved(handle)
    }

    /// Pins once for many [`resolve`](Guard::resolve)s, or to look at all
    /// [`entries`](Guard::entries). Never fails.
    #[inline]
    pub fn pin(&self) -> Guard<'_, E> {
        Guard::new(self.arena(), &self.epochs)
    }

    /// Interns what `derive` makes of the handle's shape.
    ///
    /// ```
    /// # use shapetrie::{DType, ShapeBuf, StaticInterner};
    /// # static SHAPES: StaticInterner<16, 4> = StaticInterner::new();
    /// let matrix = SHAPES.try_intern(&ShapeBuf::new(DType::F32, &[2, 3])?)?;
    /// let transposed = SHAPES.try_derive(matrix, |shape| shape.sub_array(&[1, 0]))?;
    /// assert_eq!(SHAPES.resolve(transposed)?.dims(), [3, 2]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the handle is stale, `derive` fails, or as [`try_intern`](Self::try_intern).
    pub fn try_derive<T: AsRef<Shape>>(
        &self,
        handle: Handle,
        derive: impl FnOnce(&Shape) -> Result<T, ShapeError>,
    ) -> Result<Handle, DeriveError> {
        let derived = derive(&self.resolve(handle)?)?;
        Ok(self.try_intern(derived.as_ref())?)
    }

    /// Evicts one cached shape now.
    ///
    /// # Errors
    /// If the handle is stale or its shape is resident.
    pub fn evict(&self, handle: Handle) -> Result<(), EvictError> {
        let pin = self.pinned();
        pin.vacate(pin.live_leaf(handle, false).ok_or(Stale)?, Cause::Evicted)?;
        drop(pin);
        self.age_removals(1);
        Ok(())
    }

    /// Drops every cached shape and says how many. Residents and peaks stay, and shapes that
    /// others intern meanwhile may.
    pub fn clear(&self) -> usize {
        /// Seats cleared under one pin. Between pins, others can reuse what has been freed.
        const BATCH: usize = 64;

        let mut cleared = 0;
        for seats in self.arena().seats().chunks(BATCH) {
            let pin = self.pinned();
            // Acquire: pairs with the exchange that seated the leaf.
            for id in seats.iter().filter_map(|seat| Occupant(seat.load(Acquire)).leaf()) {
                cleared += usize::from(pin.vacate(pin.arena.leaf(id), Cause::Cleared).is_ok());
            }
        }
        self.age_removals(cleared);
        cleared
    }

    /// Moves the epoch a step for each removal. Otherwise retired slots would pile up in one epoch,
    /// and the next reader to stall would hold them all back, though it can see none.
    #[inline(always)]
    fn age_removals(&self, removals: usize) {
        (0..removals.min(Epoch::GRACE as usize)).all(|_| self.epochs.advance(self.arena()));
    }

    /// Frees every slot that has been retired so far; `false` if a pinned reader holds some back.
    /// Inserts do this as they need to, so it is only for tidy statistics or an idle loop.
    pub fn reclaim(&self) -> bool {
        (0..Epoch::GRACE).all(|_| self.epochs.advance(self.arena()))
    }

    /// Where a device that sees the arena at `base` finds a resident shape's words: libnd4j's
    /// "special" pointer. It holds for as long as a phase that holds the shape stays open.
    ///
    /// # Errors
    /// If the handle is stale, its shape is not resident, or the address overflows.
    pub fn device_address(&self, handle: Handle, base: u64) -> Result<u64, AddressError> {
        let pin = self.pinned();
        let leaf = pin.live_leaf(handle, false).ok_or(Stale)?;
        if leaf.holders() == 0 {
            return Err(AddressError::NotResident);
        }
        base.checked_add(self.config().arena_bytes() as u64)
            .ok_or(AddressError::BaseTooHigh { base })?;
        Ok(base + pin.arena.words_at(leaf) as u64)
    }
}

impl<S: Storage, E: Epochs, H: ShapeHasher> fmt::Debug for Interner<S, E, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interner")
            .field("config", &self.config())
            .field("stats", &self.stats())
            .finish()
    }
}
