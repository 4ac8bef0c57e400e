//! Any bytes as an npy file: an error, or arrays that survive being written and read again.

#![no_main]

use libfuzzer_sys::fuzz_target;

#[path = "../numpy_file.rs"]
mod numpy_file;

fuzz_target!(|bytes: &[u8]| numpy_file::check(bytes));
