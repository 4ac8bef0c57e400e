//! The interner type and its everyday calls.

use core::{fmt, marker::PhantomData};

use super::{
    AlreadyKeyed, Config, DeriveError, Epochs, EvictError, FixedEpochs, Guard, Handle, InternError,
    Interned, Resolved, ShapeHasher, Stale, Storage, WordHasher,
    arena::Arena,
    raw::{Attachments, Call, Cause, Claim, Epoch, Patience, Setback, Shortage},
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
    #[cfg(feature = "interner-std")]
    pub(super) origins: super::origins::Origins,
    hasher: PhantomData<fn() -> H>,
}

impl<S, E, H> Interner<S, E, H> {
    pub(super) const fn from_parts(storage: S, epochs: E) -> Self {
        Self {
            storage,
            epochs,
            #[cfg(feature = "interner-std")]
            origins: super::origins::Origins::new(),
            hasher: PhantomData,
        }
    }
}

impl<S: Storage, E: Epochs, H: ShapeHasher> Interner<S, E, H> {
    pub(super) fn arena(&self) -> Arena<'_> {
        self.storage.arena()
    }

    /// Does `work` as one participant, and then drops the value of any shape that it has evicted.
    pub(super) fn with_call<'a, T>(&'a self, work: impl FnOnce(&mut Call<'a>) -> T) -> T {
        let (outcome, evicted) = {
            let mut call = Call::begin(self.arena());
            (work(&mut call), call.evicted())
        };
        if let (Some(values), Some(leaf)) = (self.storage.values(), evicted) {
            values.drop_if_unread(self.arena(), leaf);
        }
        outcome
    }

    /// The interner's capacity, rank limit and other settings.
    pub fn config(&self) -> Config {
        self.arena().config()
    }

    /// Keys the hash, so that nobody who does not know `key` can choose shapes that collide.
    ///
    /// With `std` an interner draws a random key by itself. Without it, the key is made of
    /// addresses, which can be guessed; so firmware that takes shapes from others calls this at
    /// boot, with a number from its source of entropy.
    ///
    /// # Errors
    /// [`AlreadyKeyed`] once a key has been set, a shape interned or a phase opened.
    pub fn set_key(&self, key: u64) -> Result<(), AlreadyKeyed> {
        self.arena().set_key(key).then_some(()).ok_or(AlreadyKeyed)
    }

    /// The shape's handle. A new shape is stored, and at capacity it evicts a cached one.
    ///
    /// # Errors
    /// [`RankTooLarge`](InternError::RankTooLarge), [`Full`](InternError::Full) of residents, or
    /// [`Busy`](InternError::Busy) until a guard is dropped.
    #[inline]
    pub fn try_intern(&self, shape: &Shape) -> Result<Handle, InternError> {
        self.try_insert(shape).map(|interned| interned.handle)
    }

    /// As [`try_intern`](Self::try_intern), and says whether this call stored the shape.
    ///
    /// ```
    /// # use shapetrie::{DType, ShapeBuf, StaticInterner};
    /// # static SHAPES: StaticInterner<16, 4> = StaticInterner::new();
    /// let shape = ShapeBuf::vector(DType::I8, 40)?;
    /// assert!(SHAPES.try_insert(&shape)?.stored);
    /// assert!(!SHAPES.try_insert(&shape)?.stored);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As `try_intern`.
    #[inline]
    pub fn try_insert(&self, shape: &Shape) -> Result<Interned, InternError> {
        match self.hit(shape) {
            (Some(handle), _) => Ok(Interned { handle, stored: false }),
            (None, hash) => self.insert(shape, hash, None),
        }
    }

    /// The slow path of every interning call, with the hash that [`hit`](Self::hit) gave.
    #[inline(never)]
    pub(super) fn insert(
        &self,
        shape: &Shape,
        hash: u32,
        phase: Option<Claim>,
    ) -> Result<Interned, InternError> {
        self.insert_inline(shape, hash, phase)
    }

    /// The same, for a caller that cannot spare the stack for another frame.
    #[inline(always)]
    pub(super) fn insert_inline(
        &self,
        shape: &Shape,
        mut hash: u32,
        phase: Option<Claim>,
    ) -> Result<Interned, InternError> {
        let (arena, config) = (self.arena(), self.config());
        if shape.words().len() > word_count(config.max_rank()) {
            return Err(InternError::RankTooLarge { rank: shape.rank(), max: config.max_rank() });
        }
        if hash == 0 {
            arena.settle_secrets();
            hash = self.hit(shape).1;
        }
        let mut patience = Patience::FirstAttempt;
        loop {
            let began = arena.now().epoch();
            if cfg!(target_os = "none") && !S::HAS_CONSTANT_LAYOUT {
                match self.attempt_apart(shape, hash, phase, patience) {
                    Ok(interned) => return Ok(interned),
                    Err(setback) => self.recover_apart(setback, began, shape, hash)?,
                }
            } else {
                match self.attempt(shape, hash, phase, patience) {
                    Ok(interned) => return Ok(interned),
                    Err(setback) => self.recover(setback, began, shape, hash)?,
                }
            }
            patience = Patience::Retry;
        }
    }

    /// Inside the loop, these two would keep much of a run-time layout on a board's stack. With a
    /// constant layout they take less there than in frames of their own.
    #[inline(never)]
    fn attempt_apart(
        &self,
        shape: &Shape,
        hash: u32,
        phase: Option<Claim>,
        patience: Patience,
    ) -> Result<Interned, Setback> {
        self.attempt(shape, hash, phase, patience)
    }

    #[inline(never)]
    fn recover_apart(
        &self,
        setback: Setback,
        began: Epoch,
        shape: &Shape,
        hash: u32,
    ) -> Result<(), InternError> {
        self.recover(setback, began, shape, hash)
    }

    #[inline(always)]
    fn attempt(
        &self,
        shape: &Shape,
        hash: u32,
        phase: Option<Claim>,
        patience: Patience,
    ) -> Result<Interned, Setback> {
        let (outcome, advance_is_due) = self.with_call(|call| {
            // In here, so that a program with no values is seen to make no call through it.
            let attached = self.storage.values().map(|_| &self.storage as &dyn Attachments);
            (call.intern(shape, hash, phase, attached, patience), call.advance_is_due())
        });
        let interned = outcome?;
        if interned.stored {
            #[cfg(feature = "interner-std")]
            self.origins.record(self.arena(), interned.handle);
            if advance_is_due {
                self.advance();
            }
        }
        Ok(interned)
    }

    /// Does what may help another attempt to insert, or says why none is to be made.
    #[inline(always)]
    fn recover(
        &self,
        setback: Setback,
        began: Epoch,
        shape: &Shape,
        hash: u32,
    ) -> Result<(), InternError> {
        let arena = self.arena();
        match setback {
            Setback::Overtaken => {}
            Setback::Unripe => _ = self.reclaim(),
            Setback::Shortage(shortage) if self.has_ripened(shortage, began) => {}
            // Waiting for a slot is only worth while if there is a seat to go with it.
            _ if !arena.is_all_resident() => {
                if matches!(setback, Setback::Shortage(_)) {
                    return Err(self.busy());
                }
            }
            // The last seat may have gone to this very shape.
            _ if Call::begin(arena).is_linked(shape.words(), hash) => {}
            _ if arena.sweep_closing_phases() => {}
            _ => {
                let available = self.config().capacity();
                return Err(InternError::Full { needed: available + 1, available });
            }
        }
        Ok(())
    }

    /// Does what can be done about a shortage that was met in the epoch `began` or later, and says
    /// whether another try may find a slot.
    pub(super) fn has_ripened(&self, shortage: Shortage, began: Epoch) -> bool {
        if shortage.ripens {
            self.reclaim();
        }
        self.arena().now().epoch() != began
    }

    pub(super) fn busy(&self) -> InternError {
        InternError::Busy { reserve: self.config().reserve() }
    }

    /// Tries to move the epoch one step; `false` if a guard holds it back.
    pub(super) fn advance(&self) -> bool {
        let now = self.arena().now();
        self.epochs.lets_pass(now.epoch()) && self.arena().advance(now)
    }

    /// The shape's handle if it is interned. Inserts nothing, but counts as a use.
    #[inline]
    pub fn get(&self, shape: &Shape) -> Option<Handle> {
        match self.hit(shape) {
            (Some(handle), _) => Some(handle),
            // With no key there was no shape either, so a wrong hash gives the right answer.
            (None, hash) => Call::begin(self.arena()).find(shape.words(), hash, true),
        }
    }

    /// Whether the handle is live. Writes nothing, and does not count as a use.
    pub fn contains(&self, handle: Handle) -> bool {
        self.arena().check(handle, false, |_| true)
    }

    /// As [`contains`](Self::contains), but counts as a use, which puts off eviction. For those
    /// who keep a handle as a key and seldom need its shape.
    pub fn touch(&self, handle: Handle) -> bool {
        self.arena().check(handle, true, |_| true)
    }

    /// Borrows the handle's shape in place. Until the result is dropped, that one slot is not
    /// reused.
    ///
    /// # Errors
    /// [`Stale`] if the shape has been evicted or cleared.
    pub fn resolve(&self, handle: Handle) -> Result<Resolved<'_, E>, Stale> {
        Resolved::new(self.arena(), handle)
    }

    /// Pins once for many [`resolve`](Guard::resolve)s, or to look at all
    /// [`entries`](Guard::entries). Never fails, but stops all reuse, so keep it short.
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
        self.with_call(|call| {
            let leaf = call.live_leaf(handle).ok_or(Stale)?;
            call.vacate(leaf, Cause::Evicted)
        })?;
        // Otherwise retired slots would pile up in one epoch, and the next guard would hold them
        // all back, though it can see none.
        self.advance();
        Ok(())
    }

    /// Drops every cached shape and says how many. Residents and peaks stay, and shapes that
    /// others intern meanwhile may.
    pub fn clear(&self) -> usize {
        let arena = self.arena();
        let vacate = |&seat: &u32| {
            self.with_call(|call| {
                call.leaf_in_seat(seat)
                    .is_some_and(|leaf| call.vacate(leaf, Cause::Cleared).is_ok())
            })
        };
        let cleared = arena.occupied_seats().filter(vacate).count();
        if let Some(values) = self.storage.values() {
            arena.leaves().for_each(|leaf| values.drop_if_unread(arena, leaf));
        }
        // As in `evict`.
        self.reclaim();
        cleared
    }

    /// Frees every slot that has been retired so far, but those that a reader or a stalled call
    /// still uses. `false` if a guard holds them all back, or a participant with a lane may hold
    /// some. Inserts do this as they need to, so it is only for tidy statistics or an idle loop.
    pub fn reclaim(&self) -> bool {
        (0..Epoch::GRACE).all(|_| self.advance()) && !self.arena().now().has_laggards()
    }

    /// Takes back all that dead participants held: a peer that was killed in the middle of a call,
    /// or a guard or resolved shape that was leaked. Takes time in proportion to the capacity.
    ///
    /// Every live shape keeps its handle, its address and its value. Open phases and holds stay,
    /// since a device may rely on them; close and release those that were a dead peer's.
    ///
    /// The others need no repair to go on, unless a peer died with a [`Guard`]. Each death
    /// otherwise costs a lane and at most [`Config::SLOTS_PER_STALL`] slots.
    ///
    /// # Safety
    /// Until this returns, nobody else makes a call on this arena, from any thread, handler or
    /// processor, and no call that was under way ever resumes. No [`Guard`], [`Resolved`] or
    /// [`ValueRef`](super::ValueRef) from before is used or dropped afterwards.
    #[expect(unsafe_code)]
    pub unsafe fn repair(&self) {
        let arena = self.arena();
        arena.rebuild(arena.standing_claims());
        arena.repair_phases();
        if let Some(values) = self.storage.values() {
            values.repair(arena);
        }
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
