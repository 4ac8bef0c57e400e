//! Writing files safely. Everything in this crate that saves a file does it this way.
//!
//! - A file is replaced whole or not at all, and is on disk, name and all, when the call returns.
//! - A symbolic link is followed. The old file's owner, group and permissions are kept, and a file
//!   that is read-only, or whose owner cannot be kept, is refused.
//! - No format is written under the extension of another.

mod draft;
mod extension;

use std::{
    io::{self, BufWriter, Write},
    path::Path,
};

use draft::Draft;
pub use draft::exit_without_drafts;

/// Saves `bytes` at `path`. `format` is their usual extension.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let folder = folder.path();
/// shapetrie::file::save(folder.join("map.svg"), "svg", b"<svg/>")?;
/// assert!(shapetrie::file::save(folder.join("map.npz"), "svg", b"<svg/>").is_err());
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Errors
/// If writing fails, or as [`check_target`].
pub fn save(path: impl AsRef<Path>, format: &str, bytes: &[u8]) -> io::Result<()> {
    replace(path.as_ref(), format, |error| error, |out| out.write_all(bytes))
}

/// Checks that a file of this `format` may be saved at `path`, before the work of making it.
///
/// # Errors
/// If the extension is another format's, or `path` exists and is not a regular, writable file.
pub fn check_target(path: impl AsRef<Path>, format: &str) -> io::Result<()> {
    draft::find_target(path.as_ref(), format).map(drop)
}

/// Has `write` fill a new file, which takes the name `path` only once it is on disk.
pub(crate) fn replace<T, E>(
    path: &Path,
    format: &str,
    refusal: fn(io::Error) -> E,
    write: impl FnOnce(&mut BufWriter<&std::fs::File>) -> Result<T, E>,
) -> Result<T, E> {
    let draft = Draft::begin(path, format).map_err(refusal)?;
    let mut out = BufWriter::new(draft.file());
    let outcome = write(&mut out)?;
    out.flush().map_err(refusal)?;
    drop(out);
    draft.commit().map_err(refusal)?;
    Ok(outcome)
}
