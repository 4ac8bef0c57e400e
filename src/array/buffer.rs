//! Reference-counted bytes.

#![expect(unsafe_code)]

use alloc::{
    alloc::{Layout, alloc, alloc_zeroed, dealloc},
    boxed::Box,
    vec::Vec,
};
use core::{
    fmt,
    mem::{ManuallyDrop, MaybeUninit},
    ops::{Deref, Range},
    panic::{RefUnwindSafe, UnwindSafe},
    ptr::NonNull,
    slice,
};

use portable_atomic::{Ordering::Acquire, fence};
use portable_atomic_util::Arc;

use super::{
    ArrayError, Element,
    live::{BUFFERS, Counted},
};

/// Bytes that arrays can share: allocated here, taken over from a `Vec` or another owner, or
/// static. Cloning copies nothing.
///
/// ```
/// use shapetrie::{DType, NdArray, ShapeBuf, array::Buffer};
///
/// let buffer = Buffer::from(vec![0_i16, 1, 2, 3, 4, 5]);
/// let pair = ShapeBuf::vector(DType::I16, 2)?;
/// assert_eq!(NdArray::from_buffer(&pair, buffer.clone(), 4)?.as_slice::<i16>()?, [4, 5]);
/// assert!(NdArray::from_buffer(&pair, buffer, 5).is_err());
/// # Ok::<(), shapetrie::ArrayError>(())
/// ```
#[derive(Clone)]
pub struct Buffer {
    /// The first of `len` initialised bytes, which live as long as `owner`, or for ever.
    start: NonNull<u8>,
    len: usize,
    owner: Option<Arc<Owner>>,
}

struct Owner {
    memory: Memory,
    _counted: Counted,
}

enum Memory {
    /// From the global allocator, unless its size is 0.
    Allocated(NonNull<u8>, Layout),
    Foreign(Box<dyn AsRef<[u8]> + Send + Sync>),
}

// SAFETY: an allocation is plain bytes that this value owns, and a foreign owner is `Send`.
unsafe impl Send for Memory {}
// SAFETY: nothing is written through `&Memory`, and a foreign owner is `Sync`.
unsafe impl Sync for Memory {}
// SAFETY: the bytes are written only by `get_mut`, while no other buffer has the same owner.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

// A foreign owner is only ever dropped, so no panic can leave it half changed and still in use.
impl UnwindSafe for Memory {}
impl RefUnwindSafe for Memory {}

impl Drop for Memory {
    #[inline]
    fn drop(&mut self) {
        if let Self::Allocated(base, layout) = *self
            && layout.size() != 0
        {
            // SAFETY: allocated with this layout, and the last buffer over it is gone.
            unsafe { dealloc(base.as_ptr(), layout) }
        }
    }
}

impl Buffer {
    /// The alignment of buffers allocated here: a cache line on 64-bit targets, else 8.
    pub const ALIGN: usize = if cfg!(not(target_os = "none")) { 64 } else { 8 };

    /// The heap memory that such a buffer takes beyond its bytes: padding, owner and counts.
    pub(super) const OVERHEAD: usize = Self::ALIGN + size_of::<Owner>() + 2 * size_of::<usize>();

    /// `len` zero bytes.
    ///
    /// # Errors
    /// [`ArrayError::OutOfMemory`] if they cannot be had.
    pub fn zeroed(len: usize) -> Result<Self, ArrayError> {
        let (start, memory) = allocate(len, true)?;
        Ok(Self::owning(start, len, memory))
    }

    /// An aligned copy of `bytes`.
    ///
    /// # Errors
    /// As [`zeroed`](Self::zeroed).
    pub fn copy_of(bytes: &[u8]) -> Result<Self, ArrayError> {
        let copy = |fresh: &mut [MaybeUninit<u8>]| {
            fresh.write_copy_of_slice(bytes);
            Ok(())
        };
        // SAFETY: `copy` writes every byte.
        unsafe { Self::written_by(bytes.len(), copy) }
    }

    /// Wraps memory that is never freed, such as flash. Allocates nothing, and is read-only.
    pub const fn from_static(bytes: &'static [u8]) -> Self {
        Self { start: NonNull::from_ref(bytes).cast(), len: bytes.len(), owner: None }
    }

    /// Wraps bytes that something else owns, such as a memory map, and drops that with the last
    /// clone. The buffer is read-only.
    pub fn from_owner(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        let _counted = BUFFERS.enter(owner.as_ref().len());
        let owner = Arc::new(Owner { memory: Memory::Foreign(Box::new(owner)), _counted });
        // The bytes are borrowed only once the owner is at its final address, and it never moves
        // again.
        let bytes = match &owner.memory {
            Memory::Foreign(foreign) => (**foreign).as_ref(),
            Memory::Allocated(..) => &[],
        };
        Self { start: NonNull::from_ref(bytes).cast(), len: bytes.len(), owner: Some(owner) }
    }

    /// As [`from_owner`](Self::from_owner), keeping the address's right to write for
    /// [`as_raw`](Self::as_raw).
    ///
    /// # Safety
    /// The bytes are initialised, last as long as `owner`, and are not written while borrowed.
    #[cfg(feature = "ffi")]
    pub(crate) unsafe fn from_raw(bytes: NonNull<[u8]>, owner: impl Send + Sync + 'static) -> Self {
        struct Opaque<T>(T);
        impl<T> AsRef<[u8]> for Opaque<T> {
            fn as_ref(&self) -> &[u8] {
                &[]
            }
        }
        Self::owning(bytes.cast(), bytes.len(), Memory::Foreign(Box::new(Opaque(owner))))
    }

    /// The bytes, without borrowing them.
    #[cfg(feature = "ffi")]
    pub(crate) fn as_raw(&self) -> NonNull<[u8]> {
        NonNull::slice_from_raw_parts(self.start, self.len)
    }

    /// `len` bytes that are not zeroed first.
    ///
    /// # Safety
    /// If `write` returns `Ok`, it must have initialised every byte.
    #[inline]
    pub(super) unsafe fn written_by(
        len: usize,
        write: impl FnOnce(&mut [MaybeUninit<u8>]) -> Result<(), ArrayError>,
    ) -> Result<Self, ArrayError> {
        let (start, memory) = allocate(len, false)?;
        // The buffer is counted before it is written, as an atomic operation afterwards would wait
        // for all the writes.
        let buffer = Self::owning(start, len, memory);
        // SAFETY: the allocation has `len` bytes from `start`, and nothing else refers to them.
        write(unsafe { slice::from_raw_parts_mut(start.as_ptr().cast(), len) })?;
        Ok(buffer)
    }

    #[inline]
    fn owning(start: NonNull<u8>, len: usize, memory: Memory) -> Self {
        Self { start, len, owner: Some(Arc::new(Owner { memory, _counted: BUFFERS.enter(len) })) }
    }

    /// A buffer over some of the same bytes.
    ///
    /// # Errors
    /// [`ArrayError::OutOfBounds`] if the range is.
    pub fn slice(&self, range: Range<usize>) -> Result<Self, ArrayError> {
        let outside = ArrayError::out_of_bounds(range.start, range.len(), self.len);
        let len = self.get(range.clone()).ok_or(outside)?.len();
        // SAFETY: the range has just been found to lie within the bytes.
        Ok(Self { start: unsafe { self.start.add(range.start) }, len, owner: self.owner.clone() })
    }

    /// The bytes, to write, unless the buffer is shared or read-only.
    #[inline]
    pub fn get_mut(&mut self) -> Option<&mut [u8]> {
        // `Arc::get_mut` would take a compare-and-swap to rule out weak references, and an owner
        // never has any.
        let owner = self.owner.as_ref()?;
        if Arc::strong_count(owner) != 1 || !matches!(owner.memory, Memory::Allocated(..)) {
            return None;
        }
        // Acquire: pairs with the Release decrement of each dropped clone, whose reads so end first.
        fence(Acquire);
        // SAFETY: the allocation is ours, no other buffer shares it, and this one is borrowed.
        Some(unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.len) })
    }
}

/// Aligns by hand, because system allocators give zeroed pages for free, and take their fast
/// path, only at their own small alignment.
#[inline]
fn allocate(len: usize, zeroed: bool) -> Result<(NonNull<u8>, Memory), ArrayError> {
    const NATURAL: usize = 8;
    let refused = ArrayError::OutOfMemory { bytes: len };
    let size = len.max(1).checked_add(Buffer::ALIGN - NATURAL).ok_or(refused)?;
    let layout = Layout::from_size_align(size, NATURAL).or(Err(refused))?;
    // SAFETY: the size is not 0.
    let base = unsafe { if zeroed { alloc_zeroed(layout) } else { alloc(layout) } };
    let base = NonNull::new(base).ok_or(refused)?;
    // SAFETY: `base` is a multiple of `NATURAL`, so the padding is at most what was added.
    let start = unsafe { base.add(base.addr().get().wrapping_neg() % Buffer::ALIGN) };
    #[cfg(all(feature = "std", target_os = "linux"))]
    if len >= 2 * HUGE_PAGE {
        prefer_huge_pages(start, len);
    }
    Ok((start, Memory::Allocated(base, layout)))
}

#[cfg(all(feature = "std", target_os = "linux"))]
const HUGE_PAGE: usize = 2 << 20;

/// Asks for a fresh allocation to come in huge pages. Taking a fault every 4 KiB is otherwise most
/// of the time that filling it takes.
#[cfg(all(feature = "std", target_os = "linux"))]
#[cold]
fn prefer_huge_pages(start: NonNull<u8>, len: usize) {
    use rustix::mm::{Advice, madvise};

    let skipped = start.addr().get().wrapping_neg() % HUGE_PAGE;
    let whole = len.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    let first = start.as_ptr().wrapping_add(skipped);
    // SAFETY: this advice changes no byte of any range. If it is refused, filling is only slower.
    let _ = unsafe { madvise(first.cast(), whole, Advice::LinuxHugepage) };
}

/// Takes over the allocation, which is aligned for `T` only.
impl<T: Element> From<Vec<T>> for Buffer {
    fn from(elements: Vec<T>) -> Self {
        let mut elements = ManuallyDrop::new(elements);
        let (len, size) = (size_of_val(&elements[..]), elements.capacity() * size_of::<T>());
        // SAFETY: a vector's pointer is not null, and this is the layout it was allocated with.
        let (start, layout) = unsafe {
            let start = NonNull::new_unchecked(elements.as_mut_ptr().cast());
            (start, Layout::from_size_align_unchecked(size, align_of::<T>()))
        };
        Self::owning(start, len, Memory::Allocated(start, layout))
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: see `start`; they are written only while this buffer is borrowed mutably.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len).finish_non_exhaustive()
    }
}
