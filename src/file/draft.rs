//! A new file that takes the place of an old one only when it is complete.

use alloc::{format, vec::Vec};
use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use super::extension;
use crate::sync::Lock;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The drafts that have a name. One gains or loses its name only under this lock.
static NAMED: Lock<Vec<PathBuf>> = Lock::new(Vec::new());

/// Removes the files that other threads are still writing, and ends the process with `code`. Call
/// it from the thread that handles Ctrl-C, but not from a signal handler.
///
/// On Linux's usual file systems such a file has no name, so even a killed process leaves none.
/// Elsewhere it is called `shapetrie-*.partial`.
pub fn exit_without_drafts(code: i32) -> ! {
    NAMED.with(|named| {
        named.iter().for_each(|path| drop(fs::remove_file(path)));
        std::process::exit(code)
    })
}

pub(super) struct Draft {
    file: File,
    name: Option<PathBuf>,
    target: PathBuf,
}

impl Draft {
    pub fn begin(path: &Path, format: &str) -> io::Result<Self> {
        let (target, old) = find_target(path, format)?;
        let draft = match unnamed::create(folder_of(&target)) {
            Some(file) => Self { file, name: None, target },
            None => Self::named(target)?,
        };
        if let Some(old) = old {
            // The owner comes first, as changing it clears some permissions.
            keep_owner(&draft.file, &old)?;
            draft.file.set_permissions(old.permissions())?;
        }
        Ok(draft)
    }

    fn named(target: PathBuf) -> io::Result<Self> {
        let (file, name) = name_draft(folder_of(&target), |path| File::create_new(path))?;
        Ok(Self { file, name: Some(name), target })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn commit(mut self) -> io::Result<()> {
        self.file.sync_all()?;
        let folder = folder_of(&self.target);
        let name = match &self.name {
            Some(name) => name,
            // A link cannot replace a file, so the draft needs a name of its own for a moment.
            None => self.name.insert(name_draft(folder, |it| unnamed::link(&self.file, it))?.1),
        };
        NAMED.with(|named| {
            fs::rename(name, &self.target).inspect(|()| named.retain(|other| other != name))
        })?;
        self.name = None;
        sync_folder(folder)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            NAMED.with(|named| {
                let _ = fs::remove_file(name);
                named.retain(|other| other != name);
            });
        }
    }
}

/// Has `make` put a file at an unused name. Unlike a temporary file, it has the usual permissions.
fn name_draft<T>(
    folder: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, PathBuf)> {
    NAMED.with(|named| {
        let mut builder = tempfile::Builder::new();
        let made = builder.prefix("shapetrie-").suffix(".partial").make_in(folder, make)?.keep()?;
        named.push(made.1.clone());
        Ok(made)
    })
}

/// The file that `path` leads to, and what is there now, if that may be replaced.
pub(super) fn find_target(path: &Path, format: &str) -> io::Result<(PathBuf, Option<Metadata>)> {
    let old = fs::metadata(path).ok();
    if let Some(old) = &old {
        if !old.is_file() {
            return Err(io::Error::other("it exists and is not a regular file"));
        } else if old.permissions().readonly() {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
        }
        // A rename would ask only for the right to change the folder.
        File::options().write(true).open(path)?;
    }
    let target = follow_links(std::path::absolute(path)?)?;
    extension::check(path, format)?;
    extension::check(&target, format)?;
    Ok((target, old))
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

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

core::cfg_select! {
    unix => {
        fn keep_owner(file: &File, old: &Metadata) -> io::Result<()> {
            use std::os::unix::fs::{MetadataExt, fchown};

            let new = file.metadata()?;
            if (new.uid(), new.gid()) == (old.uid(), old.gid()) {
                return Ok(());
            }
            fchown(file, Some(old.uid()), Some(old.gid())).map_err(|error| {
                io::Error::new(error.kind(), format!("its owner and group cannot be kept: {error}"))
            })
        }

        fn sync_folder(folder: &Path) -> io::Result<()> {
            use ErrorKind::{InvalidInput, PermissionDenied, Unsupported};

            File::open(folder).and_then(|it| it.sync_all()).or_else(|error| match error.kind() {
                // A drop box cannot be opened, and some file systems cannot sync a folder.
                PermissionDenied | InvalidInput | Unsupported => Ok(()),
                kind => Err(io::Error::new(kind, format!("it is written, but not synced: {error}"))),
            })
        }
    }
    _ => {
        fn keep_owner(_: &File, _: &Metadata) -> io::Result<()> {
            Ok(())
        }

        fn sync_folder(_: &Path) -> io::Result<()> {
            Ok(())
        }
    }
}

/// Files that have no name until they are given one, and vanish with the process before that.
mod unnamed {
    use std::{fs::File, io, path::Path};

    core::cfg_select! {
        target_os = "linux" => {
            use rustix::fs::{AtFlags, CWD, Mode, OFlags};

            const OPEN_FILES: &str = "/proc/self/fd";

            pub fn create(folder: &Path) -> Option<File> {
                let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
                let file = rustix::fs::open(folder, flags, Mode::from(0o666)).ok()?;
                Path::new(OPEN_FILES).is_dir().then(|| file.into())
            }

            pub fn link(file: &File, name: &Path) -> io::Result<()> {
                let open = alloc::format!("{OPEN_FILES}/{}", std::os::fd::AsRawFd::as_raw_fd(file));
                Ok(rustix::fs::linkat(CWD, open, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
            }
        }
        _ => {
            pub fn create(_: &Path) -> Option<File> {
                None
            }

            pub fn link(_: &File, _: &Path) -> io::Result<()> {
                Err(io::ErrorKind::Unsupported.into())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{env, process::Command};

    use super::*;

    #[test]
    fn a_named_draft_is_committed_or_removed() {
        let folder = tempfile::tempdir().unwrap();
        let [kept, dropped] = ["kept", "dropped"].map(|name| folder.path().join(name));
        Draft::named(kept.clone()).unwrap().commit().unwrap();
        drop(Draft::named(dropped).unwrap());
        assert!(folder.path().read_dir().unwrap().map(|it| it.unwrap().path()).eq([kept]));
    }

    #[test]
    fn an_exit_removes_named_drafts() {
        if let Some(folder) = env::var_os("DRAFT_FOLDER") {
            let _draft = Draft::named(Path::new(&folder).join("out")).unwrap();
            exit_without_drafts(130);
        }
        let folder = tempfile::tempdir().unwrap();
        let mut child = Command::new(env::current_exe().unwrap());
        child.arg("an_exit_removes_named_drafts").env("DRAFT_FOLDER", folder.path());
        assert_eq!(child.output().unwrap().status.code(), Some(130));
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
