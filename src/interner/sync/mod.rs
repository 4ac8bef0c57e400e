//! The one place that chooses between real atomics, a model checker's and the unit tests'.

#[cfg(all(test, feature = "interner-std", not(any(loom, shuttle))))]
pub mod causality;
#[cfg(all(test, feature = "interner-std", not(any(loom, shuttle))))]
pub mod stepped;
#[cfg(loom)]
mod watched;

pub use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

core::cfg_select! {
    loom => {
        pub use loom::sync::atomic::{AtomicI64 as Word, fence};
        pub use watched::AtomicU32;
        #[cfg(feature = "interner-std")]
        pub use loom::{thread::yield_now, thread_local};
    }
    shuttle => {
        pub use shuttle::sync::atomic::{AtomicI64 as Word, AtomicU32, fence};
        #[cfg(feature = "interner-std")]
        pub use shuttle::{thread::yield_now, thread_local};
    }
    all(test, feature = "interner-std") => {
        pub use std::{thread::yield_now, thread_local};
        pub use stepped::{AtomicU32, fence};
        #[cfg(target_pointer_width = "64")]
        pub use stepped::Word;
        #[cfg(not(target_pointer_width = "64"))]
        pub use SplitWord as Word;
    }
    _ => {
        pub use portable_atomic::{AtomicU32, fence};
        #[cfg(target_pointer_width = "64")]
        pub use portable_atomic::AtomicI64 as Word;
        #[cfg(not(target_pointer_width = "64"))]
        pub use SplitWord as Word;
        #[cfg(feature = "interner-std")]
        pub use std::{thread::yield_now, thread_local};
    }
}

/// A shape-info word on targets whose atomics stop at 32 bits. A racing read can see half of
/// each of two values, which the generation check after every such read throws away.
#[cfg(not(target_pointer_width = "64"))]
#[derive(Debug)]
#[repr(C, align(8))]
pub struct SplitWord([AtomicU32; 2]);

#[cfg(not(target_pointer_width = "64"))]
impl SplitWord {
    const LOW: usize = cfg!(target_endian = "big") as usize;

    pub fn load(&self, order: core::sync::atomic::Ordering) -> i64 {
        let (low, high) = (self.0[Self::LOW].load(order), self.0[1 - Self::LOW].load(order));
        i64::from(high) << 32 | i64::from(low)
    }

    pub fn store(&self, word: i64, order: core::sync::atomic::Ordering) {
        self.0[Self::LOW].store(word as u32, order);
        self.0[1 - Self::LOW].store((word >> 32) as u32, order);
    }
}

/// For a word that is known to fit 32 bits.
pub trait LowHalf {
    /// A `Relaxed` load.
    fn load_low(&self) -> u32;
}

impl LowHalf for Word {
    #[inline]
    fn load_low(&self) -> u32 {
        core::cfg_select! {
            any(target_pointer_width = "64", loom, shuttle) => self.load(Relaxed) as u32,
            _ => self.0[Self::LOW].load(Relaxed),
        }
    }
}

/// A compare-and-swap that releases and, if it succeeds, is followed by a `SeqCst` fence, which
/// acquires.
///
/// On x86 the instruction is a full barrier by itself, so only the compiler is held back there.
/// Checkers go by the language's rules, and get the real fence.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline)]
pub fn exchange_and_fence(cell: &AtomicU32, old: u32, new: u32) -> bool {
    if cfg!(all(any(target_arch = "x86", target_arch = "x86_64"), not(any(loom, miri, test)))) {
        let exchanged = cell.compare_exchange(old, new, SeqCst, Relaxed).is_ok();
        core::sync::atomic::compiler_fence(SeqCst);
        return exchanged;
    }
    cell.compare_exchange(old, new, Release, Relaxed).inspect(|_| fence(SeqCst)).is_ok()
}

/// A store to a cell that others may be exchanging.
///
/// Such an exchange always comes before the store, or else reads it. Loom does not know that, and
/// would let later loads see the exchange's value, so it is given a swap.
#[inline]
pub fn overwrite(cell: &AtomicU32, value: u32, order: core::sync::atomic::Ordering) {
    if cfg!(loom) { _ = cell.swap(value, order) } else { cell.store(value, order) }
}
