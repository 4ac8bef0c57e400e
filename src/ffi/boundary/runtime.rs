//! What a static library without `std` must bring, in terms of the C library.

unsafe extern "C" {
    safe fn abort() -> !;
}

/// Only a bug in the library comes here. Without `std` a panic cannot be caught.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    abort()
}

#[cfg(feature = "alloc")]
mod heap {
    use core::{
        alloc::{GlobalAlloc, Layout},
        ffi::c_void,
        ptr,
    };

    unsafe extern "C" {
        safe fn malloc(size: usize) -> *mut c_void;
        fn free(block: *mut c_void);
    }

    /// The alignment that every `malloc` gives. ESP-IDF's gives no more, whatever C promises.
    const NATURAL: usize = align_of::<*mut c_void>();

    struct Malloc;

    #[global_allocator]
    static HEAP: Malloc = Malloc;

    // SAFETY: `malloc` gives fresh blocks. For more than its alignment, a longer block is taken,
    // and its address is kept just below the part that is handed out.
    unsafe impl GlobalAlloc for Malloc {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            if layout.align() <= NATURAL {
                return malloc(layout.size()).cast();
            }
            let block = malloc(layout.size() + layout.align());
            if block.is_null() {
                return ptr::null_mut();
            }
            // SAFETY: from `NATURAL` to `align` bytes are skipped, which is room for the address.
            unsafe {
                let start = block.byte_add(layout.align() - block.addr() % layout.align());
                start.cast::<*mut c_void>().sub(1).write(block);
                start.cast()
            }
        }

        unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
            // SAFETY: `alloc` gave `start` for this layout.
            unsafe {
                match layout.align() {
                    ..=NATURAL => free(start.cast()),
                    _ => free(start.cast::<*mut c_void>().sub(1).read()),
                }
            }
        }
    }
}
