//! The command's allocator: the system's, with a count for `size`.

#![expect(unsafe_code)]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

/// A small allocator rounds each block up to this.
const GRANULE: usize = 8;

thread_local! {
    /// The bytes that this thread holds beyond those at the start of a count, and the most so far.
    static COUNT: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(taken: usize, returned: usize) {
    let [taken, returned] = [taken, returned].map(|size| size.next_multiple_of(GRANULE) as isize);
    let (held, peak) = COUNT.get();
    // A block that grows may have to move, so both sizes are held for a moment.
    let most = held.wrapping_add(taken);
    COUNT.set((most.wrapping_sub(returned), peak.max(most)));
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        // SAFETY: as the caller promises.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        // SAFETY: as the caller promises.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size, layout.size());
        // SAFETY: as the caller promises.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(0, layout.size());
        // SAFETY: as the caller promises.
        unsafe { System.dealloc(block, layout) }
    }
}

/// The result of `work`, and the most heap that this thread holds for it at once.
pub fn peak_of<T>(work: impl FnOnce() -> T) -> (T, usize) {
    COUNT.set((0, 0));
    let result = work();
    (result, COUNT.get().1.unsigned_abs())
}
