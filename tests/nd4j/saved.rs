//! Graphs that ND4J 1.0.0-M2.1 saved, against the results that it gave. `Export.java` makes them.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use shapetrie::{
    DType, NdArray,
    array::Element,
    graph::{Graph, Request},
    ops::{OpClass, Registry, Spelling},
    random::{Algorithm, Distribution, Generator},
};

use crate::{
    exchange,
    graph_cases::{Case, arrays, for_each_case},
};

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/nd4j")
}

#[test]
fn graphs_give_the_results_of_nd4j_op_by_op() {
    for_each_case(&fixtures().join("graphs"), Case::run_op_by_op);
}

#[test]
fn graphs_give_the_results_of_nd4j_by_plan() {
    for_each_case(&fixtures().join("graphs"), Case::run_by_plan);
}

#[test]
fn graphs_survive_being_written_and_stripped() {
    for_each_case(&fixtures().join("graphs"), Case::run_rewritten);
}

#[test]
#[ignore = "reads what `.ci/run nd4j` has ND4J export"]
fn fresh_exports_run_and_agree_with_the_fixtures() {
    let (fresh, committed) = (exchange("exported"), fixtures());
    let names = |root: &Path| -> BTreeSet<_> {
        fs::read_dir(root.join("graphs")).unwrap().map(|it| it.unwrap().file_name()).collect()
    };
    assert_eq!(names(&fresh), names(&committed));
    for_each_case(&fresh.join("graphs"), |case| {
        case.run_op_by_op();
        case.run_by_plan();
        let twin = Case::read(&committed.join("graphs").join(case.folder.file_name().unwrap()));
        assert!(case.names().eq(twin.names()), "{:?}", case.folder);
        case.expected.iter().for_each(|(name, array)| twin.check(name, array));
    });
    check_faults(&fresh);
    check_draws(&fresh);
}

#[test]
fn every_spelling_that_nd4j_can_save_is_in_a_fixture() {
    let registry = Registry::standard();
    let key = |it: Spelling| (it.class() != OpClass::CUSTOM, it.name());
    let mut unused: BTreeSet<_> = registry.iter().map(key).collect();
    for folder in fs::read_dir(fixtures().join("graphs")).unwrap() {
        for node in Case::read(&folder.unwrap().path()).model().nodes {
            node.op.resolve(&registry).map(|it| unused.remove(&key(it)));
        }
    }
    // docs/nd4j.md says why.
    let unsavable = ["alpha_dropout", "imax", "imin", "linspace", "max_pairwise"];
    let excused = unsavable.map(|name| (true, name)).into_iter().chain([(false, "lstmBlock")]);
    assert_eq!(unused, excused.collect());
}

#[test]
fn a_trained_graph_gives_its_prediction_and_loses_its_label_when_stripped() {
    for name in ["trained", "trained_cross_entropy", "other_losses"] {
        let case = Case::read(&fixtures().join("graphs").join(name));
        let graph = Graph::new(case.model(), &Registry::standard()).unwrap();
        assert_eq!(graph.results(&["x_4x3".into()]).unwrap(), ["is_prediction"], "{name}");

        let mut model = case.model();
        model.strip_training();
        assert!(model.placeholders().map(|it| &it.name).eq(["x_4x3"]), "{name}");
        assert_eq!(model.unsupported_ops(&Registry::standard()), []);
    }
}

#[test]
fn the_counter_of_a_java_loop_is_not_among_its_results() {
    let model = Case::read(&fixtures().join("graphs/while_with_if")).model();
    let names: Vec<&str> = model.final_variables().iter().map(|it| &*it.name).collect();
    assert_eq!(names, ["is_alternating_0", "is_alternating_1"]);
    assert_eq!(model.weight_bytes(), 0);
}

#[test]
fn the_faults_of_nd4j_are_not_reproduced() {
    check_faults(&fixtures());
}

/// The calls of `Faults.java`, each with the right elements.
fn check_faults(root: &Path) {
    let right: [(&str, &[f64]); 9] = [
        ("is_negativeStrideOfVector", &[7., 6.]),
        ("is_rangeAfterEllipsis", &[1., 3., 5.]),
        ("is_indexAfterEllipsis", &[1., 3., 5.]),
        ("is_gatherOne", &[1., 1.5]),
        ("is_scatterPermuted", &[2., 3., 1.]),
        ("is_rangeOfLongs", &[4_294_967_296., 4_294_967_297.]),
        ("is_permuteNegative", &[0., 2., 1., 3.]),
        ("is_dropoutByColumns", &[2., 0., 2., 0.]),
        ("is_mergeOfLiveInputs", &[1.]),
    ];
    let case = Case::read(&root.join("faults"));
    let mut request = Request::new();
    case.inputs.iter().for_each(|(name, array)| _ = request.feed(name, array.clone()));
    case.names().for_each(|name| _ = request.fetch(name));
    let ours = Graph::new(case.model(), &Registry::standard()).unwrap().run(&mut request).unwrap();

    let elements = |array: &NdArray| array.cast(DType::F64).unwrap().to_vec::<f64>().unwrap();
    assert_eq!(case.expected.len(), right.len());
    for ((name, right), (own, theirs)) in right.into_iter().zip(&case.expected) {
        assert_eq!((name, right), (&**own, &*elements(&ours[name])));
        assert_ne!(elements(theirs), right, "ND4J has {name} right");
    }
}

#[test]
fn the_released_generator_draws_what_nd4j_draws() {
    check_draws(&fixtures());
}

/// Follows `Draws.java` call for call.
fn check_draws(root: &Path) {
    fn values<T: Element>(draws: &[(String, NdArray)], name: &str) -> Vec<T> {
        draws.iter().find(|(own, _)| own == name).unwrap().1.to_vec().unwrap()
    }
    let draws = &arrays(&root.join("draws.npz"));
    let mut generator = Generator::seeded(119).with_algorithm(Algorithm::Libnd4j);
    assert_eq!(values::<i64>(draws, "first_state"), [generator.root(), generator.node()]);

    let (mut singles, mut doubles) = ([0_f32; 9], [0_f64; 9]);
    generator.fill_uniform(&mut singles, 0., 1.);
    assert_eq!(values::<f32>(draws, "uniform_f32"), singles);
    generator.fill_uniform(&mut doubles, -2., 3.);
    assert_eq!(values::<f64>(draws, "uniform_f64"), doubles);
    generator.fill(&mut singles, Distribution::Bernoulli { p: 0.5 });
    assert_eq!(values::<f32>(draws, "bernoulli"), singles);
    generator.fill(&mut singles, Distribution::Gaussian { mean: 1., sd: 2. });
    for (theirs, ours) in values::<f32>(draws, "gaussian").into_iter().zip(singles) {
        assert!((theirs - ours).abs() < 1e-5, "{ours} is not {theirs}");
    }
    singles.fill(1.);
    generator.fill(&mut singles, Distribution::InvertedDropout { keep: 0.5 });
    assert_eq!(values::<f32>(draws, "inverted_dropout"), singles);
    assert_eq!(values::<i64>(draws, "middle_state"), [generator.root(), generator.node()]);

    assert_eq!(values::<i32>(draws, "next_int"), [generator.draw::<i32>(), generator.draw()]);
    assert_eq!(values::<i64>(draws, "next_long"), [generator.draw::<i64>(), generator.draw()]);
    assert_eq!(values::<f32>(draws, "next_float"), [generator.draw::<f32>(), generator.draw()]);
    assert_eq!(values::<f64>(draws, "next_double"), [generator.draw::<f64>(), generator.draw()]);
    assert_eq!(values::<i64>(draws, "last_state"), [generator.root(), generator.node()]);
}
