//! `shapetrie convert`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use shapetrie::{
    DType,
    npy::{self, ErrorKind, Format},
};

use crate::{
    file_kind, graph,
    numpy_input::{Limits, explain},
    terminal::warn,
};

#[derive(clap::Args)]
pub struct Args {
    /// An npy or npz file, or a SameDiff graph, whose training-only parts are left out
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file to write, which may be IN
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// Cast every array: bool, int8 to int64, uint8 to uint64, or float16 to float64
    #[arg(long, value_name = "T")]
    dtype: Option<DType>,
    /// Write this format, whatever the extension of OUT
    #[arg(long, value_name = "npy|npz")]
    format: Option<Format>,
    #[command(flatten)]
    limits: Limits,
}

pub fn run(Args { input, output, dtype, format, limits }: &Args) -> Result<()> {
    if file_kind::is_graph(input) {
        ensure!(dtype.is_none() && format.is_none(), "--dtype and --format are not for graphs");
        return graph::convert::run(input, output);
    }
    let reader = limits.open(input)?;
    let format = format.or_else(|| Format::of_path(output)).with_context(|| {
        format!("{output:?} ends in neither .npy nor .npz; add --format npy or --format npz")
    })?;
    let losses = npy::convert(reader, output, format, *dtype).map_err(|error| {
        let writing = matches!(error.kind(), ErrorKind::Write(_) | ErrorKind::NoNpyForm { .. });
        explain(if writing { output } else { input }, error)
    })?;
    losses.iter().for_each(warn);
    Ok(())
}
