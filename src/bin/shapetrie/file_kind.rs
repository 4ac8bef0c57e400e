//! Telling which kind of file a command was given.

use std::{fs::File, io::Read, path::Path};

use shapetrie::npy::Format;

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
    ["fb", "sdz", "sdnb"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// A FlatGraph has no magic number, but starts with a small 32-bit offset.
fn starts_as_graph(start: &[u8]) -> bool {
    matches!(start, [_, _, 0, 0, ..] | [b'S', b'D', b'N', b'B', ..])
}

/// Whether a zip archive's first member is named as those of an `.sdz` are.
fn is_sdz(start: &[u8]) -> bool {
    let Some((&[low, high, ..], rest)) = start.get(26..).and_then(<[u8]>::split_first_chunk::<4>)
    else {
        return false;
    };
    let name = rest.get(..u16::from_le_bytes([low, high]).into()).unwrap_or_default();
    name.ends_with(b".sdnb") || name == b"model"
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
