//! The commands that take a graph.

pub mod convert;
pub mod inspect;
pub mod ops;
mod profile;
pub mod run;
pub mod size;

use std::path::Path;

use anyhow::{Context, Result};
use shapetrie::{
    graph::{Graph, Model},
    ops::Registry,
};

use crate::terminal::warn;

fn open(path: &Path) -> Result<Model> {
    Model::open(path).with_context(|| format!("{path:?}"))
}

/// Loads a graph, without its loss if that alone is unsupported.
fn load(path: &Path) -> Result<Graph> {
    let (mut model, registry) = (open(path)?, Registry::standard());
    if let [first, ..] = &model.unsupported_ops(&registry)[..] {
        let mut stripped = model.clone();
        stripped.strip_training();
        if stripped.unsupported_ops(&registry).is_empty() {
            warn(format_args!("leaving out the loss, whose op {first} is not supported"));
            model = stripped;
        }
    }
    Graph::new(model, &registry).with_context(|| format!("{path:?}"))
}

/// Splits `NAME=VALUE`.
fn named<T: for<'a> From<&'a str>>(text: &str) -> Result<(String, T), &'static str> {
    let (name, value) =
        text.split_once('=').ok_or("there is no = between the name and the value")?;
    Ok((name.into(), value.into()))
}
