//! Replacing a file whole or not at all.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use super::{Error, ErrorKind};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

pub(super) fn replace<T>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> Result<T, Error>,
) -> Result<T, Error> {
    replace_file(path, |error| ErrorKind::Write(error).into(), write)
}

/// Has `write` fill a new file beside `path`, which takes that name only once it is on disk.
pub(crate) fn replace_file<T, E>(
    path: &Path,
    refusal: fn(io::Error) -> E,
    write: impl FnOnce(&mut BufWriter<&File>) -> Result<T, E>,
) -> Result<T, E> {
    let (draft, target) = begin(path).map_err(refusal)?;
    let mut out = BufWriter::new(draft.as_file());
    let outcome = write(&mut out)?;
    out.flush().and_then(|()| draft.as_file().sync_all()).map_err(refusal)?;
    drop(out);
    draft.persist(target).map_err(|refused| refusal(refused.error))?;
    Ok(outcome)
}

/// Where a chain of symbolic links ends, even if nothing is there yet.
fn follow_links(mut path: PathBuf) -> io::Result<PathBuf> {
    for _ in 0..MAX_LINKS {
        let Ok(next) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(next);
    }
    Err(io::Error::other("it is a loop of symbolic links"))
}

/// Makes the draft and finds the file that it is to replace, which a link leads to.
fn begin(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it exists and is not a regular file"));
    }
    let target = follow_links(std::path::absolute(path)?)?;
    // Made as any new file is, since a temporary one would be readable by its owner alone, and
    // named so that one left by a killed process is seen for what it is.
    let draft = tempfile::Builder::new()
        .prefix("shapetrie-")
        .suffix(".partial")
        .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok((draft, target))
}
