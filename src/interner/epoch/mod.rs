//! Epochs: knowing when no reader can still see a retired node.
//!
//! A source promises two things. While a participant is pinned, the epoch stays within one step
//! of the one that it read after pinning. And all that it did while pinned happens before the
//! second step.

#[cfg(feature = "std")]
mod crossbeam;
mod fixed;

#[cfg(feature = "std")]
pub use crossbeam::CrossbeamEpochs;
pub use fixed::FixedEpochs;

/// Where an interner's epochs come from: [`FixedEpochs`] or, with `std`, `CrossbeamEpochs`.
/// Other crates cannot implement this.
pub trait Epochs: sealed::Source + Send + Sync {}

pub(super) mod sealed {
    use super::Epoch;
    use crate::interner::{arena::Arena, raw::Pinned};

    pub trait Source: Default + 'static {
        /// Unpins when dropped.
        type Pin<'a>: core::ops::Deref<Target = Pinned<'a>>;

        /// Never fails and never waits.
        fn pin<'a>(&'a self, arena: Arena<'a>) -> Self::Pin<'a>;

        /// Tries to move the epoch one step; `false` if a pinned participant holds it back.
        fn advance(&self, arena: Arena<'_>) -> bool;

        fn now(&self, arena: Arena<'_>) -> Epoch;
    }
}

/// A 30-bit count that wraps, kept above two bits that its holder may use as a tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Epoch(u32);

impl Epoch {
    const STEP: u32 = 4;

    /// The steps that a node waits. Its remover was pinned at some epoch, so the removal fell in
    /// that one or the next, and readers from either are gone two steps after the later.
    pub const GRACE: u32 = 3;

    #[inline]
    pub fn untag(cell: u32) -> Self {
        Self(cell & !(Self::STEP - 1))
    }

    #[inline]
    pub fn tag(self, tag: u32) -> u32 {
        self.0 | tag
    }

    #[inline]
    fn next(self) -> Self {
        Self(self.0.wrapping_add(Self::STEP))
    }

    #[inline]
    fn is_odd(self) -> bool {
        self.0 & Self::STEP != 0
    }

    /// Whether a node retired in this epoch is free for one who is pinned at `now`. The retirer
    /// may have been one step ahead of `now`. After a wrap a very old node looks young again for
    /// a few steps, which is the safe mistake.
    #[inline]
    pub fn grace_is_over(self, now: Self) -> bool {
        now.next().0.wrapping_sub(self.0) > Self::GRACE * Self::STEP
    }
}
