//! Inputs that once gave a wrong result, lost data or took runaway memory.

use shapetrie::{
    DType, NdArray, ShapeBuf,
    graph::{Graph, GraphStore, Model, Request},
    npy,
    ops::{Registry, Target},
};

use crate::{
    corpus_path,
    graph_cases::{Case, arrays, for_each_case},
    graphs::run_command,
};

fn graph(name: &str) -> Graph {
    let model = Model::open(corpus_path(&format!("faults/files/{name}.fb"))).unwrap();
    Graph::new(model, &Registry::standard()).unwrap()
}

/// Checks that runs with and without a plan both fail, and say all of `parts`.
fn assert_refused(graph: &Graph, x: NdArray, parts: &[&str]) {
    let session = graph.session().input("x").build(shapetrie::global());
    let planned = session.and_then(|it| it.runner().run(&[x.view()]).map(drop)).unwrap_err();
    assert_eq!(graph.run(Request::new().feed("x", x)).unwrap_err(), planned);
    assert!(parts.iter().all(|part| planned.to_string().contains(part)), "{planned}");
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn faults_give_their_results() {
    for run in [Case::run_op_by_op, Case::run_by_plan, Case::run_rewritten, run_command] {
        for_each_case(&corpus_path("faults/cases"), run);
    }
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn faults_that_must_be_refused() {
    assert!(npy::load_all(corpus_path("faults/files/grouped_shape.npz")).is_err());
    let (_, x) = arrays(&corpus_path("faults/files/fixed_reshape.npz")).remove(0);
    assert_refused(&graph("fixed_reshape"), x.clone(), &[&format!("{:?}", x.dims()), "[2, 2]"]);
    let wide = NdArray::full(&[1], (1_i64 << 32) + 1).unwrap();
    assert_refused(&graph("lookup"), wide, &["4294967297"]);
    assert_refused(&graph("lookup"), NdArray::full(&[1], f32::NAN).unwrap(), &["NaN"]);
    assert_refused(&graph("unused_gather"), NdArray::full(&[1], 7).unwrap(), &["index 7"]);
    let pair = NdArray::zeros(DType::F32, &[1, 2]).unwrap();
    assert_refused(&graph("loss_as_output"), pair, &["anomaly_score", "mean_sqerr_loss"]);
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn faults_that_must_run() {
    assert!(!graph("empty_slots_omitted").run(&mut Request::new()).unwrap().is_empty());
    assert_eq!(graph("onehot_depth_input").run(&mut Request::new()).unwrap()[0].dims(), [2, 3, 2]);
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn faults_that_must_stay_small() {
    for (name, dims) in [("growing_loop", &[1, 1024][..]), ("loop_constants", &[250_000])] {
        let session = graph(name).session().input("x").output("y").target(Target::Firmware);
        let shape = ShapeBuf::new(DType::F32, dims).unwrap();
        let footprint = session.build(shapetrie::global()).unwrap().footprint(&[&shape]).unwrap();
        assert!(footprint.workspace_bytes + footprint.constant_bytes < 4_300_000, "{footprint:?}");
    }

    let (graph, store) = (graph("many_outputs"), GraphStore::new(shapetrie::global()));
    let mut request = Request::new();
    for input in graph.model().placeholders() {
        let dims = input.dims.iter().flatten().map(|&dim| if dim < 0 { 250_000 } else { dim });
        request.feed(&input.name, NdArray::zeros(DType::F32, &Vec::from_iter(dims)).unwrap());
    }
    (0..500).for_each(|index| _ = request.fetch(format!("y{index}")));
    request.limits.bytes = 1 << 20;
    store.register(1, graph).unwrap();
    let error = store.execute(1, &mut request).unwrap_err().to_string();
    assert!(error.contains("limit of 1048576"), "{error}");
}
