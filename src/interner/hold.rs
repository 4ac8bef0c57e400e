//! Keeping one shape in place, and where a device finds it.

use core::{fmt, mem::ManuallyDrop};

use super::{
    AddressError, Epochs, Handle, HoldError, Interner, ShapeHasher, Stale, Storage,
    arena::Arena,
    raw::{Call, Claim, Unclaimed},
};

/// Keeps one shape resident, for as long as a transfer needs its words; made by
/// [`Interner::hold`]. It may be sent to another thread or to an interrupt handler, and dropping
/// it there releases the shape.
///
/// ```
/// # use shapetrie::{DType, StaticInterner};
/// # static SHAPES: StaticInterner<16, 4> = StaticInterner::new();
/// let handle = SHAPES.try_intern_dims(DType::I8, &[49, 10])?;
/// let hold = SHAPES.hold(handle)?;
/// let _for_the_descriptor = hold.device_address(0x2000_0000)?;
/// SHAPES.clear();
/// assert!(SHAPES.contains(handle));
///
/// // Where only a number can be kept, as in a device's completion queue:
/// let tag = hold.keep();
/// SHAPES.release(tag)?;
/// assert_eq!(SHAPES.clear(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "the shape is released when this is dropped"]
pub struct Hold<'a> {
    arena: Arena<'a>,
    handle: Handle,
}

impl Hold<'_> {
    /// The most holds that one shape can have at once.
    pub const MAX_PER_SHAPE: usize = Claim::MAX_HOLDS as usize;

    /// The shape's handle.
    pub fn handle(&self) -> Handle {
        self.handle
    }

    /// Where a device that sees the arena at `base` finds the shape's words.
    ///
    /// # Errors
    /// As [`Interner::device_address`].
    pub fn device_address(&self, base: u64) -> Result<u64, AddressError> {
        self.arena.device_address(self.handle, base)
    }

    /// Leaves the shape held until its handle is given to [`Interner::release`].
    #[must_use = "the shape stays held until this handle is released"]
    pub fn keep(self) -> Handle {
        ManuallyDrop::new(self).handle
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        // An error means that the hold was released by its handle, which leaves nothing to do.
        let _ = self.arena.release_hold(self.handle);
    }
}

impl fmt::Debug for Hold<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Hold").field(&self.handle).finish()
    }
}

impl Arena<'_> {
    fn release_hold(self, handle: Handle) -> Result<(), HoldError> {
        let mut call = Call::begin(self);
        let leaf = call.live_leaf(handle).ok_or(Stale)?;
        self.release(leaf, Claim::HOLD).then_some(()).ok_or(HoldError::NotHeld)
    }

    fn device_address(self, handle: Handle, base: u64) -> Result<u64, AddressError> {
        if !self.check(handle, false, |leaf| leaf.is_resident()) {
            let is_live = self.check(handle, false, |_| true);
            return Err(if is_live { AddressError::NotResident } else { Stale.into() });
        }
        base.checked_add(self.bytes() as u64).ok_or(AddressError::BaseTooHigh { base })?;
        Ok(base + self.words_at(self.leaf(handle.leaf())) as u64)
    }
}

impl<S: Storage, E: Epochs, H: ShapeHasher> Interner<S, E, H> {
    /// Makes a live shape resident until the result is dropped. Holds are counted, take no phase,
    /// and neither holding nor releasing looks at any other shape.
    ///
    /// # Errors
    /// If the handle is stale, or its shape has [`Hold::MAX_PER_SHAPE`] holds.
    pub fn hold(&self, handle: Handle) -> Result<Hold<'_>, HoldError> {
        match self.add_claim(handle, Claim::HOLD) {
            Ok(()) => Ok(Hold { arena: self.arena(), handle }),
            Err(Unclaimed::Dead) => Err(Stale.into()),
            Err(Unclaimed::TooManyHolds) => Err(HoldError::TooMany { max: Hold::MAX_PER_SHAPE }),
        }
    }

    /// Ends one hold that was [kept](Hold::keep), from any thread, handler or peer.
    ///
    /// # Errors
    /// If the handle is stale, or its shape has no hold.
    pub fn release(&self, handle: Handle) -> Result<(), HoldError> {
        self.arena().release_hold(handle)
    }

    /// Where a device that sees the arena at `base` finds a resident shape's words: libnd4j's
    /// "special" pointer. It is good for as long as a phase or a hold keeps the shape. The arena of a
    /// `static` interner starts at that interner's own address.
    ///
    /// # Errors
    /// If the handle is stale, its shape is not resident, or the address overflows.
    pub fn device_address(&self, handle: Handle, base: u64) -> Result<u64, AddressError> {
        self.arena().device_address(handle, base)
    }
}
