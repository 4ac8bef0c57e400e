//! `shapetrie convert`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use shapetrie::{
    ArrayError, DType,
    npy::{self, ErrorKind, Format, Reader},
};

use crate::{
    file_kind, graph,
    numpy_input::{InflateLimit, explain},
    output::{Force, refusal},
    terminal::warn,
};

#[derive(clap::Args)]
pub struct Args {
    /// An npy or npz file, or a SameDiff graph, whose training-only parts are left out
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file to write, which may be IN if nothing is lost
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// Convert every array: bool, int8 to int64, uint8 to uint64, or float16 to float64
    #[arg(long, value_name = "T")]
    dtype: Option<DType>,
    /// Let --dtype change integers, overflow, and make integers of NaNs and fractions
    #[arg(long, requires = "dtype")]
    lossy: bool,
    /// The format to write, if the extension of OUT names none
    #[arg(long, value_name = "npy|npz")]
    format: Option<Format>,
    #[command(flatten)]
    limits: InflateLimit,
    #[command(flatten)]
    force: Force,
}

pub fn run(Args { input, output, dtype, lossy, format, limits, force }: &Args) -> Result<()> {
    if file_kind::is_graph(input) {
        ensure!(dtype.is_none() && format.is_none(), "--dtype and --format are not for graphs");
        return graph::convert::run(input, output, force);
    }
    let mut reader = limits.open(input)?;
    let format = format.or_else(|| Format::of_path(output)).with_context(|| {
        format!("{output:?} ends in neither .npy nor .npz; add --format npy or --format npz")
    })?;
    force.prepare(output, format.extension(), [])?;
    if force.protects(input, output)
        && let Some(what) =
            left_behind(&mut reader, format, *dtype).map_err(|it| explain(input, it))?
    {
        return Err(refusal(output, &what));
    }
    let converted = match dtype.filter(|_| *lossy) {
        Some(dtype) => npy::convert_lossy(reader, output, format, dtype)
            .map(|losses| losses.iter().for_each(warn)),
        None => npy::convert(reader, output, format, *dtype),
    };
    converted.map_err(|error| match error.kind() {
        ErrorKind::Write(_) | ErrorKind::NoNpyForm { .. } => explain(output, error),
        ErrorKind::Array(ArrayError::Lossy { .. }) => {
            anyhow!("{input:?}: {error}; --lossy allows that")
        }
        _ => explain(input, error),
    })
}

/// What the file holds that its converted form would not.
fn left_behind(
    file: &mut Reader<'_>,
    format: Format,
    dtype: Option<DType>,
) -> Result<Option<String>, npy::Error> {
    if let trailing @ 1.. = file.trailing_bytes() {
        return Ok(Some(format!("the {trailing} bytes after its last array")));
    } else if (file.format(), format) == (Format::Npz, Format::Npy) {
        return Ok(Some("its names".into()));
    }
    let Some(dtype) = dtype else { return Ok(None) };
    for entry in file.entries() {
        let old = entry?.array.dtype();
        if old != dtype {
            return Ok(Some(format!("its {old} values")));
        }
    }
    Ok(None)
}
