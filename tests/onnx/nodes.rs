//! Cases of a node or a few, from `oracle/node_tests.py` and `oracle/random_nodes.py`.

use std::{
    fs,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
};

use serde_json::Value;
use shapetrie::{
    DType, NdArray,
    compile::CompileError,
    formats::onnx::operators,
    graph::{Graph, Model, Outputs, Request},
    ops::{Registry, Target},
};

use crate::{
    cases_in,
    exports::{check_image, try_compile},
    fixtures,
    graph_cases::{Case, for_each_folder},
};

fn about(folder: &Path) -> Value {
    serde_json::from_slice(&fs::read(folder.join("case.json")).unwrap()).unwrap()
}

/// An npz file cannot hold bfloat16, so that is stored as float32, and compared to its own precision.
fn check(case: &Case, name: &str, found: &NdArray) {
    if found.dtype() != DType::BF16 {
        return case.check(name, found);
    }
    let mut coarse =
        Case::of_files(&case.folder, ["inputs-0.npz", "expected-0.npz"], [1. / 64., 0.]);
    coarse.expected.clone_from(&case.expected);
    coarse.check(name, &found.cast(DType::F32).unwrap());
}

fn check_all(case: &Case, outputs: &Outputs) {
    assert_eq!(outputs.len(), case.expected.len(), "{:?}", case.folder);
    outputs.iter().for_each(|output| check(case, &output.name, &output.array));
}

/// Runs a case in every way, and gives whether it compiles too. It gives an error if the case is
/// refused, and panics if a result is wrong.
fn attempt(folder: &Path) -> Result<bool, Box<dyn std::error::Error>> {
    let graph = Graph::new(Model::open(folder.join("model.onnx"))?, &Registry::standard())?;
    let about = about(folder);
    let cases = cases_in(folder, ["rtol", "atol"].map(|name| about[name].as_f64().unwrap()));
    let mut compiles = true;
    for case in &cases {
        let mut request = Request::new();
        case.inputs.iter().for_each(|(name, array)| _ = request.feed(name, array.clone()));
        check_all(case, &graph.run(&mut request)?);

        let inputs: Vec<_> = case.inputs.iter().map(|(_, array)| array.view()).collect();
        for target in [Target::Host, Target::Firmware] {
            let builder = case.inputs.iter().fold(graph.session(), |it, (name, _)| it.input(name));
            let mut runner = builder.target(target).build(shapetrie::global()).unwrap().runner();
            check_all(case, &runner.run(&inputs).unwrap().to_outputs().unwrap());
        }
        match try_compile(&graph, std::slice::from_ref(case)) {
            Ok(compiled) => check_image(&compiled, case, check),
            Err(CompileError::Refused(_)) => compiles = false,
            Err(error) => panic!("{folder:?}: {error}"),
        }
    }
    assert!(!cases.is_empty(), "{folder:?} loads, but its values are not plain tensors");
    Ok(compiles)
}

#[test]
fn random_nodes_give_what_onnxruntime_does() {
    for_each_folder(&fixtures("nodes"), |folder| _ = attempt(folder).unwrap());
}

/// The share of the cases in scope that pass. The others must be refused.
fn passing_share(set: &str) -> f64 {
    let root =
        Path::new(&std::env::var_os("ONNX_CASES").expect("ONNX_CASES names a folder")).join(set);
    let mut folders: Vec<_> = fs::read_dir(root).unwrap().map(|it| it.unwrap().path()).collect();
    folders.sort();
    let (mut in_scope, mut passed, mut compiled, mut wrong) = (0, 0, 0, Vec::new());
    for folder in &folders {
        let is_known = |name: &Value| operators().any(|known| name == known);
        let counts = about(folder)["operators"].as_array().unwrap().iter().all(is_known)
            && folder.join("inputs-0.npz").exists();
        in_scope += usize::from(counts);
        match catch_unwind(AssertUnwindSafe(|| attempt(folder))) {
            Ok(Ok(compiles)) => {
                (passed, compiled) =
                    (passed + usize::from(counts), compiled + usize::from(compiles))
            }
            Ok(Err(error)) if counts => {
                println!("refused {:?}: {error}", folder.file_name().unwrap())
            }
            Ok(Err(_)) => {}
            Err(_) => wrong.push(folder.file_name().unwrap()),
        }
    }
    let all = folders.len();
    println!(
        "{set}: of {all}, {in_scope} are in scope, {passed} pass, {compiled} also as images, and {} are wrong",
        wrong.len()
    );
    assert!(wrong.is_empty(), "wrong: {wrong:?}");
    passed as f64 / in_scope as f64
}

#[test]
#[ignore = "needs the cases that `.ci/run onnx` generates"]
fn generated_node_tests_pass_or_are_refused() {
    assert!(passing_share("nodes") >= 0.95);
}

#[test]
#[ignore = "needs the cases that `.ci/run onnx` generates"]
fn generated_random_nodes_all_pass() {
    assert_eq!(passing_share("random"), 1.);
}
