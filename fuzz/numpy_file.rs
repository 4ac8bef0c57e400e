//! What the `npy` and `npz` targets ask of a file.

use std::io::Cursor;

use shapetrie::{
    NdArray,
    array::Buffer,
    npy::{self, Entry, Error, Reader, Summary},
};

/// An array's image, which unlike the array compares NaNs by their bits.
fn encoded(array: &NdArray) -> Vec<u8> {
    let mut bytes = Vec::new();
    npy::write(&mut bytes, array).unwrap();
    bytes
}

/// Each array that can be read. Every error must be safe to print.
fn arrays(reader: Result<Reader, Error>) -> Vec<Option<NdArray>> {
    let entries: Vec<Result<Entry, Error>> = match reader {
        Ok(reader) => reader.with_inflate_limit(1 << 24).entries().collect(),
        Err(error) => vec![Err(error)],
    };
    for error in entries.iter().filter_map(|entry| entry.as_ref().err()) {
        assert!(!error.to_string().contains(char::is_control), "{error:?}");
    }
    entries.into_iter().map(|entry| Some(entry.ok()?.array)).collect()
}

pub fn check(file: &[u8]) {
    let copied = arrays(Reader::new(Cursor::new(file)));
    let shared = arrays(Reader::from_buffer(Buffer::copy_of(file).unwrap()));
    assert_eq!(copied.len(), shared.len());
    for (copied, shared) in copied.into_iter().zip(shared) {
        // Sharing skips the CRC, so it may read more, but never less.
        let Some(copied) = copied else { continue };
        let image = encoded(&copied);
        assert_eq!(encoded(&shared.unwrap()), image);
        assert_eq!(encoded(&arrays(Reader::new(Cursor::new(&image))).remove(0).unwrap()), image);
        assert_eq!(Summary::of(&copied).first.len(), copied.len().min(Summary::FIRST));
    }
}
