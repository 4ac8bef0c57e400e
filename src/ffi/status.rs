//! Status codes, and the library's version.

use core::ffi::c_char;

/// What a call returns: `ST_OK`, or why it failed. The codes below 200 are libnd4j's.
pub type st_status = i32;

/// Success.
pub const ST_OK: st_status = 0;
/// A file, graph, op name, id or variable name is not acceptable.
pub const ST_BAD_INPUT: st_status = 1;
/// Shape words, dims or strides are invalid, or do not fit each other or the memory.
pub const ST_BAD_SHAPE: st_status = 2;
/// A rank is above 32 or the interner's limit, or is not the one needed.
pub const ST_BAD_RANK: st_status = 3;
/// A dtype, setting, index, address or piece of text is not acceptable.
pub const ST_BAD_PARAMS: st_status = 4;
/// An array that was given for a result does not fit it.
pub const ST_BAD_OUTPUT: st_status = 5;
/// A generator's algorithm, or a distribution, is unknown.
pub const ST_BAD_RNG: st_status = 6;
/// Reserved by libnd4j; never returned.
pub const ST_BAD_EPSILON: st_status = 7;
/// Reserved by libnd4j; never returned.
pub const ST_BAD_GRADIENTS: st_status = 8;
/// Reserved by libnd4j; never returned.
pub const ST_BAD_BIAS: st_status = 9;
/// An op refused its inputs' number or dtypes, or an audit failed.
pub const ST_VALIDATION: st_status = 20;
/// A graph has a cycle, a dangling input, a repeated id or name, or a malformed loop.
pub const ST_BAD_GRAPH: st_status = 30;
/// A count of elements, words or arrays is not the one needed.
pub const ST_BAD_LENGTH: st_status = 31;
/// An axis is out of range, repeated or otherwise unsuitable.
pub const ST_BAD_DIMENSIONS: st_status = 32;
/// An order is neither `ST_ROW_MAJOR` nor `ST_COLUMN_MAJOR`, or elements are not contiguous.
pub const ST_BAD_ORDER: st_status = 33;
/// An op's argument is missing or makes no sense.
pub const ST_BAD_ARGUMENTS: st_status = 34;
/// Reserved by libnd4j; never returned.
pub const ST_DOUBLE_WRITE: st_status = 40;
/// Reserved by libnd4j; never returned.
pub const ST_DOUBLE_READ: st_status = 45;
/// An op failed on its values, a run reached a limit, or a scope is unknown.
pub const ST_KERNEL_FAILURE: st_status = 50;
/// Reserved by libnd4j; never returned.
pub const ST_TRUE: st_status = 100;
/// Reserved by libnd4j; never returned.
pub const ST_FALSE: st_status = 101;
/// Reserved by libnd4j; never returned.
pub const ST_MAYBE: st_status = 119;
/// A pointer is null where that is not allowed. The codes from here on are not libnd4j's.
pub const ST_NULL_POINTER: st_status = 200;
/// A handle is 0.
pub const ST_NULL_HANDLE: st_status = 201;
/// A handle's object was destroyed, its shape evicted or its phase closed, or it was never issued.
pub const ST_STALE_HANDLE: st_status = 202;
/// A handle names another kind of object than the call takes.
pub const ST_WRONG_KIND: st_status = 203;
/// Another call is using an object that takes one at a time.
pub const ST_IN_USE: st_status = 204;
/// The caller's buffer, arena or workspace is too small.
pub const ST_TOO_SMALL: st_status = 205;
/// Resident shapes fill the interner, or every phase, hold or handle is in use.
pub const ST_FULL: st_status = 206;
/// The interner's spare slots wait on a visit, a dump or too many stalled calls. Try again.
pub const ST_BUSY: st_status = 207;
/// A shape is resident and must not be, or the other way round.
pub const ST_RESIDENCY: st_status = 208;
/// No shape, value, origin, graph, result or array answers to what was asked for.
pub const ST_NOT_FOUND: st_status = 209;
/// An array cannot be written.
pub const ST_READ_ONLY: st_status = 210;
/// An allocation failed or would pass a limit.
pub const ST_OUT_OF_MEMORY: st_status = 211;
/// A file could not be read or written.
pub const ST_IO_ERROR: st_status = 212;
/// A run was cancelled.
pub const ST_CANCELLED: st_status = 213;
/// A bug in the library was caught. The objects involved can still be destroyed.
pub const ST_PANIC: st_status = 214;

/// The name of a status, such as "ST_BAD_INPUT". The text is the library's, and lasts for ever.
#[unsafe(no_mangle)]
pub extern "C" fn st_status_name(status: st_status) -> *const c_char {
    macro_rules! name {
        ($($code:ident)*) => {
            match status {
                $($code => concat!(stringify!($code), "\0"),)*
                _ => "unknown status\0",
            }
        };
    }
    let name = name!(
        ST_OK ST_BAD_INPUT ST_BAD_SHAPE ST_BAD_RANK ST_BAD_PARAMS ST_BAD_OUTPUT ST_BAD_RNG
        ST_BAD_EPSILON ST_BAD_GRADIENTS ST_BAD_BIAS ST_VALIDATION ST_BAD_GRAPH ST_BAD_LENGTH
        ST_BAD_DIMENSIONS ST_BAD_ORDER ST_BAD_ARGUMENTS ST_DOUBLE_WRITE ST_DOUBLE_READ
        ST_KERNEL_FAILURE ST_TRUE ST_FALSE ST_MAYBE ST_NULL_POINTER ST_NULL_HANDLE ST_STALE_HANDLE
        ST_WRONG_KIND ST_IN_USE ST_TOO_SMALL ST_FULL ST_BUSY ST_RESIDENCY ST_NOT_FOUND
        ST_READ_ONLY ST_OUT_OF_MEMORY ST_IO_ERROR ST_CANCELLED ST_PANIC
    );
    name.as_ptr().cast()
}

/// The library's version, such as "1.2.3". The text is the library's, and lasts for ever.
#[unsafe(no_mangle)]
pub extern "C" fn st_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
