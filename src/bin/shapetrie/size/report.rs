//! How the sizes of a model are shown.

use std::{fmt, io::Write, path::Path};

use anyhow::{Context, Result, ensure};
use indicatif::HumanCount;
use serde_json::Value;
use shapetrie::file;

use crate::terminal;

/// The forms that a model's sizes were asked for in.
pub struct Report<'a> {
    pub json: bool,
    pub svg: Option<&'a Path>,
    pub out: &'a mut dyn Write,
}

impl Report<'_> {
    pub fn give(
        mut self,
        svg: impl FnOnce() -> Result<String>,
        json: impl FnOnce() -> Value,
        print: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        match self.svg {
            Some(path) if path == "-" => {
                ensure!(!self.json, "with --json, --svg needs the name of a file");
                return Ok(self.out.write_all(svg()?.as_bytes())?);
            }
            Some(path) => {
                file::save(path, "svg", svg()?.as_bytes()).with_context(|| format!("{path:?}"))?;
            }
            None => {}
        }
        if self.json { Ok(terminal::print_json(&mut self.out, &json())?) } else { print(self.out) }
    }
}

/// A part of a model's memory, its size in bytes, and a note.
pub struct Row<'a>(pub &'a str, pub usize, pub &'a str);

impl fmt::Display for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(what, bytes, note) = *self;
        write!(f, "{what:<10} {:>13} bytes  {note}", HumanCount(bytes as u64).to_string())
    }
}
