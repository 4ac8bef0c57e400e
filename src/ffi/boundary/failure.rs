//! Turning errors and panics into statuses.

use core::fmt::Display;

use crate::ffi::status::{ST_OK, st_status};

/// A status other than `ST_OK`, whose message has been recorded for this thread.
#[derive(Clone, Copy, Debug)]
pub struct Failure(st_status);

pub type Outcome<T = ()> = Result<T, Failure>;

/// Without `std` the message goes nowhere, and no formatting is linked.
#[inline(always)]
pub fn fail(status: st_status, message: impl Display) -> Failure {
    core::cfg_select! {
        feature = "std" => super::message::record(status, &message),
        _ => drop(message),
    }
    Failure(status)
}

/// Runs the body of a C function.
#[inline(always)]
pub fn call(body: impl FnOnce() -> Outcome) -> st_status {
    #[cfg(feature = "std")]
    let body = || {
        // An object that a panic left half changed can give wrong answers, but nothing worse.
        std::panic::catch_unwind(core::panic::AssertUnwindSafe(body)).unwrap_or_else(panicked)
    };
    body().map_or_else(|failure| failure.0, |()| ST_OK)
}

/// Runs a callback that cleans up. The call that it is part of may already have recorded why it
/// fails, and that is kept.
pub fn run_callback(callback: impl FnOnce()) {
    core::cfg_select! {
        feature = "std" => super::message::preserving(callback),
        _ => callback(),
    }
}

#[cfg(feature = "std")]
#[cold]
fn panicked(payload: alloc::boxed::Box<dyn core::any::Any + Send>) -> Outcome {
    let formatted = payload.downcast_ref::<alloc::string::String>().map(|text| &**text);
    let text = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    Err(fail(crate::ffi::status::ST_PANIC, format_args!("a bug in shapetrie: {text}")))
}

#[cfg(all(test, feature = "std"))]
mod tests {
    use core::ffi::CStr;

    use super::{call, fail};
    use crate::ffi::{errors::*, status::*};

    fn message() -> &'static str {
        // SAFETY: the text ends with a NUL, and each test is done with it before failing again.
        unsafe { CStr::from_ptr(st_error_message()) }.to_str().unwrap()
    }

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(call(|| panic!("seeded {}", 1 + 1)), ST_PANIC);
        assert_eq!((st_error_status(), message()), (ST_PANIC, "a bug in shapetrie: seeded 2"));
    }

    #[test]
    fn a_long_message_is_cut_between_characters() {
        assert_eq!(call(|| Err(fail(ST_BAD_INPUT, "é".repeat(2000)))), ST_BAD_INPUT);
        assert_eq!(message(), "é".repeat(511));
    }
}
