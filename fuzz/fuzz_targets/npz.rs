//! Any bytes as a zip archive: an error, or arrays that survive being written and read again.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use shapetrie::npy::Format;

#[path = "../numpy_file.rs"]
mod numpy_file;

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if Format::of_contents(bytes) != Some(Format::Npz) {
        return Corpus::Reject;
    }
    numpy_file::check(bytes);
    Corpus::Keep
});
