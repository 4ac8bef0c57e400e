//! NumPy files, from the header parser up to the command line.

#![cfg(feature = "std")]

use std::{
    io::{Cursor, Write},
    path::PathBuf,
};

use shapetrie::{
    NdArray,
    array::Element,
    npy::{self, Entry, Error, Reader},
};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

mod archives;
#[cfg(feature = "cli")]
mod commands;
mod files;
mod images;

fn fixture(name: &str) -> PathBuf {
    PathBuf::from_iter([env!("CARGO_MANIFEST_DIR"), "tests/fixtures/npy", name])
}

fn vector<T: Element>(values: &[T]) -> NdArray {
    NdArray::from_slice(&[values.len() as i64], values).unwrap()
}

fn encoded(array: &NdArray) -> Vec<u8> {
    let mut bytes = Vec::new();
    npy::write(&mut bytes, array).unwrap();
    bytes
}

/// An image of format 2.0 with exactly this header text.
fn raw_image(text: &str, data: &[u8]) -> Vec<u8> {
    [&b"\x93NUMPY\x02\x00"[..], &(text.len() as u32).to_le_bytes(), text.as_bytes(), data].concat()
}

/// An image whose values start at byte 128, if `shape` is short.
fn image(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}");
    raw_image(&format!("{text:<115}\n"), data)
}

/// A zip archive of any members at all.
fn zipped(method: CompressionMethod, members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(name, SimpleFileOptions::DEFAULT.compression_method(method)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn read_all(file: &[u8]) -> Result<Vec<Entry>, Error> {
    Reader::new(Cursor::new(file))?.entries().collect()
}

fn refusal(file: &[u8]) -> String {
    read_all(file).unwrap_err().to_string()
}

fn files_in(folder: &tempfile::TempDir) -> usize {
    folder.path().read_dir().unwrap().count()
}
