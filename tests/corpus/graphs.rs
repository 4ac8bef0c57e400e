//! Real SameDiff graphs, each with its inputs and the results that it must give.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;
use shapetrie::{
    DType, NdArray,
    graph::{Graph, Model, Outputs, Request},
    npy,
    ops::{Registry, Target},
};

use crate::corpus_path;

struct Case {
    folder: PathBuf,
    inputs: Vec<(String, NdArray)>,
    expected: Vec<(String, NdArray)>,
    rtol: f64,
    atol: f64,
}

fn arrays(path: &Path) -> Vec<(String, NdArray)> {
    let entries = npy::load_all(path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    entries.into_iter().map(|entry| (entry.name.unwrap(), entry.array)).collect()
}

fn cases() -> Vec<Case> {
    let folders = fs::read_dir(corpus_path("graphs")).unwrap().map(|entry| entry.unwrap().path());
    let read = |folder: PathBuf| {
        let case: Value =
            serde_json::from_slice(&fs::read(folder.join("case.json")).unwrap()).unwrap();
        let inputs = folder.join("inputs.npz");
        let inputs = if inputs.exists() { arrays(&inputs) } else { Vec::new() };
        let (rtol, atol) = (case["rtol"].as_f64().unwrap(), case["atol"].as_f64().unwrap());
        Case { inputs, expected: arrays(&folder.join("expected.npz")), rtol, atol, folder }
    };
    let cases: Vec<Case> = folders.filter(|path| path.is_dir()).map(read).collect();
    assert!(!cases.is_empty(), "the corpus has no graphs");
    cases
}

impl Case {
    fn model(&self) -> Model {
        self.ok(Model::open(self.folder.join("graph.fb")))
    }

    fn ok<T>(&self, outcome: Result<T, impl std::fmt::Display>) -> T {
        outcome.unwrap_or_else(|error| panic!("{:?}: {error}", self.folder))
    }

    fn check(&self, name: &str, found: &NdArray) {
        let (_, expected) = self.expected.iter().find(|(own, _)| own == name).unwrap();
        let place = format!("{:?}, {name}", self.folder);
        assert_eq!((found.dtype(), found.dims()), (expected.dtype(), expected.dims()), "{place}");
        if ![DType::F16, DType::F32, DType::F64].contains(&expected.dtype()) {
            return assert_eq!(found, expected, "{place}");
        }
        let [found, expected] =
            [found, expected].map(|it| it.cast(DType::F64).unwrap().to_vec::<f64>().unwrap());
        for (index, (found, expected)) in found.into_iter().zip(expected).enumerate() {
            let is_close = (found - expected).abs() <= self.atol + self.rtol * expected.abs();
            let is_same = found == expected || found.is_nan() && expected.is_nan();
            assert!(is_close || is_same, "{place}[{index}] is {found}, not {expected}");
        }
    }

    fn check_all(&self, outputs: &Outputs, count: usize) {
        assert_eq!(outputs.len(), count, "{:?}", self.folder);
        outputs.iter().for_each(|output| self.check(&output.name, &output.array));
    }

    /// Runs for the expected results that `model` has, with the inputs that it has.
    fn run(&self, model: Model) {
        let has = |name: &&String| model.variables.iter().any(|variable| variable.name == **name);
        let mut request = Request::new();
        for (name, array) in self.inputs.iter().filter(|(name, _)| has(&name)) {
            request.feed(name, array.clone());
        }
        let count = self.names().filter(has).map(|name| _ = request.fetch(name)).count();
        assert_ne!(count, 0, "{:?}", self.folder);
        let graph = self.ok(Graph::new(model, &Registry::standard()));
        self.check_all(&self.ok(graph.run(&mut request)), count);
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.expected.iter().map(|(name, _)| name)
    }
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn graphs_give_their_results_op_by_op() {
    for case in cases() {
        let model = case.model();
        assert!(case.names().all(|name| model.variables.iter().any(|it| it.name == *name)));
        case.run(model);
    }
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn graphs_give_their_results_by_plan() {
    for case in cases() {
        let graph = case.ok(Graph::new(case.model(), &Registry::standard()));
        let inputs: Vec<_> = case.inputs.iter().map(|(_, array)| array.view()).collect();
        // All at once, and each alone, which lets more be fused and share the workspace.
        let choices = case.names().map(|name| vec![name]).chain([case.names().collect()]);
        for (names, target) in
            choices.flat_map(|it| [(it.clone(), Target::Host), (it, Target::Firmware)])
        {
            let builder = case.inputs.iter().fold(graph.session(), |it, (name, _)| it.input(name));
            let builder = names.iter().fold(builder, |it, &name| it.output(name)).target(target);
            let mut runner = case.ok(builder.build(shapetrie::global())).runner();
            for _ in 0..2 {
                case.check_all(&case.ok(case.ok(runner.run(&inputs)).to_outputs()), names.len());
            }
        }
    }
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn graphs_survive_being_written_and_stripped() {
    for case in cases() {
        let mut model = case.model();
        let file = case.ok(model.to_bytes());
        let reread = case.ok(Model::read(&file.clone().into()));
        assert!(case.ok(reread.to_bytes()) == file, "{:?}", case.folder);
        case.run(reread);
        model.strip_training();
        case.run(case.ok(Model::read(&case.ok(model.to_bytes()).into())));
    }
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn graphs_give_their_results_from_the_command_line() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.npz");
    for case in cases() {
        let run = |names: Vec<&String>| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_shapetrie"));
            command.arg("run").arg(case.folder.join("graph.fb")).arg("--out").arg(&out);
            if !case.inputs.is_empty() {
                command.arg("--inputs").arg(case.folder.join("inputs.npz"));
            }
            let done =
                command.args(names.iter().map(|name| format!("--output={name}"))).output().unwrap();
            assert!(
                done.status.success(),
                "{:?}: {}",
                case.folder,
                String::from_utf8_lossy(&done.stderr)
            );
            arrays(&out)
        };
        let results = run(case.names().collect());
        assert_eq!(results.len(), case.expected.len());
        results.iter().for_each(|(name, array)| case.check(name, array));

        let defaults = run(Vec::new());
        assert!(!defaults.is_empty(), "{:?} has no default results", case.folder);
        let known = defaults.iter().filter(|(name, _)| case.names().any(|own| own == name));
        known.for_each(|(name, array)| case.check(name, array));
    }
}
