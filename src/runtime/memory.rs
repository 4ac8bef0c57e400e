//! Statics for an image and for its memory.

use core::{cell::UnsafeCell, fmt};

use portable_atomic::{AtomicBool, Ordering::Relaxed};

/// Bytes at an address that suits an image or its memory.
///
/// ```
/// use shapetrie::runtime::Aligned;
///
/// // In firmware, `*include_bytes!("model.stm")` stands in place of the array.
/// static IMAGE: &Aligned<[u8]> = &Aligned([0; 96]);
/// assert!(IMAGE.0.as_ptr().addr().is_multiple_of(shapetrie::runtime::ALIGN));
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
pub struct Aligned<T: ?Sized>(pub T);

/// Memory for an [`Interpreter`](super::Interpreter), as a `static` that safe code can take once.
/// It is all zeros, so it lies in `.bss`.
///
/// ```
/// use shapetrie::runtime::StaticMemory;
///
/// static MEMORY: StaticMemory<4096> = StaticMemory::new();
///
/// assert_eq!(MEMORY.take().map(|memory| memory.len()), Some(4096));
/// assert!(MEMORY.take().is_none());
/// ```
pub struct StaticMemory<const BYTES: usize> {
    bytes: UnsafeCell<Aligned<[u8; BYTES]>>,
    is_taken: AtomicBool,
}

// SAFETY: the bytes are reached only by the one call of `take` that sets the flag.
#[expect(unsafe_code)]
unsafe impl<const BYTES: usize> Sync for StaticMemory<BYTES> {}

impl<const BYTES: usize> StaticMemory<BYTES> {
    /// Memory that has not been taken.
    pub const fn new() -> Self {
        Self { bytes: UnsafeCell::new(Aligned([0; BYTES])), is_taken: AtomicBool::new(false) }
    }

    /// The bytes, or `None` if they were taken before.
    #[expect(unsafe_code, clippy::mut_from_ref)]
    pub fn take(&self) -> Option<&mut [u8]> {
        // Relaxed: the bytes are never given back, so there are no writes to them to publish.
        match self.is_taken.swap(true, Relaxed) {
            true => None,
            // SAFETY: only one swap finds the flag clear, and nothing clears it again.
            false => Some(unsafe { &mut (*self.bytes.get()).0 }),
        }
    }
}

impl<const BYTES: usize> Default for StaticMemory<BYTES> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const BYTES: usize> fmt::Debug for StaticMemory<BYTES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StaticMemory").field(&BYTES).finish()
    }
}
