//! `shapetrie size GRAPH`.

use std::{collections::HashSet, io::Write, path::Path};

use anyhow::{Context, Result};
use indicatif::HumanCount;
use serde_json::json;
use shapetrie::{Config, DType, ShapeBuf, graph::Graph, ops::Target};

use crate::terminal::print_json;

#[derive(clap::Args)]
#[group(id = "graph")]
pub struct Args {
    /// For a graph: the dims of an input, such as in=1x784, or in= for a scalar
    #[arg(long, value_name = "NAME=DIMS", value_parser = super::named::<String>)]
    pub input: Vec<(String, String)>,
    /// For a graph: a variable to compute [default: the results that nothing consumes]
    #[arg(long, value_name = "NAME")]
    pub output: Vec<String>,
    /// For a graph: size the kernels of a host instead of those of firmware
    #[arg(long)]
    pub host: bool,
    /// For a graph: allow inputs whose dims are not those that it declares
    #[arg(long)]
    pub resize: bool,
}

fn shape(graph: &Graph, name: &str, dims: &str) -> Result<ShapeBuf> {
    let variable = graph.model().variables.iter().find(|variable| variable.name == name);
    let parts = dims.split(['x', 'X', ',']).filter(|_| !dims.is_empty());
    let dims = parts.map(|dim| dim.trim().parse()).collect::<Result<Vec<i64>, _>>()?;
    Ok(ShapeBuf::new(variable.and_then(|it| it.dtype).unwrap_or(DType::F32), &dims)?)
}

pub fn run(path: &Path, args: &Args, json: bool, out: &mut impl Write) -> Result<()> {
    let graph = super::load(path)?;
    let target = if args.host { Target::Host } else { Target::Firmware };
    let builder = args
        .input
        .iter()
        .fold(graph.session().target(target).resize(args.resize), |it, (name, _)| it.input(name));
    let session = args
        .output
        .iter()
        .fold(builder, |it, name| it.output(name))
        .build(shapetrie::global())
        .map_err(super::advise)?;
    let shapes = args.input.iter().map(|(name, dims)| {
        shape(&graph, name, dims)
            .with_context(|| format!("the dims {dims:?} of {name:?}, as in 1x784"))
    });
    let shapes = shapes.collect::<Result<Vec<_>>>()?;
    let footprint = session
        .footprint(&shapes.iter().map(|shape| &**shape).collect::<Vec<_>>())
        .map_err(super::advise)?;

    // The interner holds the inputs' shapes alone, as they are a plan's key.
    let distinct = shapes.iter().collect::<HashSet<_>>().len().max(1);
    let rank = shapes.iter().map(|shape| shape.rank()).max().unwrap_or(0);
    let config = Config::new(distinct, rank);
    let mut flashed = graph.model().clone();
    flashed.strip_training();
    let weights = flashed.weight_bytes();
    if json {
        return Ok(print_json(
            out,
            &json!({
                "target": if args.host { "host" } else { "firmware" },
                "outputs": session.outputs().collect::<Vec<_>>(),
                "weight_bytes": weights,
                "workspace_bytes": footprint.workspace_bytes,
                "shape_bytes": config.arena_bytes(),
                "constant_bytes": footprint.constant_bytes + graph.derived_bytes(),
                "steps": footprint.steps,
            }),
        )?);
    }
    writeln!(out, "{:?} in {} steps\n", session.outputs().collect::<Vec<_>>(), footprint.steps)?;
    let rows = [
        ("weights", weights, "in flash, once `shapetrie convert` has aligned them".into()),
        ("workspace", footprint.workspace_bytes, "exactly, results included".into()),
        (
            "shapes",
            config.arena_bytes(),
            format!("the arena of a StaticInterner<{distinct}, {rank}>"),
        ),
        (
            "constants",
            footprint.constant_bytes + graph.derived_bytes(),
            "folded or packed, on the heap".into(),
        ),
    ];
    for (what, bytes, note) in rows {
        let note: String = note;
        writeln!(out, "{what:<10} {:>13} bytes  {note}", HumanCount(bytes as u64).to_string())?;
    }
    Ok(())
}
