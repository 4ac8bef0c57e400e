//! The commands that take a graph.

pub mod convert;
pub mod inspect;
pub mod ops;
mod profile;
pub mod run;
pub mod size;

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use shapetrie::{
    graph::{Graph, Model},
    ops::Registry,
};

use crate::{file_kind, terminal::warn};

fn open(path: &Path) -> Result<Model> {
    Model::open(path).map_err(|error| match file_kind::instead_of_graph(path) {
        Some(kind) => anyhow!("{path:?} is {kind}, not a SameDiff FlatGraph"),
        None => anyhow!(error).context(format!("{path:?}")),
    })
}

/// Loads a graph, without its loss if that alone is unsupported.
fn load(path: &Path) -> Result<Graph> {
    let (model, registry) = (open(path)?, Registry::standard());
    let unsupported = model.unsupported_ops(&registry);
    let graph = Graph::new(model, &registry).with_context(|| format!("{path:?}"))?;
    if let Some(first) = unsupported.first() {
        warn(format_args!("leaving out the loss, whose op {first} is not supported"));
    }
    Ok(graph)
}

/// Splits `NAME=VALUE`.
fn named<T: for<'a> From<&'a str>>(text: &str) -> Result<(String, T), &'static str> {
    let (name, value) =
        text.split_once('=').ok_or("there is no = between the name and the value")?;
    Ok((name.into(), value.into()))
}
