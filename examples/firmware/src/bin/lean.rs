//! Cortex-M4: a build with `--cfg shapetrie_lean` refuses each thing that it leaves out.

#![no_std]
#![no_main]

use embedded_alloc::LlffHeap;
use firmware::println;
use shapetrie::{
    ArrayError, DType, NdArray,
    array::Buffer,
    graph::{Graph, GraphBuilder, LoadError, Logic, Model, Request, RunError, Var},
    ops::{Op, OpError, Registry},
};

#[global_allocator]
static HEAP: LlffHeap = LlffHeap::empty();

const OPS: &[Op] = &[Op::builtin("add").unwrap(), Op::builtin("identity").unwrap()];

firmware::entry!(main);

fn main() {
    // SAFETY: this runs once, before the first allocation.
    #[expect(unsafe_code)]
    unsafe {
        embedded_alloc::init!(HEAP, 64 << 10);
    }
    let registry = Registry::of(OPS).expect("the names differ");
    refused_at_loading(&registry);
    refused_in_a_run(&registry);
    println!("what a lean build lacks is refused");
}

/// A model from the placeholder "x" to "y".
fn model(registry: &Registry, dtype: DType, build: fn(&mut GraphBuilder<'_>, Var) -> Var) -> Model {
    let mut builder = GraphBuilder::new(registry);
    let x = builder.placeholder("x", dtype, &[]);
    let y = build(&mut builder, x);
    builder.name(y, "y");
    builder.finish().expect("it is well formed")
}

fn doubled(builder: &mut GraphBuilder<'_>, x: Var) -> Var {
    builder.op("add", [x, x])
}

fn refused_at_loading(registry: &Registry) {
    let load = |build| Graph::new(model(registry, DType::F32, build), registry);
    for &logic in Logic::ALL {
        let mut branching = model(registry, DType::F32, doubled);
        branching.nodes[0].op = logic.into();
        let refusal = Graph::new(branching, registry).err();
        assert_eq!(refusal, Some(LoadError::Unsupported([logic.into()].into())));
    }

    let mut scoped = model(registry, DType::F32, doubled);
    scoped.nodes[0].scope = 1;
    for outcome in [
        Graph::new(scoped, registry),
        load(|builder, x| builder.call("f", &[x], &[DType::F32])[0]),
        load(|builder, x| {
            let first = doubled(builder, x);
            builder.after(first, x)
        }),
    ] {
        assert!(matches!(outcome, Err(LoadError::ControlFlow { .. })));
    }

    let texted = model(registry, DType::F32, |builder, x| {
        builder.message("text");
        doubled(builder, x)
    });
    let file = Buffer::copy_of(&texted.to_bytes().expect("it is small")).expect("it fits");
    assert!(matches!(Model::read(&file), Err(LoadError::Value { .. })));
    assert!(matches!(Graph::new(texted, registry), Err(LoadError::Value { .. })));
    let cut = file.slice(0..file.len() / 2).expect("it is in range");
    assert!(matches!(Model::read(&cut), Err(LoadError::Malformed(_))));
}

fn refused_in_a_run(registry: &Registry) {
    let graph = |dtype| Graph::new(model(registry, dtype, doubled), registry).expect("it is lean");
    let run = |dtype, x| graph(dtype).run(Request::new().feed("x", x).fetch("y"));
    let byte = NdArray::full(&[], 21_u8).expect("it fits");
    let outputs = run(DType::F32, byte.clone()).expect("any input converts to f32");
    assert_eq!(outputs["y"].get::<f32>(&[]), Ok(42.));

    let double = run(DType::F64, NdArray::full(&[], 21_f64).expect("it fits"));
    assert!(matches!(double, Err(RunError::Node { error, .. })
        if matches!(*error, OpError::DType { found: DType::F64, .. })));
    assert!(matches!(byte.cast(DType::F16), Err(ArrayError::UnsupportedDType { .. })));
    let unnamed = graph(DType::F32).run(Request::new().feed("x", byte));
    assert!(matches!(unnamed, Err(RunError::NoOutputs)));
}
