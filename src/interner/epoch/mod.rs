//! Sources of epochs: how a [`Guard`](super::Guard) holds the epoch back.
//!
//! A source promises two things. While a pin lasts, the arena's epoch stays within one step of
//! where it was. And all that was done under the pin happens before the second step.

#[cfg(feature = "interner-std")]
mod crossbeam;
mod fixed;

#[cfg(feature = "interner-std")]
pub use crossbeam::CrossbeamEpochs;
pub use fixed::FixedEpochs;

/// Where an interner's epochs come from: [`FixedEpochs`] or, with `std`, `CrossbeamEpochs`.
/// Other crates cannot implement this.
pub trait Epochs: sealed::Source + Send + Sync {}

pub(super) mod sealed {
    use crate::interner::{arena::Arena, raw::Epoch};

    pub trait Source: Default + 'static {
        /// Unpins when dropped.
        type Pin<'a>;

        /// Never fails and never waits.
        fn pin<'a>(&'a self, arena: Arena<'a>) -> Self::Pin<'a>;

        /// Whether the pins that are kept outside the arena let its epoch move on from `now`.
        fn lets_pass(&self, now: Epoch) -> bool;
    }
}
