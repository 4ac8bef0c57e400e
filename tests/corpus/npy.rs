//! Real NumPy files: each gives the arrays that the manifest lists, or is refused for its cause.

use std::{fs, io::Cursor, path::Path};

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use shapetrie::{
    Order,
    array::Buffer,
    npy::{self, Entry, Error, ErrorKind, Fault, Format, Image, Reader},
};

/// Runs `check` on each file of the manifest, naming the file that fails.
fn for_each_file(check: impl Fn(&Path, &Value) + std::panic::RefUnwindSafe) {
    let manifest = fs::read(crate::corpus_path("npy/manifest.json")).unwrap();
    let manifest: Map<String, Value> = serde_json::from_slice(&manifest).unwrap();
    assert!(!manifest.is_empty(), "the manifest has no cases");
    for (name, case) in &manifest {
        let path = crate::corpus_path(&format!("npy/{name}"));
        assert!(std::panic::catch_unwind(|| check(&path, case)).is_ok(), "npy/{name}");
    }
}

/// An array as the manifest describes one.
fn describe(Entry { name, array, header, .. }: &Entry) -> Value {
    let rows = array.to_contiguous(Order::RowMajor).unwrap();
    let mut bytes = rows.as_bytes(Order::RowMajor).unwrap().to_vec();
    if cfg!(target_endian = "big") {
        bytes.chunks_mut(array.dtype().size()).for_each(<[u8]>::reverse);
    }
    json!({
        "name": name,
        "dtype": array.dtype().name(),
        "shape": array.dims(),
        "fortran_order": header.order() == Order::ColumnMajor,
        "sha256": String::from_iter(Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}"))),
    })
}

/// A refusal as the manifest names it.
fn cause(error: &Error) -> &'static str {
    match error.kind() {
        ErrorKind::Image(Fault::Unsupported(family)) => family.name(),
        ErrorKind::Image(Fault::Truncated { .. }) | ErrorKind::DamagedArchive(_) => "truncated",
        ErrorKind::Image(Fault::NotNpy) => "not_npy",
        ErrorKind::Checksum => "crc",
        _ => panic!("refused for an unlisted cause: {error}"),
    }
}

/// What the manifest should say of a file.
fn outcome(reader: Result<Reader, Error>) -> Value {
    let mut reader = match reader {
        Ok(reader) => reader,
        Err(error) => return json!({"refuse": cause(&error)}),
    };
    let (read, refused): (Vec<_>, Vec<_>) = reader.entries().partition(Result::is_ok);
    let arrays = Value::from_iter(read.iter().flatten().map(describe));
    match refused.into_iter().find_map(Result::err) {
        Some(error) if error.member().is_some() => {
            json!({"refuse": cause(&error), "member": error.member(), "readable": arrays})
        }
        Some(error) => json!({"refuse": cause(&error)}),
        None if reader.format() == Format::Npy && reader.len() > 1 => {
            json!({"appended": true, "arrays": arrays})
        }
        None => json!({"arrays": arrays}),
    }
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn files_give_their_arrays_or_are_refused() {
    for_each_file(|path, case| assert_eq!(&outcome(Reader::open(path)), case));
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn files_in_memory_give_the_same() {
    for_each_file(|path, case| {
        let bytes = Buffer::copy_of(&fs::read(path).unwrap()).unwrap();
        // An array that is used in place has its CRC left unchecked.
        let reader = match case["refuse"] == "crc" {
            true => Reader::new(Cursor::new(bytes.clone())),
            false => Reader::from_buffer(bytes.clone()),
        };
        assert_eq!(&outcome(reader), case);

        if let (Some(Format::Npy), Some(arrays)) =
            (Format::of_contents(&bytes), case["arrays"].as_array())
        {
            arrays.iter().fold(&bytes[..], |rest, array| {
                let image = Image::parse(rest).unwrap();
                assert_eq!(json!(image.shape().dims()), array["shape"]);
                image.rest()
            });
        }
    });
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn conversion_keeps_every_value_or_leaves_no_file() {
    for_each_file(|path, case| {
        let folder = tempfile::tempdir().unwrap();
        let out = folder.path().join("out.npz");
        let converted =
            Reader::open(path).and_then(|input| npy::convert(input, &out, Format::Npz, None));
        let Some(mut arrays) = case["arrays"].as_array().cloned() else {
            assert_eq!(cause(&converted.unwrap_err()), case["refuse"]);
            return assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
        };
        converted.unwrap();
        for (index, array) in arrays.iter_mut().enumerate() {
            array["fortran_order"] = false.into();
            if array["name"].is_null() {
                array["name"] = format!("arr_{index}").into();
            }
        }
        let entries = npy::load_all(&out).unwrap();
        assert_eq!(Vec::from_iter(entries.iter().map(describe)), arrays);
        assert!(entries.iter().all(|entry| entry.offset.is_some_and(|offset| offset % 64 == 0)));
    });
}
