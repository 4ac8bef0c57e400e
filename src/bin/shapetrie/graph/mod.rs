//! The commands that take a graph.

pub mod convert;
pub mod inspect;
pub mod ops;
pub mod profile;

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use shapetrie::{
    ArrayError,
    graph::{Graph, Model, RunError},
    ops::{OpError, Registry},
};

use crate::{file_kind, terminal::warn};

fn open(path: &Path) -> Result<Model> {
    Model::open(path).map_err(|error| match file_kind::instead_of_graph(path) {
        Some(kind) => {
            anyhow!("{path:?} is {kind}, not a SameDiff FlatGraph, a TFLite model or an ONNX model")
        }
        None => anyhow!(error).context(format!("{path:?}")),
    })
}

/// Loads a graph, and says what it cannot compute.
pub fn load(path: &Path) -> Result<Graph> {
    const SHOWN: usize = 5;
    let graph =
        Graph::new(open(path)?, &Registry::standard()).with_context(|| format!("{path:?}"))?;
    graph.left_out().iter().take(SHOWN).for_each(|it| warn(format_args!("left out: {it}")));
    if let Some(more @ 1..) = graph.left_out().len().checked_sub(SHOWN) {
        warn(format_args!("left out: {more} more variables"));
    }
    Ok(graph)
}

/// Adds the option that would have allowed what a run refused.
pub fn advise(error: RunError) -> anyhow::Error {
    let advice = match &error {
        RunError::InputDims { .. } => "--resize allows other dims",
        RunError::Variable { error, .. }
            if matches!(**error, OpError::Array(ArrayError::Lossy { .. })) =>
        {
            "--lossy converts it anyway"
        }
        RunError::LeftOut(_) => "--output asks for another variable",
        _ => return error.into(),
    };
    anyhow!("{error}; {advice}")
}

/// Splits `NAME=VALUE`.
pub fn named<T: for<'a> From<&'a str>>(text: &str) -> Result<(String, T), &'static str> {
    let (name, value) =
        text.split_once('=').ok_or("there is no = between the name and the value")?;
    Ok((name.into(), value.into()))
}
