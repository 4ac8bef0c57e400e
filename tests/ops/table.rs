//! Generates `docs/ops/table.md`. With `SHAPETRIE_UPDATE=1`, it rewrites the page.

use std::{collections::BTreeMap, env, fs};

use shapetrie::{
    DType,
    compile::Compiler,
    formats::{onnx, tflite},
    graph::{Graph, GraphBuilder},
    ops::Registry,
};

use crate::{
    case::Case,
    compiled::{OUTCOMES, Outcome},
};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/ops/table.md");

const HEAD: &str = "\
# Table of ops

An op runs with no heap if it compiles to an image, given that inputs which settle shapes are constants. † means only
in some forms. `tests/ops/table.rs` generates this page.

| Format | With no heap | Only with a heap |
|---|---|---|
";

/// The forms of an op that compile to an image.
#[derive(Clone, Copy, PartialEq)]
enum Forms {
    All,
    Some,
    None,
}

/// Whether the op compiles for changing shapes when its one input is a measure of them.
fn compiles_from_shapes(case: &Case, registry: &Registry) -> bool {
    ["size", "shape_of"].into_iter().any(|measure| {
        let mut builder = GraphBuilder::new(registry);
        let x = builder.placeholder("x", DType::F32, &[-1]);
        let measure = builder.op(measure, [x]);
        builder.apply(case.op, &[measure], case.args.clone(), 1);
        let graph = Graph::new(builder.finish().unwrap(), registry).unwrap();
        Compiler::new(&graph).input("x", "2..8".parse().unwrap()).compile().is_ok()
    })
}

/// Each name is judged by what came of its cases. An op without any has state, or no input.
fn samediff() -> BTreeMap<&'static str, Forms> {
    let (registry, mut forms) = (Registry::standard(), BTreeMap::new());
    for (case, outcome) in OUTCOMES.iter() {
        let own = match outcome {
            Outcome::Ran(_) => Forms::All,
            Outcome::Refused(_) if compiles_from_shapes(case, &registry) => Forms::Some,
            Outcome::Refused(_) => Forms::None,
        };
        let so_far = forms.entry(case.op.name()).or_insert(own);
        if *so_far != own {
            *so_far = Forms::Some;
        }
    }
    registry.iter().for_each(|op| _ = forms.entry(op.name()).or_insert(Forms::None));
    forms
}

fn row(format: &str, ops: impl IntoIterator<Item = (&'static str, Forms)>) -> String {
    let mut ops: Vec<_> = ops.into_iter().collect();
    ops.sort_by_key(|(name, _)| name.to_lowercase());
    let cell = |needs_heap: bool| {
        let own = ops.iter().filter(|(_, forms)| (*forms == Forms::None) == needs_heap);
        let mark = |forms: Forms| if forms == Forms::Some { "†" } else { "" };
        own.map(|&(name, forms)| format!("`{name}`{} ", mark(forms))).collect::<String>()
    };
    format!("| {format} | {}| {}|\n", cell(false), cell(true))
}

#[test]
fn the_manual_lists_the_ops_that_there_are() {
    let rows = [
        row("SameDiff", samediff()),
        // This importer makes typed ops alone.
        row("TFLite", tflite::operators().map(|name| (name, Forms::All))),
        row(
            "ONNX",
            onnx::operators()
                .map(|name| (name, if onnx::needs_heap(name) { Forms::None } else { Forms::All })),
        ),
    ];
    let page = HEAD.to_owned() + &rows.concat();
    if env::var_os("SHAPETRIE_UPDATE").is_some() {
        fs::write(PAGE, &page).unwrap();
    }
    let is_current = fs::read_to_string(PAGE).unwrap() == page;
    assert!(is_current, "docs/ops/table.md is stale: run this test with SHAPETRIE_UPDATE=1");
}
