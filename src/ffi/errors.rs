//! The last failure of each thread.

use core::ffi::c_char;

use super::{
    boundary::message,
    status::{ST_OK, st_status},
};

/// The status of the last call that failed on this thread, or `ST_OK` if none has.
#[unsafe(no_mangle)]
pub extern "C" fn st_error_status() -> st_status {
    message::status()
}

/// Why the last call that failed on this thread did, or "". The text is the library's. It lasts
/// until the thread exits, and the thread's next failure overwrites it.
#[unsafe(no_mangle)]
pub extern "C" fn st_error_message() -> *const c_char {
    message::text()
}

/// Forgets this thread's last failure.
#[unsafe(no_mangle)]
pub extern "C" fn st_error_clear() {
    message::record(ST_OK, &"");
}
