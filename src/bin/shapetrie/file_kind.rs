//! Telling which kind of file a command was given.

use std::{fs::File, io::Read, path::Path};

use shapetrie::{npy::Format, runtime::Image};

/// The first bytes of a regular file. Anything else is left unread, for the command to meet.
fn start(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(256).read_to_end(&mut start));
    }
    start
}

fn has_graph_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["fb", "sdz", "sdnb", "tflite", "onnx"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// A FlatGraph has no magic number, but starts with a small 32-bit offset. Nor has ONNX, which
/// starts with the tag and the value of its version.
fn starts_as_graph(start: &[u8]) -> bool {
    matches!(
        start,
        [_, _, 0, 0, ..]
            | [0x08, 1..=127, ..]
            | [b'S', b'D', b'N', b'B', ..]
            | [_, _, _, _, b'T', b'F', b'L', b'3', ..]
    )
}

/// The name of a zip archive's first member.
fn first_member(start: &[u8]) -> Option<&[u8]> {
    let (&[low, high, ..], rest) = start.get(26..)?.split_first_chunk::<4>()?;
    rest.get(..u16::from_le_bytes([low, high]).into())
}

fn is_sdz(start: &[u8]) -> bool {
    first_member(start).is_some_and(|name| name.ends_with(b".sdnb") || name == b"model")
}

/// What a file that could not be read seems to be, if that is another kind of model.
pub fn foreign_model(path: &Path) -> Option<&'static str> {
    if Image::is_start_of(&start(path)) {
        return Some("a compiled image");
    }
    let is_foreign = Format::of_contents(&start(path)).is_none()
        && path.is_file()
        && !matches!(start(path)[..], [0x08, 1..=127, ..]);
    let kind = match &*path.extension()?.to_str()?.to_ascii_lowercase() {
        "pb" => "a TensorFlow model",
        "safetensors" => "a safetensors file",
        _ => return None,
    };
    is_foreign.then_some(kind)
}

/// What a file that failed to load as a graph seems to be instead.
pub fn instead_of_graph(path: &Path) -> Option<&'static str> {
    let start = start(path);
    // Wide encodings put NULs between the letters, after a byte order mark.
    let is_skipped = |byte: &&u8| **byte == 0 || byte.is_ascii_whitespace() || !byte.is_ascii();
    match Format::of_contents(&start) {
        Some(Format::Npy) => Some("a NumPy file"),
        Some(Format::Npz) => first_member(&start)?.ends_with(b".npy").then_some("a NumPy archive"),
        None if start.iter().filter(|byte| !is_skipped(byte)).take(2).eq(b"{\"") => {
            Some("JSON text (a trace must be UTF-8 or UTF-16, and takes no --input)")
        }
        None => foreign_model(path),
    }
}

/// Whether a file is meant as a compiled image. Its extension counts if its contents are nothing else.
pub fn is_image(path: &Path) -> bool {
    let start = start(path);
    let is_named = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("stm"));
    Image::is_start_of(&start)
        || is_named && Format::of_contents(&start).is_none() && !starts_as_graph(&start)
}

/// Whether a file is meant as a graph. Its contents decide where they can, and else its extension.
pub fn is_graph(path: &Path) -> bool {
    let start = start(path);
    match Format::of_contents(&start) {
        Some(Format::Npy) => false,
        Some(Format::Npz) => is_sdz(&start) || has_graph_extension(path),
        None if Format::of_path(path).is_some() => false,
        None => starts_as_graph(&start) || has_graph_extension(path),
    }
}
