//! The NumPy files that commands read.

use std::{io, path::Path};

use anyhow::anyhow;
use shapetrie::npy::{Error, ErrorKind, Reader};

use crate::{file_kind, terminal::warn};

#[derive(clap::Args)]
pub struct InflateLimit {
    /// The most bytes that a compressed archive may inflate to
    #[arg(long, value_name = "BYTES", default_value_t = Reader::DEFAULT_INFLATE_LIMIT)]
    inflate_limit: u64,
}

impl InflateLimit {
    pub fn open(&self, path: &Path) -> anyhow::Result<Reader<'static>> {
        let reader = Reader::open(path).map_err(|error| match file_kind::foreign_model(path) {
            Some(kind) => anyhow!("{path:?} is {kind}; only NumPy files and FlatGraphs are read"),
            None => explain(path, error),
        })?;
        if let trailing @ 1.. = reader.trailing_bytes() {
            warn(format_args!("{path:?}: ignoring {trailing} bytes after the last array"));
        }
        Ok(reader.with_inflate_limit(self.inflate_limit))
    }
}

/// Names the file at fault, and the option that helps if there is one.
pub fn explain(path: &Path, error: Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::InflatesTooFar { .. } => anyhow!("{path:?}: {error}; --inflate-limit raises it"),
        ErrorKind::Read(cause) if cause.kind() == io::ErrorKind::NotSeekable => {
            anyhow!("{path:?}: NumPy files cannot be read from a pipe; save it first")
        }
        _ => anyhow!("{path:?}: {error}"),
    }
}
