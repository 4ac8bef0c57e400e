//! A global allocator that keeps accounts for each thread, and can be made to fail.

#![expect(unsafe_code)]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

thread_local! {
    static REQUESTED: Cell<usize> = const { Cell::new(0) };
    static RETURNED: Cell<usize> = const { Cell::new(0) };
    static LARGEST: Cell<usize> = const { Cell::new(usize::MAX) };
}

struct Counting;

// SAFETY: every call fails, or goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST.get() {
            return std::ptr::null_mut();
        }
        REQUESTED.set(REQUESTED.get() + layout.size());
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        RETURNED.set(RETURNED.get() + layout.size());
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes that this thread asks for during `work`.
pub fn allocated_by<T>(work: impl FnOnce() -> T) -> usize {
    let before = REQUESTED.get();
    drop(std::hint::black_box(work()));
    REQUESTED.get() - before
}

/// The bytes that this thread has asked for and not given back.
pub fn held() -> isize {
    REQUESTED.get().wrapping_sub(RETURNED.get()) as isize
}

/// Does `work` on a heap whose largest free block has so many bytes.
pub fn with_blocks_up_to<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    LARGEST.set(bytes);
    let outcome = work();
    LARGEST.set(usize::MAX);
    outcome
}
