//! Cases of a node or a few, from `oracle/node_tests.py` and `oracle/random_nodes.py`.

use std::{
    fs,
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
};

use serde_json::Value;
use shapetrie::{
    DType, NdArray,
    compile::CompileError,
    formats::onnx::operators,
    graph::{Graph, Limits, Model, Outputs, Request},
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

/// The cases that were generated for one set.
fn generated(set: &str) -> Vec<PathBuf> {
    let root = std::env::var_os("ONNX_CASES").expect("ONNX_CASES names a folder");
    let entries = fs::read_dir(Path::new(&root).join(set)).unwrap();
    let mut folders: Vec<_> = entries.map(|it| it.unwrap().path()).collect();
    folders.sort();
    folders
}

/// The share of the cases in scope that pass. The others must be refused.
fn passing_share(set: &str) -> f64 {
    let folders = generated(set);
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

/// Changes a byte of a model, or the dims of one of its inputs.
fn damage(rng: &mut fastrand::Rng, file: &mut [u8], inputs: &mut [(String, NdArray)]) {
    if inputs.is_empty() || rng.u8(..3) != 0 {
        let byte = &mut file[rng.usize(2..file.len())];
        *byte = rng.choice([0, 1, 2, 5, 0x7F, 0xFF, *byte ^ 1, *byte ^ 2]).unwrap();
        return;
    }
    let input = &mut inputs[rng.usize(..inputs.len())].1;
    let mut dims = input.dims().to_vec();
    match rng.u8(..3) {
        0 => dims.insert(rng.usize(..=dims.len()), rng.i64(0..=2)),
        1 => dims.truncate(rng.usize(..=dims.len())),
        _ => dims.iter_mut().for_each(|dim| *dim = rng.choice([*dim, *dim, 0, 1]).unwrap()),
    }
    *input = NdArray::zeros(input.dtype(), &dims).unwrap();
}

#[test]
#[ignore = "needs the cases that `.ci/run onnx` generates"]
fn generated_nodes_that_are_damaged_give_errors_and_no_panic() {
    let (rng, mut limits, mut ran) = (&mut fastrand::Rng::with_seed(1), Limits::default(), 0);
    (limits.iterations, limits.bytes) = (50, 1 << 16);
    let (registry, mut folders) =
        (Registry::standard(), [generated("random"), generated("nodes")].concat());
    folders.retain(|folder| {
        let file = fs::read(folder.join("model.onnx")).unwrap();
        let Some(case) = cases_in(folder, [0.; 2]).pop() else { return false };
        let mut try_once = |_| {
            let (mut file, mut inputs) = (file.clone(), case.inputs.clone());
            (0..rng.u8(1..3)).for_each(|_| damage(rng, &mut file, &mut inputs));
            let graph = Graph::load(&file.into(), &registry).ok()?;
            let builder = inputs.iter().fold(graph.session(), |it, (name, _)| it.input(name));
            let builder = builder.target(rng.choice([Target::Host, Target::Firmware])?);
            let session = builder.resize(true).limits(limits).build(shapetrie::global()).ok()?;
            session
                .runner()
                .run(&Vec::from_iter(inputs.iter().map(|it| it.1.view())))
                .ok()
                .map(drop)
        };
        catch_unwind(AssertUnwindSafe(|| ran += (0..20).filter_map(&mut try_once).count())).is_err()
    });
    println!("{ran} damaged cases still ran");
    assert!(ran > 0 && folders.is_empty(), "panicked: {folders:?}");
}
