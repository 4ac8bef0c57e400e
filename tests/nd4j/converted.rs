//! Files that `shapetrie convert` rewrote, and the example model, saved for ND4J to check.

use std::{env, fs, path::Path, process::Command};

use shapetrie::{
    graph::{Graph, Model, Request},
    npy,
    ops::Registry,
};

use crate::{
    exchange,
    graph_cases::{Case, for_each_case},
};

/// Saves the case with its graph converted, and the results that are left in it.
fn convert(case: &Case, root: &Path) {
    let folder = root.join(case.folder.file_name().unwrap());
    fs::create_dir_all(&folder).unwrap();
    let [from, to] = [&case.folder, &folder].map(|it| it.join("graph.fb"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_shapetrie"));
    assert!(command.arg("convert").args([&from, &to]).status().unwrap().success());

    let model = Model::open(to).unwrap();
    for (file, arrays) in [("inputs.npz", &case.inputs), ("expected.npz", &case.expected)] {
        let left =
            arrays.iter().filter(|(name, _)| model.variables.iter().any(|it| it.name == *name));
        npy::save_npz(folder.join(file), left.map(|(name, array)| (&**name, array))).unwrap();
    }
}

#[test]
#[ignore = "writes graphs for `.ci/run nd4j`"]
fn the_graphs_of_nd4j_and_the_corpus_are_converted() {
    let corpus = env::var_os("SHAPETRIE_CORPUS").expect("SHAPETRIE_CORPUS must be set");
    for_each_case(&exchange("exported/graphs"), |case| convert(case, &exchange("converted")));
    for_each_case(&Path::new(&corpus).join("graphs"), |case| convert(case, &exchange("corpus")));
}

#[test]
#[ignore = "writes a graph for `.ci/run nd4j`"]
fn the_example_model_is_saved_with_its_results() {
    let models = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/models");
    let folder = exchange("built/moons");
    fs::create_dir_all(&folder).unwrap();
    fs::copy(models.join("moons.fb"), folder.join("graph.fb")).unwrap();

    let points = npy::load(models.join("points.npy")).unwrap();
    let model = Model::open(folder.join("graph.fb")).unwrap();
    let graph = Graph::new(model, &Registry::standard()).unwrap();
    let mut request = Request::new();
    let outputs = graph.run(request.feed("x", points.clone()).fetch("probabilities")).unwrap();
    npy::save_npz(folder.join("inputs.npz"), [("x", &points)]).unwrap();
    npy::save_npz(folder.join("expected.npz"), [("probabilities", &outputs["probabilities"])])
        .unwrap();
}
