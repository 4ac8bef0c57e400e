//! Memory for an arena that the firmware supplies itself.

use core::{cell::UnsafeCell, ptr::NonNull};

/// Zeroed bytes, aligned for an arena, that can be a `static`.
#[repr(align(8))]
pub struct Region<const BYTES: usize>(UnsafeCell<[u8; BYTES]>);

// SAFETY: a shared region gives out nothing but a raw pointer.
#[expect(unsafe_code)]
unsafe impl<const BYTES: usize> Sync for Region<BYTES> {}

impl<const BYTES: usize> Region<BYTES> {
    pub const fn zeroed() -> Self {
        Self(UnsafeCell::new([0; BYTES]))
    }

    pub fn as_ptr(&self) -> NonNull<[u8]> {
        NonNull::slice_from_raw_parts(NonNull::from(&self.0).cast(), BYTES)
    }

    pub fn bytes(&mut self) -> &mut [u8; BYTES] {
        self.0.get_mut()
    }
}
