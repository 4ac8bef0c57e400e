//! `shapetrie convert IN.fb OUT.fb`.

use std::{collections::HashMap, fs, path::Path};

use anyhow::{Context, Result, ensure};
use shapetrie::{
    graph::{self, Model, OpRef, VariableKind},
    npy::Format,
};

use crate::{
    output::{Force, refusal},
    terminal::warn,
};

const TRAINING_STATE: &str = "its training configuration, updater state or metadata";

pub fn run(input: &Path, output: &Path, force: &Force) -> Result<()> {
    ensure!(
        Format::of_path(output).is_none(),
        "{input:?} is a graph, so {output:?} cannot be a NumPy file"
    );
    force.prepare(output, "fb", [])?;
    let mut model = super::open(input)?;
    ensure!(
        model.format == graph::ModelFormat::FlatGraph,
        "{input:?} is not a FlatGraph, and cannot be made one; `shapetrie compile` makes an image of it"
    );
    let nodes = model.nodes.len();
    let ops: HashMap<i32, OpRef> = model.nodes.iter().map(|it| (it.id, it.op.clone())).collect();
    let stripped = model.strip_training();
    // What is not a file cannot be read again, and is no input that could be replaced.
    let skips_parts = input.is_file() && Model::skips_parts_of(&fs::read(input)?)?;
    if force.protects(input, output) {
        if model.nodes.len() < nodes {
            let names: Vec<&String> = stripped.iter().map(|it| &it.name).collect();
            return Err(refusal(output, &format!("its loss and gradient ops, with {names:?}")));
        } else if skips_parts {
            return Err(refusal(output, TRAINING_STATE));
        }
    }
    model.save(output).with_context(|| format!("{output:?}"))?;
    for variable in &stripped {
        let role = match (ops.get(&variable.id.node), variable.kind) {
            (Some(op), _) => format!("a result of {op}"),
            (None, VariableKind::Placeholder) => "an input that only training reads".into(),
            (None, _) => "an array that only training reads".into(),
        };
        warn(format_args!("stripped {:?}, {role}", variable.name));
    }
    if skips_parts {
        warn(format_args!("stripped {TRAINING_STATE}"));
    }
    Ok(())
}
