//! `shapetrie convert`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use shapetrie::{
    DType,
    npy::{self, ErrorKind, Format},
};

use crate::numpy_input::{Limits, explain, warn};

#[derive(clap::Args)]
pub struct Args {
    /// An npy or npz file
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The .npy or .npz file to write, which may be IN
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
    let format = format.or_else(|| Format::of_path(output)).with_context(|| {
        format!("{output:?} ends in neither .npy nor .npz; add --format npy or --format npz")
    })?;
    let losses = npy::convert(limits.open(input)?, output, format, *dtype).map_err(|error| {
        let writing = matches!(error.kind(), ErrorKind::Write(_) | ErrorKind::NoNpyForm { .. });
        explain(if writing { output } else { input }, error)
    })?;
    losses.iter().for_each(warn);
    Ok(())
}
