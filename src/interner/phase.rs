//! Phases: named scopes that keep shapes resident.
//!
//! A phase's state word is an *open* bit and a count of the calls inside it. Its bit in the
//! leaves is reused only when it is closed and the last of those calls, the closer's sweep among
//! them, has left. Until then it is *closing*, and an insert that finds no seat sweeps it too.

use core::fmt;

use super::{
    ClaimError, Epochs, Handle, InternError, Interner, PhaseError, ShapeHasher, Stale, Storage,
    arena::{Arena, layout},
    raw::{Call, Claim, Unclaimed},
    sync::{AcqRel, Acquire, AtomicU32, Relaxed, Release},
};
use crate::Shape;

/// Names a scope, such as boot or one compilation, whose shapes are never evicted while it is
/// open. Like a [`Handle`] it can be copied freely, and belongs to one interner. To another it is
/// closed, but for a chance of 2<sup>-32</sup>.
///
/// ```
/// # use shapetrie::{DType, ShapeBuf, StaticInterner};
/// # static SHAPES: StaticInterner<16, 4> = StaticInterner::new();
/// let boot = SHAPES.open_phase("boot")?;
/// let weights = SHAPES.try_intern_in(boot, &ShapeBuf::new(DType::I8, &[64, 16])?)?;
/// SHAPES.clear();
/// assert!(SHAPES.contains(weights));
///
/// SHAPES.close_phase(boot)?;
/// SHAPES.clear();
/// assert!(!SHAPES.contains(weights));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Phase {
    index: u32,
    generation: u32,
}

/// A phase's name, copied out of the arena.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PhaseName(heapless::String<{ Phase::MAX_NAME_LEN }>);

const OPEN: u32 = 1 << 31;
/// The state while a phase's name is being written. Above any count, so that nobody joins it.
const OPENING: u32 = 1 << 30;
/// Fills a name's cells after its end; no UTF-8 text has this byte.
const NAME_PADDING: u8 = 0xff;

impl Phase {
    /// The number of phases that can be open at once.
    pub const MAX_OPEN: usize = layout::PHASES;
    /// The longest name, in bytes.
    pub const MAX_NAME_LEN: usize = layout::PHASE_NAME_BYTES;

    /// The phase as a number, to pass through C or to another processor.
    pub const fn to_bits(self) -> u64 {
        (self.generation as u64) << 32 | self.index as u64
    }

    /// The phase with these [bits](Self::to_bits), if any phase could have them.
    pub const fn from_bits(bits: u64) -> Option<Self> {
        let phase = Self { index: bits as u32, generation: (bits >> 32) as u32 };
        if (phase.index as usize) < Self::MAX_OPEN { Some(phase) } else { None }
    }

    pub(super) fn claim(self) -> Claim {
        Claim::of_phase(self.index)
    }
}

/// Forged phases.
#[cfg(feature = "arbitrary")]
impl<'a> arbitrary::Arbitrary<'a> for Phase {
    fn arbitrary(u: &mut arbitrary::Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self {
            index: u.choose_index(Self::MAX_OPEN)? as u32,
            generation: u.int_in_range(0..=7)?,
        })
    }
}

impl core::ops::Deref for PhaseName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for PhaseName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

/// Proof that a call is inside a phase, so that the phase's bit is not reused under it.
struct Inside<'a>(&'a AtomicU32);

impl Inside<'_> {
    /// Leaves if the phase is still open; the closer's sweep will then see all that was claimed.
    fn leave_if_open(self) -> Result<(), Self> {
        // Release: pairs with the exchange in `close_phase`.
        match self.0.fetch_update(Release, Relaxed, |state| (state & OPEN != 0).then(|| state - 1))
        {
            Ok(_) => {
                core::mem::forget(self);
                Ok(())
            }
            Err(_) => Err(self),
        }
    }
}

impl Drop for Inside<'_> {
    fn drop(&mut self) {
        // Release: pairs with the exchange in `open_phase`, so a sweep ends before the bit's reuse.
        self.0.fetch_sub(1, Release);
    }
}

impl<'a> Arena<'a> {
    fn open_phase(self, name: &str) -> Result<Phase, PhaseError> {
        let mut padded = [NAME_PADDING; Phase::MAX_NAME_LEN];
        let too_long = PhaseError::NameTooLong { len: name.len(), max: Phase::MAX_NAME_LEN };
        padded.get_mut(..name.len()).ok_or(too_long)?.copy_from_slice(name.as_bytes());

        self.settle_secrets();
        // Acquire: pairs with the last call to leave the phase that had this bit before.
        let take = |&index: &u32| {
            self.phase(index)[0].compare_exchange(0, OPENING, Acquire, Relaxed).is_ok()
        };
        let index = (0..Phase::MAX_OPEN as u32).find(take);
        let index = index.ok_or(PhaseError::TooMany { max: Phase::MAX_OPEN })?;
        let [state, openings, name_cells @ ..] = self.phase(index);
        for (cell, &bytes) in name_cells.iter().zip(padded.as_chunks().0) {
            cell.store(u32::from_le_bytes(bytes), Relaxed);
        }
        openings.store(openings.load(Relaxed).wrapping_add(1), Relaxed);
        let phase = self.latest_phase(index);
        // Release: publishes name and generation to the loads in `enter` and `open_phase_at`.
        state.store(OPEN, Release);
        Ok(phase)
    }

    /// The last phase to be opened at this place in the table.
    fn latest_phase(self, index: u32) -> Phase {
        // Relaxed: the caller orders this after a load of the phase's state.
        let openings = self.phase(index)[1].load(Relaxed);
        Phase { index, generation: openings.wrapping_add(self.salt().0) }
    }

    /// The phase that is open at this place in the table.
    fn open_phase_at(self, index: u32) -> Option<Phase> {
        // Acquire: pairs with the store in `open_phase`.
        (self.phase(index)[0].load(Acquire) & OPEN != 0).then(|| self.latest_phase(index))
    }

    fn enter(self, phase: Phase) -> Option<Inside<'a>> {
        let state = &self.phase(phase.index)[0];
        // Acquire: pairs with the store in `open_phase`.
        state
            .fetch_update(Acquire, Relaxed, |state| (state & OPEN != 0).then(|| state + 1))
            .ok()?;
        let inside = Inside(state);
        (self.latest_phase(phase.index) == phase).then_some(inside)
    }

    fn close_phase(self, phase: Phase) -> Result<(), PhaseError> {
        let inside = self.enter(phase).ok_or(PhaseError::Closed)?;
        // Acquire: pairs with `leave_if_open`, so the sweep sees every claim that succeeded.
        if inside.0.fetch_and(!OPEN, AcqRel) & OPEN == 0 {
            return Err(PhaseError::Closed);
        }
        self.sweep(phase.claim());
        Ok(())
    }

    /// Takes a closing phase's claims away, from inside it, and says whether there were any.
    fn sweep(self, claim: Claim) -> bool {
        Call::begin(self).release_all(claim)
    }

    /// Sweeps for closers and late claimers, which may be frozen; `false` if that frees nothing.
    #[cold]
    #[inline(never)]
    pub(super) fn sweep_closing_phases(self) -> bool {
        (0..Phase::MAX_OPEN as u32).any(|index| {
            let state = &self.phase(index)[0];
            let join = |state| (1..OPENING).contains(&state).then(|| state + 1);
            // Acquire: as in `close_phase`.
            let inside = state.fetch_update(Acquire, Relaxed, join).map(|_| Inside(state));
            inside.is_ok_and(|_inside| self.sweep(Claim::of_phase(index)))
        })
    }

    /// Runs `claim`, which makes a shape resident in `phase`, and takes the claim back if the
    /// phase closes meanwhile. `None` if the phase is or becomes closed.
    fn claim_in<T>(
        self,
        phase: Phase,
        claim: impl FnOnce() -> Result<Handle, T>,
    ) -> Option<Result<Handle, T>> {
        let inside = self.enter(phase)?;
        let outcome = claim();
        match (inside.leave_if_open(), &outcome) {
            (Ok(()), _) => Some(outcome),
            (Err(_still_inside), claimed) => {
                if let Ok(handle) = *claimed {
                    self.take_back(phase, handle);
                }
                None
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn take_back(self, phase: Phase, handle: Handle) {
        let mut call = Call::begin(self);
        if let Some(leaf) = call.live_leaf(handle) {
            self.release(leaf, phase.claim());
        }
    }

    /// Whether the phase holds the handle already, found without a write.
    fn holds(self, phase: Phase, handle: Handle) -> bool {
        self.check(handle, false, |leaf| leaf.has(phase.claim()))
            && self.open_phase_at(phase.index) == Some(phase)
    }

    pub(super) fn phase_name(self, phase: Phase) -> Option<PhaseName> {
        let _inside = self.enter(phase)?;
        let [_, _, cells @ ..] = self.phase(phase.index);
        let padded = cells.each_ref().map(|cell| cell.load(Relaxed).to_le_bytes());
        let name = padded.as_flattened().split(|&byte| byte == NAME_PADDING).next()?;
        let bytes = heapless::Vec::from_slice(name).ok()?;
        heapless::String::from_utf8(bytes).ok().map(PhaseName)
    }

    pub(super) fn open_phases(self) -> impl Iterator<Item = Phase> {
        (0..Phase::MAX_OPEN as u32).filter_map(move |index| self.open_phase_at(index))
    }

    /// The claims that a leaf may have at rest: any holds, and those of the open phases.
    pub(super) fn standing_claims(self) -> u32 {
        let holds = Claim::MAX_HOLDS * Claim::HOLD.bits();
        self.open_phases().fold(holds, |claims, phase| claims | phase.claim().bits())
    }

    /// Forgets the calls inside phases, and so the phases that were half opened or half closed.
    pub(super) fn repair_phases(self) {
        // Relaxed: nobody else is at work.
        (0..Phase::MAX_OPEN as u32)
            .for_each(|index| _ = self.phase(index)[0].fetch_and(OPEN, Relaxed));
    }
}

impl<S: Storage, E: Epochs, H: ShapeHasher> Interner<S, E, H> {
    /// Opens a phase, which stays open until [`close_phase`](Self::close_phase). The name is only
    /// a label, and need not be unique.
    ///
    /// # Errors
    /// If [`Phase::MAX_OPEN`] are in use, or the name is longer than [`Phase::MAX_NAME_LEN`].
    pub fn open_phase(&self, name: &str) -> Result<Phase, PhaseError> {
        self.arena().open_phase(name)
    }

    /// Opens a phase that closes when the result is dropped.
    ///
    /// ```
    /// # use shapetrie::{DType, ShapeBuf, StaticInterner};
    /// # static SHAPES: StaticInterner<16, 4> = StaticInterner::new();
    /// let compile = SHAPES.phase_scope("compile")?;
    /// let handle = SHAPES.try_intern_in(compile.phase(), &ShapeBuf::scalar(DType::F32))?;
    /// drop(compile);
    /// assert!(SHAPES.contains(handle) && !SHAPES.is_resident(handle));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`open_phase`](Self::open_phase).
    pub fn phase_scope(&self, name: &str) -> Result<PhaseScope<'_>, PhaseError> {
        Ok(PhaseScope { arena: self.arena(), phase: self.open_phase(name)? })
    }

    /// Closes a phase. Its shapes stay live, and those that no other phase holds become
    /// evictable. Takes time in proportion to the capacity.
    ///
    /// # Errors
    /// [`PhaseError::Closed`] if it is closed already.
    pub fn close_phase(&self, phase: Phase) -> Result<(), PhaseError> {
        self.arena().close_phase(phase)
    }

    /// As [`try_intern`](Self::try_intern), and the shape is resident until `phase` closes.
    ///
    /// # Errors
    /// As `try_intern`, or [`InternError::PhaseClosed`].
    pub fn try_intern_in(&self, phase: Phase, shape: &Shape) -> Result<Handle, InternError> {
        let (arena, (found, hash)) = (self.arena(), self.hit(shape));
        match found {
            Some(handle) if arena.holds(phase, handle) => Ok(handle),
            _ => arena
                .claim_in(phase, || {
                    self.insert(shape, hash, Some(phase.claim())).map(|it| it.handle)
                })
                .unwrap_or(Err(InternError::PhaseClosed)),
        }
    }

    /// Makes a live shape resident until `phase` closes. Several phases can hold one shape.
    ///
    /// # Errors
    /// If the handle is stale or the phase is closed.
    pub fn claim(&self, phase: Phase, handle: Handle) -> Result<(), ClaimError> {
        let claim = || self.add_claim(handle, phase.claim()).map(|()| handle).or(Err(Stale));
        let claimed = self.arena().claim_in(phase, claim);
        claimed.ok_or(ClaimError::PhaseClosed)??;
        Ok(())
    }

    pub(super) fn add_claim(&self, handle: Handle, claim: Claim) -> Result<(), Unclaimed> {
        self.with_call(|call| {
            let leaf = call.live_leaf(handle).ok_or(Unclaimed::Dead)?;
            call.claim(leaf, claim)
        })
    }

    /// Whether the handle is live, and a phase or a hold keeps its shape.
    pub fn is_resident(&self, handle: Handle) -> bool {
        self.arena().check(handle, false, |leaf| leaf.is_resident())
    }

    /// The phases that are open.
    pub fn phases(&self) -> impl Iterator<Item = Phase> {
        self.arena().open_phases()
    }

    /// The phase's name; `None` if it is closed.
    pub fn phase_name(&self, phase: Phase) -> Option<PhaseName> {
        self.arena().phase_name(phase)
    }
}

/// Closes a [`Phase`] when dropped; made by [`Interner::phase_scope`].
#[must_use = "the phase closes when this is dropped"]
pub struct PhaseScope<'a> {
    arena: Arena<'a>,
    phase: Phase,
}

impl PhaseScope<'_> {
    /// The phase to intern in.
    pub fn phase(&self) -> Phase {
        self.phase
    }
}

impl Drop for PhaseScope<'_> {
    fn drop(&mut self) {
        // An error means that the phase was closed by hand, which leaves nothing to do.
        let _ = self.arena.close_phase(self.phase);
    }
}

impl fmt::Debug for PhaseScope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PhaseScope").field(&self.phase).finish()
    }
}
