//! Memory and callback contexts that the caller lends beyond one call.

use core::{ffi::c_void, ptr::NonNull};

use super::{In, Out, Outcome, pointers::checked};

/// Ends a loan. It runs on whichever thread lets go last. Of the library, it may call only
/// `st_destroy`.
pub type st_release = Option<unsafe extern "C" fn(context: *mut c_void)>;

/// Memory that stays the caller's, and is lent to the library. The struct itself is only read during
/// the call. The loan ends when the call fails, or else when the object that it made, and all that
/// share that object's memory, are destroyed and no call is using them.
#[repr(C)]
pub struct st_memory {
    /// The first byte. It must stay valid until the loan ends.
    pub data: Out<c_void>,
    /// The number of bytes.
    pub size: usize,
    /// Called exactly once, when the loan ends. May be null.
    pub release: st_release,
    /// Passed to `release`.
    pub context: Out<c_void>,
}

/// What a callback is given. Dropping it releases it.
pub struct Context {
    pointer: *mut c_void,
    release: st_release,
}

// SAFETY: the header says that callbacks run on any thread.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub fn new(pointer: &Out<c_void>, release: st_release) -> Self {
        Self { pointer: pointer.as_ptr(), release }
    }

    #[cfg(feature = "alloc")]
    pub fn pointer(&self) -> *mut c_void {
        self.pointer
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: the caller gave this function for this context, to be called once.
            super::run_callback(|| unsafe { release(self.pointer) });
        }
    }
}

/// Bytes that are valid until this is dropped.
pub struct Loan {
    bytes: NonNull<[u8]>,
    _context: Context,
}

// SAFETY: plain bytes, which each holder of a loan accesses by rules of its own.
unsafe impl Send for Loan {}
// SAFETY: as above.
unsafe impl Sync for Loan {}

impl Loan {
    /// A function does this before all else, so that whichever way it fails, the loan is ended.
    pub fn take(memory: &In<st_memory>) -> Outcome<Self> {
        let st_memory { data, size, release, context } = memory.get()?;
        let _context = Context::new(context, *release);
        let start = checked(data.as_ptr().cast::<u8>(), *size)?;
        Ok(Self { bytes: NonNull::slice_from_raw_parts(start, *size), _context })
    }

    pub fn bytes(&self) -> NonNull<[u8]> {
        self.bytes
    }

    #[cfg(feature = "alloc")]
    pub fn into_buffer(self) -> crate::array::Buffer {
        // SAFETY: the bytes last as long as the loan, and the header has the caller initialise them,
        // and leave them alone while a call reads them.
        unsafe { crate::array::Buffer::from_raw(self.bytes, self) }
    }
}
