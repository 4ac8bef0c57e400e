//! Folders that each hold a SameDiff graph, its inputs and the results that it must give, and the
//! ways of running them.

use std::{
    fs,
    panic::{self, AssertUnwindSafe},
    path::{Path, PathBuf},
};

use serde_json::Value;
use shapetrie::{
    DType, NdArray,
    graph::{Graph, Model, Outputs, Request},
    npy,
    ops::{Registry, Target},
};

/// A folder with `graph.fb`, `expected.npz`, tolerances in `case.json`, and any `inputs.npz`.
pub struct Case {
    pub folder: PathBuf,
    pub inputs: Vec<(String, NdArray)>,
    pub expected: Vec<(String, NdArray)>,
    /// Whether the inputs have other dims than the graph declares.
    pub resize: bool,
    rtol: f64,
    atol: f64,
}

pub fn arrays(path: &Path) -> Vec<(String, NdArray)> {
    let entries = npy::load_all(path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    entries.into_iter().map(|entry| (entry.name.unwrap(), entry.array)).collect()
}

/// Runs `check` on every case in `root`, and then fails if any did.
pub fn for_each_case(root: &Path, check: impl Fn(&Case)) {
    for_each_folder(root, |folder| check(&Case::read(folder)));
}

/// The same for any folders.
pub fn for_each_folder(root: &Path, check: impl Fn(&Path)) {
    let entries = fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path());
    let mut folders: Vec<PathBuf> = entries.filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty(), "{root:?} has no graphs");
    folders.retain(|it| panic::catch_unwind(AssertUnwindSafe(|| check(it))).is_err());
    assert!(folders.is_empty(), "failed: {folders:?}");
}

impl Case {
    pub fn read(folder: &Path) -> Self {
        let case: Value =
            serde_json::from_slice(&fs::read(folder.join("case.json")).unwrap()).unwrap();
        let tolerances = ["rtol", "atol"].map(|name| case[name].as_f64().unwrap());
        let files = Self::of_files(folder, ["inputs.npz", "expected.npz"], tolerances);
        Self { resize: case["resize"] == true, ..files }
    }

    pub fn of_files(folder: &Path, files: [impl AsRef<Path>; 2], [rtol, atol]: [f64; 2]) -> Self {
        let [inputs, expected] = files.map(|file| folder.join(file));
        let inputs = if inputs.exists() { arrays(&inputs) } else { Vec::new() };
        Self {
            folder: folder.into(),
            inputs,
            expected: arrays(&expected),
            resize: false,
            rtol,
            atol,
        }
    }

    pub fn model(&self) -> Model {
        self.ok(Model::open(self.folder.join("graph.fb")))
    }

    fn ok<T>(&self, outcome: Result<T, impl std::fmt::Display>) -> T {
        outcome.unwrap_or_else(|error| panic!("{:?}: {error}", self.folder))
    }

    pub fn check(&self, name: &str, found: &NdArray) {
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
        request.resize = self.resize;
        for (name, array) in self.inputs.iter().filter(|(name, _)| has(&name)) {
            request.feed(name, array.clone());
        }
        let count = self.names().filter(has).map(|name| _ = request.fetch(name)).count();
        assert_ne!(count, 0, "{:?}", self.folder);
        let graph = self.ok(Graph::new(model, &Registry::standard()));
        self.check_all(&self.ok(graph.run(&mut request)), count);
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.expected.iter().map(|(name, _)| name)
    }

    pub fn run_op_by_op(&self) {
        let model = self.model();
        assert!(self.names().all(|name| model.variables.iter().any(|it| it.name == *name)));
        self.run(model);
    }

    pub fn run_by_plan(&self) {
        let graph = self.ok(Graph::new(self.model(), &Registry::standard()));
        let inputs: Vec<_> = self.inputs.iter().map(|(_, array)| array.view()).collect();
        // All at once, and each alone, which lets more be fused and share the workspace.
        let choices = self.names().map(|name| vec![name]).chain([self.names().collect()]);
        for (names, target) in
            choices.flat_map(|it| [(it.clone(), Target::Host), (it, Target::Firmware)])
        {
            let builder = self.inputs.iter().fold(graph.session(), |it, (name, _)| it.input(name));
            let builder = names
                .iter()
                .fold(builder, |it, &name| it.output(name))
                .target(target)
                .resize(self.resize);
            let mut runner = self.ok(builder.build(shapetrie::global())).runner();
            for _ in 0..2 {
                self.check_all(&self.ok(self.ok(runner.run(&inputs)).to_outputs()), names.len());
            }
        }
    }

    pub fn run_reread(&self) {
        let file = self.ok(self.model().to_bytes());
        let reread = self.ok(Model::read(&file.clone().into()));
        assert!(self.ok(reread.to_bytes()) == file, "{:?}", self.folder);
        self.run(reread);
    }

    pub fn run_rewritten(&self) {
        self.run_reread();
        let mut model = self.model();
        model.strip_training();
        self.run(self.ok(Model::read(&self.ok(model.to_bytes()).into())));
    }
}
