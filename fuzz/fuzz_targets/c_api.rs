//! Sequences of C calls, with live, stale, wrong and forged handles, and then a teardown in any
//! order. No call may panic or touch freed memory, and in the end nothing may be left.

#![no_main]

#[path = "../c_api/caller.rs"]
mod caller;
#[path = "../c_api/calls.rs"]
mod calls;

use caller::Caller;

const MAX_CALLS: usize = 200;

/// An array that no memory could hold is the library's to refuse, as it is without ASan.
#[unsafe(no_mangle)]
extern "C" fn __asan_default_options() -> *const std::ffi::c_char {
    c"allocator_may_return_null=1".as_ptr()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // With no input, every choice is the first.
    let mut caller = Caller::new(&[]);
    calls::prelude(&mut caller);
    caller.follow(input);
    for _ in 0..MAX_CALLS {
        if caller.is_done() {
            break;
        }
        calls::any(&mut caller);
    }
    caller.tear_down();
});
