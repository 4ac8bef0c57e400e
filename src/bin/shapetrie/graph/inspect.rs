//! `shapetrie inspect GRAPH`.

use std::{
    collections::{BTreeMap, HashSet},
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, Result};
use indicatif::HumanCount;
use serde_json::{Value, json};
use shapetrie::{
    graph::{Graph, Model, ModelFormat, OpRef, Variable},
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

fn format_name(format: ModelFormat) -> &'static str {
    match format {
        ModelFormat::Tflite => "TFLite",
        ModelFormat::Onnx => "ONNX",
        _ => "FlatGraph",
    }
}

/// A variable's scale and zero point, or the range of its channels' scales.
fn levels(variable: &Variable) -> String {
    match &variable.quantization[..] {
        [] => String::new(),
        [only] => format!(", scale {}, zero point {}", only.scale, only.zero_point),
        each => {
            let scales = || each.iter().map(|channel| channel.scale);
            let (least, greatest) =
                (scales().fold(f32::MAX, f32::min), scales().fold(0., f32::max));
            format!(", {} scales from {least} to {greatest}", each.len())
        }
    }
}

/// Each dim, or its name if it has one.
fn axes(dims: &[i64], names: &[String]) -> String {
    let name = |axis: usize| names.get(axis).filter(|name| !name.is_empty());
    let shown =
        |(axis, dim): (usize, &i64)| name(axis).map_or(dim.to_string(), |it| format!("{it:?}"));
    dims.iter().enumerate().map(shown).collect::<Vec<_>>().join(", ")
}

fn variable_to_json(variable: &Variable) -> Value {
    let Variable { name, dtype, dims, quantization, .. } = variable;
    let mut facts = json!({"name": name, "dtype": dtype.map(|dtype| dtype.name()), "shape": dims});
    if variable.dim_names.iter().any(|name| !name.is_empty()) {
        facts["dim_names"] = variable.dim_names.clone().into();
    }
    match &quantization[..] {
        [] => {}
        [only] => {
            (facts["scale"], facts["zero_point"]) = (only.scale.into(), only.zero_point.into())
        }
        each => facts["scales"] = each.iter().map(|channel| channel.scale).collect(),
    }
    facts
}

impl Summary<'_> {
    /// The quantised variables that are neither inputs nor outputs.
    fn quantized(&self) -> impl Iterator<Item = &Variable> {
        let ends = self.model.placeholders().chain(self.outputs.iter().copied());
        let ends: HashSet<_> = ends.map(|variable| variable.id).collect();
        let quantized = self.model.variables.iter().filter(|it| !it.quantization.is_empty());
        quantized.filter(move |variable| !ends.contains(&variable.id))
    }

    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { model, outputs, ops, unsupported } = self;
        let (format, nodes) = (format_name(model.format), model.nodes.len());
        writeln!(out, "{format}, {nodes} nodes, {} variables", model.variables.len())?;
        writeln!(out, "weights: {} bytes", HumanCount(model.weight_bytes() as u64))?;
        for (title, variables) in
            [("inputs", &model.placeholders().collect()), ("outputs", outputs)]
        {
            writeln!(out, "\n{title}:{}", if variables.is_empty() { " none" } else { "" })?;
            for variable in variables {
                write!(out, "  {:?}", variable.name)?;
                variable.dtype.iter().try_for_each(|dtype| write!(out, " {dtype}"))?;
                variable
                    .dims
                    .iter()
                    .try_for_each(|dims| write!(out, " [{}]", axes(dims, &variable.dim_names)))?;
                write!(out, "{}", levels(variable))?;
                let note = if model.losses.contains(&variable.name) { " (loss)" } else { "" };
                writeln!(
                    out,
                    "{note}{}",
                    if variable.value.is_some() { " (has a default)" } else { "" }
                )?;
            }
        }
        if self.quantized().next().is_some() {
            writeln!(out, "\nother quantised variables:")?;
        }
        for variable in self.quantized() {
            writeln!(out, "  {:?}{}", variable.name, levels(variable))?;
        }
        writeln!(out, "\nops:")?;
        ops.iter().try_for_each(|(op, count)| writeln!(out, "{count:>7} {}", op.escape_debug()))?;
        writeln!(out, "\nunsupported ops:{}", if unsupported.is_empty() { " none" } else { "" })?;
        unsupported.iter().try_for_each(|op| writeln!(out, "  {op}"))
    }

    fn to_json(&self) -> Value {
        json!({
            "format": format_name(self.model.format).to_lowercase(),
            "nodes": self.model.nodes.len(),
            "weight_bytes": self.model.weight_bytes(),
            "inputs": Value::from_iter(self.model.placeholders().map(variable_to_json)),
            "outputs": Value::from_iter(self.outputs.iter().copied().map(variable_to_json)),
            "quantized": Value::from_iter(self.quantized().map(variable_to_json)),
            "losses": self.model.losses,
            "ops": self.ops,
            "unsupported_ops": Value::from_iter(self.unsupported.iter().map(|op| op.name.as_str())),
        })
    }
}
