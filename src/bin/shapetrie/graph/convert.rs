//! `shapetrie convert IN.fb OUT.fb`.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use shapetrie::{graph::Model, npy::Format};

use crate::output::{Force, refusal};

pub fn run(input: &Path, output: &Path, force: &Force) -> Result<()> {
    ensure!(
        Format::of_path(output).is_none(),
        "{input:?} is a graph, so {output:?} cannot be a NumPy file"
    );
    force.prepare(output, "fb", [])?;
    let mut model = super::open(input)?;
    let nodes = model.nodes.len();
    model.strip_training();
    if force.protects(input, output) {
        if model.nodes.len() < nodes {
            return Err(refusal(output, "its loss and gradient ops, and what they compute"));
        } else if Model::skips_parts_of(&fs::read(input)?)? {
            return Err(refusal(output, "its training configuration, updater state or metadata"));
        }
    }
    model.save(output).with_context(|| format!("{output:?}"))
}
