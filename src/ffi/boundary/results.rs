//! Running the body of a C function that has a result.

use super::{Out, Outcome, call};
use crate::ffi::status::st_status;

/// As [`call`], for a body with a result. It is not run unless that can be delivered.
#[inline(always)]
pub fn give<T>(out: Out<T>, body: impl FnOnce() -> Outcome<T>) -> st_status {
    call(|| {
        out.check()?;
        out.write(body()?)
    })
}

/// As [`give`], for a result that the caller may decline with a null pointer.
#[inline(always)]
pub fn offer<T>(out: Out<T>, body: impl FnOnce() -> Outcome<T>) -> st_status {
    call(|| {
        out.check_optional()?;
        out.write_optional(body()?)
    })
}
