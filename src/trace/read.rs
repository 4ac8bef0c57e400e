//! The JSON Lines format.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Builder, Trace};
use crate::{Config, Flags, ShapeBuf, ShapeError};

/// Why a trace could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TraceError {
    /// The source failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A line is not a valid request.
    #[error("line {line}: {cause}")]
    Line {
        /// Its number, from 1.
        line: u64,
        /// What is wrong with it.
        cause: LineError,
    },
}

/// What is wrong with one line of a trace. Text from the line is quoted with escapes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LineError {
    /// It is longer than [`Trace::MAX_LINE_BYTES`].
    #[error("longer than {} bytes; a trace has one JSON object a line", Trace::MAX_LINE_BYTES)]
    TooLong,
    /// It is beyond [`Trace::MAX_LINES`], or brings more distinct shapes than any arena holds.
    #[error(
        "a trace has at most {} lines and {} distinct shapes",
        Trace::MAX_LINES,
        Config::MAX_CAPACITY
    )]
    TooMany,
    /// It does not start with `{`.
    #[error(r#"expected one JSON object a line, like {{"dtype":"float32","shape":[2,3]}}"#)]
    NotAnObject,
    /// It is not JSON, or a field is missing or of the wrong type.
    #[error("column {column}: {message}")]
    Json {
        /// Where the parser stopped, in bytes from 1.
        column: usize,
        /// What it found.
        message: String,
    },
    /// The dtype has no such name.
    #[error("unknown dtype {name:?}: {}", ShapeError::UnknownDTypeName)]
    DType {
        /// The start of the name.
        name: String,
    },
    /// The dims or strides are not valid.
    #[error(transparent)]
    Shape(#[from] ShapeError),
}

#[derive(serde::Deserialize)]
struct TraceLine {
    dtype: String,
    shape: Vec<Whole>,
    strides: Option<Vec<Whole>>,
    view: Option<bool>,
}

/// An integer, which tools that keep all numbers as floats may have written as `96.0`.
#[derive(serde::Deserialize)]
#[serde(try_from = "serde_json::Number")]
struct Whole(i64);

impl TryFrom<serde_json::Number> for Whole {
    type Error = String;

    fn try_from(number: serde_json::Number) -> Result<Self, String> {
        /// From here on, a float may be a rounded integer.
        const EXACT_BELOW: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

        let float =
            || number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < EXACT_BELOW);
        let whole = number.as_i64().or_else(|| float().map(|float| float as i64));
        whole
            .map(Self)
            .ok_or_else(|| format!("{number} is not a whole number that fits 64 bits exactly"))
    }
}

impl Trace {
    /// The longest line, in bytes.
    pub const MAX_LINE_BYTES: usize = 64 * 1024;
    /// The most lines, blank ones included.
    pub const MAX_LINES: u64 = 1 << 30;

    /// Reads a trace: one JSON object a line, with these fields. Others are ignored.
    ///
    /// | Field | Value |
    /// |---|---|
    /// | `dtype` | a [`DType::name`](crate::DType::name) |
    /// | `shape` | the dims |
    /// | `strides` | in elements; dense and row-major if left out |
    /// | `view` | `true` sets [`Flags::VIEW`]; may be left out |
    ///
    /// Lines may be blank, and end in LF, CRLF or CR. UTF-8 or UTF-16 with a byte-order mark is fine.
    ///
    /// # Errors
    /// If reading fails, or at the first bad line.
    pub fn read(source: impl Read) -> Result<Self, TraceError> {
        let text =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        let (mut text, mut builder, mut bytes) =
            (BufReader::new(text), Builder::default(), Vec::new());
        for line in 1.. {
            if !read_line(&mut text, &mut bytes)? {
                break;
            }
            let fault = |cause| TraceError::Line { line, cause };
            if let Some(shape) = parse_line(&bytes).map_err(fault)? {
                builder.push(&shape);
            }
            if line > Self::MAX_LINES || builder.seen.len() > Config::MAX_CAPACITY {
                return Err(fault(LineError::TooMany));
            }
        }
        Ok(builder.trace)
    }
}

/// Reads a line without its end, or enough to show that it is too long. Says whether there was one.
fn read_line(text: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    let mut is_after_cr = false;
    while line.len() <= Trace::MAX_LINE_BYTES {
        let ready = match text.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            ready => ready?,
        };
        let taken = match ready {
            [] => return Ok(is_after_cr || !line.is_empty()),
            [b'\n', ..] => {
                text.consume(1);
                break;
            }
            _ if is_after_cr => break,
            [b'\r', ..] => {
                is_after_cr = true;
                1
            }
            _ => {
                let len = ready.iter().take_while(|byte| !matches!(byte, b'\r' | b'\n')).count();
                line.extend_from_slice(&ready[..len]);
                len
            }
        };
        text.consume(taken);
    }
    Ok(true)
}

/// `None` for a blank line.
fn parse_line(line: &[u8]) -> Result<Option<ShapeBuf>, LineError> {
    match line.trim_ascii_start().first() {
        _ if line.len() > Trace::MAX_LINE_BYTES => {
            return Err(LineError::TooLong);
        }
        None => return Ok(None),
        Some(b'{') => {}
        Some(_) => return Err(LineError::NotAnObject),
    }
    let request: TraceLine = serde_json::from_slice(line.trim_ascii_end()).map_err(|error| {
        let place = format!(" at line {} column {}", error.line(), error.column());
        LineError::Json {
            column: error.column(),
            message: excerpt(error.to_string().trim_end_matches(&place)),
        }
    })?;
    let dtype =
        request.dtype.parse().map_err(|_| LineError::DType { name: excerpt(&request.dtype) })?;
    let plain = |numbers: Vec<Whole>| numbers.into_iter().map(|whole| whole.0).collect::<Vec<_>>();
    let dims = plain(request.shape);
    let shape = match request.strides {
        Some(strides) => ShapeBuf::strided(dtype, &dims, &plain(strides))?,
        None => ShapeBuf::new(dtype, &dims)?,
    };
    Ok(Some(if request.view == Some(true) { shape.with_flags(Flags::VIEW) } else { shape }))
}

fn excerpt(text: &str) -> String {
    text.chars().take(120).collect()
}
