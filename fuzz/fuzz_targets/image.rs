//! Any bytes as an image, with the checksum put right: an error or results, and no fault.

#![no_main]

#[path = "../forged_image.rs"]
mod forged_image;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    forged_image::exercise(bytes);
    let mut sealed = bytes.to_vec();
    forged_image::seal(&mut sealed);
    forged_image::exercise(&sealed);
});
