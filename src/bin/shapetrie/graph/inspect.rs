//! `shapetrie inspect GRAPH`.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, Result};
use indicatif::HumanCount;
use serde_json::{Value, json};
use shapetrie::{
    graph::{Graph, Model, OpRef, Variable},
    ops::Registry,
};

use crate::terminal::print_json;

pub fn draw(path: &Path, out: &mut impl Write) -> Result<()> {
    Ok(write!(out, "{}", super::open(path)?.dot())?)
}

struct Summary<'a> {
    model: &'a Model,
    /// The variables that no node reads but a loss, and the losses.
    outputs: Vec<&'a Variable>,
    /// How many nodes use each op.
    ops: BTreeMap<&'a str, usize>,
    unsupported: Vec<OpRef>,
}

pub fn run(path: &Path, json: bool, out: &mut impl Write) -> Result<()> {
    let (model, registry) = (super::open(path)?, Registry::standard());
    let unsupported = model.unsupported_ops(&registry);
    let mut outputs = model.final_variables();
    if unsupported.is_empty() {
        let graph = Graph::new(model.clone(), &registry).with_context(|| format!("{path:?}"))?;
        outputs.retain(|variable| graph.exposes(variable.id));
    }
    let mut ops = BTreeMap::new();
    model.nodes.iter().for_each(|node| *ops.entry(node.op.name.as_str()).or_default() += 1);
    let summary = Summary { model: &model, outputs, ops, unsupported };
    Ok(if json { print_json(out, &summary.to_json()) } else { summary.print(out) }?)
}

impl Summary<'_> {
    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { model, outputs, ops, unsupported } = self;
        writeln!(
            out,
            "FlatGraph, {} nodes, {} variables",
            model.nodes.len(),
            model.variables.len()
        )?;
        writeln!(out, "weights: {} bytes", HumanCount(model.weight_bytes() as u64))?;
        for (title, variables) in
            [("inputs", &model.placeholders().collect()), ("outputs", outputs)]
        {
            writeln!(out, "\n{title}:{}", if variables.is_empty() { " none" } else { "" })?;
            for variable in variables {
                write!(out, "  {:?}", variable.name)?;
                variable.dtype.iter().try_for_each(|dtype| write!(out, " {dtype}"))?;
                variable.dims.iter().try_for_each(|dims| write!(out, " {dims:?}"))?;
                let note = if model.losses.contains(&variable.name) { " (loss)" } else { "" };
                writeln!(
                    out,
                    "{note}{}",
                    if variable.value.is_some() { " (has a default)" } else { "" }
                )?;
            }
        }
        writeln!(out, "\nops:")?;
        ops.iter().try_for_each(|(op, count)| writeln!(out, "{count:>7} {}", op.escape_debug()))?;
        writeln!(out, "\nunsupported ops:{}", if unsupported.is_empty() { " none" } else { "" })?;
        unsupported.iter().try_for_each(|op| writeln!(out, "  {op}"))
    }

    fn to_json(&self) -> Value {
        let variable = |it: &Variable| json!({"name": it.name, "dtype": it.dtype.map(|dtype| dtype.name()), "shape": it.dims});
        json!({
            "format": "flatgraph",
            "nodes": self.model.nodes.len(),
            "weight_bytes": self.model.weight_bytes(),
            "inputs": Value::from_iter(self.model.placeholders().map(variable)),
            "outputs": Value::from_iter(self.outputs.iter().copied().map(variable)),
            "ops": self.ops,
            "unsupported_ops": Value::from_iter(self.unsupported.iter().map(|op| op.name.as_str())),
        })
    }
}
