//! Input, progress and output that the commands share.

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;
use shapetrie::trace::Trace;

/// A bar on stderr that is drawn only on a terminal and wiped when dropped.
fn bar(total: Option<u64>, template: &str) -> Result<ProgressBar> {
    let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
    Ok(bar
        .with_style(ProgressStyle::with_template(template)?)
        .with_finish(ProgressFinish::AndClear))
}

pub fn request_progress(requests: u64) -> Result<ProgressBar> {
    bar(Some(requests), "replaying {wide_bar} {human_pos} of {human_len} requests, {eta} left")
}

/// Reads a trace from a file, or from standard input if the path is `-`.
pub fn read_trace(path: &Path) -> Result<Trace> {
    let progress = bar(None, "reading {bytes}")?;
    if path == "-" {
        return Trace::read(progress.wrap_read(io::stdin().lock())).context("standard input");
    }
    let read = || Ok::<_, anyhow::Error>(Trace::read(progress.wrap_read(File::open(path)?))?);
    read().with_context(|| format!("{path:?}"))
}

/// Also escapes the control characters that JSON allows as they are, but that a terminal obeys.
pub fn print_json(out: &mut impl Write, json: &Value) -> io::Result<()> {
    for character in json.to_string().chars() {
        match character.is_control() {
            true => write!(out, "\\u{:04x}", u32::from(character))?,
            false => write!(out, "{character}")?,
        }
    }
    writeln!(out)
}

pub fn warn(message: impl std::fmt::Display) {
    // A closed stderr is no reason to fail.
    let _ = writeln!(io::stderr(), "warning: {message}");
}
