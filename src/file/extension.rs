//! Extensions that promise a format.

use alloc::format;
use std::{io, path::Path};

/// Those of the formats that this crate knows, and of those that lie beside them in a project. Any
/// other extension, such as `bin`, promises nothing.
const TAKEN: &str = "npy npz fb stm jsonl svg dot c rs sdz sdnb tflite onnx \
    arrow bz2 cc ckpt cpp csv gguf gz h h5 hdf5 hpp html ipynb jpeg jpg json keras mat md ndjson \
    parquet pb pbtxt pdf pickle pkl png pt pth py safetensors tar toml tsv txt wav xlsx xml xz \
    yaml yml zip zst";

/// Refuses a path whose extension is that of another format than `format`.
pub(super) fn check(path: &Path, format: &str) -> io::Result<()> {
    let extension = path.extension().unwrap_or_default();
    match TAKEN.split(' ').find(|taken| extension.eq_ignore_ascii_case(taken)) {
        // An npz file is a zip archive, and ND4J's own examples name their graphs so.
        Some("zip") if matches!(format, "npz" | "fb") => Ok(()),
        Some(taken) if taken != format => {
            let why = format!("the name ends in .{taken}, but the contents would be .{format}");
            Err(io::Error::new(io::ErrorKind::InvalidInput, why))
        }
        _ => Ok(()),
    }
}
