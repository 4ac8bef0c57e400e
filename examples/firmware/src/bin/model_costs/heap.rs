//! The heap, and counts of its use.

#![expect(unsafe_code)]

use core::{
    alloc::{GlobalAlloc, Layout},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use embedded_alloc::LlffHeap;
use firmware::inference::HEAP_BYTES;

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;
static HEAP: LlffHeap = LlffHeap::empty();
// Relaxed: only the main loop allocates.
static PEAK: AtomicUsize = AtomicUsize::new(0);
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

// SAFETY: both calls are passed on unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as the caller promises.
        let block = unsafe { HEAP.alloc(layout) };
        ALLOCATIONS.fetch_add(1, Relaxed);
        PEAK.fetch_max(HEAP.used(), Relaxed);
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as the caller promises.
        unsafe { HEAP.dealloc(block, layout) }
    }
}

/// Panics if it is called twice.
pub fn init() {
    // SAFETY: until this has run, the heap is empty and every allocation fails.
    unsafe {
        embedded_alloc::init!(HEAP, HEAP_BYTES);
    }
}

pub fn used() -> usize {
    HEAP.used()
}

pub fn peak() -> usize {
    PEAK.load(Relaxed)
}

pub fn allocations() -> usize {
    ALLOCATIONS.load(Relaxed)
}
