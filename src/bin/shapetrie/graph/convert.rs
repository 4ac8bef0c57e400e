//! `shapetrie convert IN.fb OUT.fb`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use shapetrie::npy::Format;

pub fn run(input: &Path, output: &Path) -> Result<()> {
    ensure!(
        Format::of_path(output).is_none(),
        "{input:?} is a graph, so {output:?} cannot be a NumPy file"
    );
    let mut model = super::open(input)?;
    model.strip_training();
    model.save(output).with_context(|| format!("{output:?}"))
}
