//! Any bytes as an npy image in memory: a fault, or a header that agrees with its values.

#![no_main]

use libfuzzer_sys::fuzz_target;
use shapetrie::npy::{Fault, Header, Image};

fuzz_target!(|bytes: &[u8]| {
    match Header::parse(bytes) {
        Err(Fault::Truncated { needed, found }) => assert!(found < needed),
        Err(Fault::Syntax { offset, .. }) => assert!(offset <= bytes.len()),
        Err(_) => {}
        Ok(header) => assert_eq!(Header::parse(&bytes[..header.data_offset()]), Ok(header)),
    }
    if let Ok(image) = Image::parse(bytes) {
        let (shape, start) = (image.shape(), image.header().data_offset());
        assert_eq!(image.data().len(), shape.len() as usize * shape.dtype().size());
        assert_eq!([image.data(), image.rest()].concat(), bytes[start..]);
        if let Ok(floats) = image.as_slice::<f32>() {
            assert_eq!(floats.len(), image.view().unwrap().len());
        }
    }
});
