//! Raw memory, seen as atomics.

use core::{marker::PhantomData, ptr::NonNull, slice};

use crate::interner::sync::{AtomicU32, Word};

/// A place in an arena's bytes, from which offsets count.
///
/// With a `NonNull` here, each use of an `Option` of a leaf would test the address.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a>(*mut u8, PhantomData<&'a [AtomicU32]>);

impl<'a> Block<'a> {
    /// `base` is aligned to 8 bytes. Nothing is accessed until one of the unsafe calls below.
    #[inline]
    pub const fn new(base: NonNull<u8>) -> Self {
        Self(base.as_ptr(), PhantomData)
    }

    /// # Safety
    /// The result lies in the arena.
    pub unsafe fn skip(self, bytes: usize) -> Self {
        // SAFETY: in bounds by the caller's word.
        Self(unsafe { self.0.add(bytes) }, PhantomData)
    }

    /// # Safety
    /// The range lies in the arena, at a multiple of 4, in a part that holds cells.
    pub unsafe fn cells(self, at: usize, len: usize) -> &'a [AtomicU32] {
        // SAFETY: in bounds and aligned by the caller's word; only atomics ever access cells.
        unsafe { slice::from_raw_parts(self.0.add(at).cast(), len) }
    }

    /// # Safety
    /// The range lies in the words of one leaf.
    pub unsafe fn words(self, at: usize, len: usize) -> &'a [Word] {
        // SAFETY: in bounds by the caller's word, and leaves lie at multiples of 8.
        unsafe { slice::from_raw_parts(self.0.add(at).cast(), len) }
    }

    /// # Safety
    /// As [`words`](Self::words), and nothing writes those words while the result is in use.
    #[inline]
    pub unsafe fn lend(self, at: usize, len: usize) -> &'a [i64] {
        // SAFETY: a `Word` has the bytes of an `i64`. Others may load these words meanwhile, but
        // reads do not race with reads.
        unsafe { slice::from_raw_parts(self.0.add(at).cast(), len) }
    }
}
