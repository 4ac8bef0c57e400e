//! Graphs: their files, control flow, plans, store and life cycle.

#![cfg(feature = "std")]

use std::sync::LazyLock;

use shapetrie::{
    DType, NdArray,
    array::Element,
    graph::{Graph, GraphBuilder, Model, Outputs, Request, RunError, Var},
    ops::Registry,
};

#[cfg(feature = "cli")]
mod commands;
mod control_flow;
mod files;
mod inputs;
mod lifecycle;
mod limits;
mod losses;
mod malformed;
mod memory;
mod plans;
mod random_graphs;
mod requests;
mod scopes;
mod store;

static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::standard);

type Builder = GraphBuilder<'static>;

/// A model from the placeholder "x" to the result "y".
fn model(dtype: DType, build: impl FnOnce(&mut Builder, Var) -> Var) -> Model {
    let mut builder = GraphBuilder::new(&REGISTRY);
    let x = builder.open_placeholder("x", dtype);
    let y = build(&mut builder, x);
    builder.name(y, "y");
    builder.finish().unwrap()
}

/// Goes by way of a file.
fn load(model: &Model) -> Graph {
    Graph::load(&model.to_bytes().unwrap().into(), &REGISTRY).unwrap()
}

fn graph(dtype: DType, build: impl FnOnce(&mut Builder, Var) -> Var) -> Graph {
    load(&model(dtype, build))
}

fn scalar<T: Element>(value: T) -> NdArray {
    NdArray::scalar(value).unwrap()
}

fn vector<T: Element>(values: &[T]) -> NdArray {
    NdArray::from_slice(&[values.len() as i64], values).unwrap()
}

fn wave(dims: &[i64]) -> NdArray {
    NdArray::from_fn(dims, |place| (place as f32 + 1.0).sin()).unwrap()
}

/// "y" for this "x", which must be the same op by op and through a session.
fn try_run(graph: &Graph, x: NdArray) -> Result<NdArray, RunError> {
    let first = |outputs: Outputs| outputs[0].clone();
    let direct = graph.run(Request::new().feed("x", x.clone()).fetch("y")).map(first);
    let session = graph.session().input("x").output("y").build(shapetrie::global());
    let planned = session.and_then(|it| it.runner().run(&[x.view()])?.to_outputs()).map(first);
    assert_eq!(direct, planned);
    direct
}

fn run<T: Element>(graph: &Graph, x: T) -> T {
    try_run(graph, scalar(x)).unwrap().get(&[]).unwrap()
}

fn names(outputs: &Outputs) -> Vec<&str> {
    outputs.iter().map(|output| output.name.as_str()).collect()
}

#[track_caller]
fn assert_says(error: impl ToString, parts: &[&str]) {
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}
