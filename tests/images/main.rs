//! Compiling graphs into images, and running those.

#![cfg(feature = "std")]

use std::sync::LazyLock;

use shapetrie::{
    DType, NdArray,
    compile::{Compiler, ImageBuf},
    graph::{Graph, GraphBuilder, Model, Request, Var},
    ops::Registry,
};

#[cfg(feature = "cli")]
mod commands;
mod compiling;
mod damage;
#[expect(dead_code, reason = "other tests run the cases in other ways")]
#[path = "../support/graph_cases.rs"]
mod graph_cases;
mod interpreter;
mod passes;
mod random_graphs;
mod saved_graphs;
mod states;

static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::standard);

type Builder = GraphBuilder<'static>;

const MODELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/models");

fn moons() -> Graph {
    Graph::new(Model::open(format!("{MODELS}/moons.fb")).unwrap(), &REGISTRY).unwrap()
}

/// A graph from the float placeholder "x" to the result "y".
fn graph(dims: &[i64], build: impl FnOnce(&mut Builder, Var) -> Var) -> Graph {
    let mut builder = GraphBuilder::new(&REGISTRY);
    let x = builder.placeholder("x", DType::F32, dims);
    let y = build(&mut builder, x);
    builder.name(y, "y");
    Graph::new(builder.finish().unwrap(), &REGISTRY).unwrap()
}

fn compile(graph: &Graph, dims: &str) -> ImageBuf {
    let compiled = Compiler::new(graph).input("x", dims.parse().unwrap()).compile();
    compiled.unwrap_or_else(|error| panic!("{error}"))
}

fn wave(dims: &[i64]) -> NdArray {
    NdArray::from_fn(dims, |place| (place as f32 + 1.0).sin()).unwrap()
}

fn steps(compiled: &ImageBuf) -> Vec<&'static str> {
    compiled.step_kernels().iter().map(|kernel| kernel.name()).collect()
}

/// Checks that an image gives what its graph does op by op, for inputs of these dims.
#[track_caller]
fn assert_agrees(graph: &Graph, compiled: &ImageBuf, dims: &[&[i64]]) {
    let (image, mut request) = (compiled.image(), Request::new());
    let inputs: Vec<NdArray> = dims.iter().map(|dims| wave(dims)).collect();
    image.inputs().zip(&inputs).for_each(|(port, x)| _ = request.feed(port.name(), x.clone()));
    image.outputs().for_each(|port| _ = request.fetch(port.name()));
    let expected = graph.run(&mut request).unwrap();
    let found = compiled.run(&inputs.iter().map(NdArray::view).collect::<Vec<_>>()).unwrap();
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(&expected) {
        assert_close(found, &expected.array, &format!("{} at {dims:?}", expected.name));
    }
}

#[track_caller]
fn assert_close(found: &NdArray, expected: &NdArray, name: &str) {
    assert_eq!((found.dtype(), found.dims()), (expected.dtype(), expected.dims()), "{name}");
    let values = |array: &NdArray| array.cast(DType::F64).unwrap().to_vec::<f64>().unwrap();
    let finite = values(expected).into_iter().filter(|value| value.is_finite());
    let scale = finite.fold(1_f64, |scale, value| scale.max(value.abs()));
    for (a, b) in values(found).into_iter().zip(values(expected)) {
        let is_same = a == b || a.is_nan() && b.is_nan() || (a - b).abs() <= 1e-4 * scale;
        assert!(is_same, "{name}: {a}, not {b}");
    }
}

#[track_caller]
fn assert_says(error: impl ToString, parts: &[&str]) {
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}
