//! The one place that chooses between real atomics, a model checker's and the unit tests'.

#[cfg(all(test, feature = "std", not(any(loom, shuttle))))]
pub mod stepped;
#[cfg(loom)]
mod watched;

pub use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

core::cfg_select! {
    loom => {
        pub use loom::sync::atomic::{AtomicI64 as Word, fence};
        pub use watched::AtomicU32;
        #[cfg(feature = "std")]
        pub use loom::{thread::yield_now, thread_local};
    }
    shuttle => {
        pub use shuttle::sync::atomic::{AtomicI64 as Word, AtomicU32, fence};
        #[cfg(feature = "std")]
        pub use shuttle::{thread::yield_now, thread_local};
    }
    all(test, feature = "std") => {
        pub use portable_atomic::fence;
        pub use std::{thread::yield_now, thread_local};
        pub use stepped::AtomicU32;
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
        #[cfg(feature = "std")]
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

    #[inline(always)]
    pub fn load(&self, order: core::sync::atomic::Ordering) -> i64 {
        let (low, high) = (self.0[Self::LOW].load(order), self.0[1 - Self::LOW].load(order));
        i64::from(high) << 32 | i64::from(low)
    }

    #[inline(always)]
    pub fn store(&self, word: i64, order: core::sync::atomic::Ordering) {
        self.0[Self::LOW].store(word as u32, order);
        self.0[1 - Self::LOW].store((word >> 32) as u32, order);
    }
}

/// A `SeqCst` fence that directly follows a successful `SeqCst` read-modify-write. On x86 that
/// operation is a full barrier already, so only the compiler needs holding back. Checkers
/// go by the language's rules, and get the real fence.
#[inline(always)]
pub fn fence_after_rmw() {
    if cfg!(all(any(target_arch = "x86", target_arch = "x86_64"), not(any(loom, miri)))) {
        core::sync::atomic::compiler_fence(SeqCst);
    } else {
        fence(SeqCst);
    }
}
