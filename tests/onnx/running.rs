//! How imported graphs run: defaults, loops and their limits, and fusions that fall back.

use shapetrie::{
    NdArray,
    graph::{Graph, Request, RunError},
};

use crate::{assert_says, messages::*};

fn vector(values: &[f32]) -> NdArray {
    NdArray::from_slice(&[values.len() as i64], values).unwrap()
}

fn run(graph: &Graph, inputs: &[(&str, NdArray)]) -> Result<Vec<f32>, RunError> {
    let mut request = Request::new();
    request.limits.iterations = 100;
    inputs.iter().for_each(|(name, array)| _ = request.feed(*name, array.clone()));
    Ok(graph.run(&mut request)?.into_iter().next().unwrap().array.to_vec().unwrap())
}

#[test]
fn an_initializer_is_the_default_of_an_input() {
    let graph = graph(&[("x", FLOAT), ("w", FLOAT)], &[node("Add", &["x", "w"], &["y"])], &["y"]);
    let (graph, x) = (graph.storing(floats("w", &[], &[10.])).load(), ("x", vector(&[1.])));
    assert_eq!(run(&graph, std::slice::from_ref(&x)), Ok(vec![11.]));
    assert_eq!(run(&graph, &[x, ("w", vector(&[20.]))]), Ok(vec![21.]));
}

/// Doubles `x` for as many turns as `count` names, or for ever.
fn doubling(count: &str) -> Graph {
    let inputs = [("turn", INT64), ("is_on", BOOL), ("sum", FLOAT)];
    let body = graph(&inputs, &[node("Add", &["sum", "sum"], &["next"])], &["is_on", "next"]);
    let nodes = [
        node("Size", &["x"], &["len"]),
        node("Loop", &[count, "", "x"], &["y"]).with_graph("body", body),
    ];
    graph(&[("x", FLOAT)], &nodes, &["y"]).load()
}

#[test]
fn a_loop_that_shapes_count_is_planned() {
    let mut runner =
        doubling("len").session().input("x").build(shapetrie::global()).unwrap().runner();
    for len in [1, 3] {
        let x = vector(&vec![1.; len]);
        let inputs = [x.view()];
        let results = runner.run(&inputs).unwrap();
        assert!(results.is_planned());
        assert_eq!(results.get(0).unwrap().get::<f32>(&[0]), Ok((1 << len) as f32));
    }
}

#[test]
fn an_endless_loop_meets_the_limit() {
    let (graph, x) = (doubling(""), vector(&[1.]));
    let error = run(&graph, &[("x", x.clone())]).unwrap_err();
    assert!(matches!(error, RunError::IterationLimit { limit: 100, .. }), "{error}");
    let mut limits = Request::new().limits;
    limits.iterations = 5000;
    let session = graph.session().input("x").limits(limits).build(shapetrie::global()).unwrap();
    assert!(matches!(session.runner().run(&[x.view()]), Err(RunError::IterationLimit { .. })));
}

#[test]
fn a_failure_in_a_branch_names_both_nodes() {
    let branch = || graph(&[], &[node("Gather", &["x", "index"], &["inner"])], &["inner"]);
    let choice = node("If", &["flag"], &["y"])
        .with_graph("then_branch", branch())
        .with_graph("else_branch", branch());
    let graph = graph(&[("x", FLOAT), ("index", INT64), ("flag", BOOL)], &[choice], &["y"]).load();
    let inputs = [
        ("x", vector(&[1.])),
        ("index", NdArray::scalar(1_i64).unwrap()),
        ("flag", NdArray::scalar(true).unwrap()),
    ];
    assert_says(
        run(&graph, &inputs).unwrap_err(),
        &[r#""y""#, r#"in node "inner" (Gather): index 1 is out of range"#],
    );
}

#[test]
fn a_fusion_ignores_nothing_that_is_fed() {
    let nodes = [
        node("Div", &["x", "root"], &["scaled"]),
        node("Erf", &["scaled"], &["curve"]),
        node("Add", &["curve", "one"], &["gate"]),
        node("Mul", &["x", "gate"], &["gated"]),
        node("Mul", &["gated", "half"], &["y"]),
    ];
    let constants = [("root", 2_f32.sqrt()), ("one", 1.), ("half", 0.5)];
    let graph = graph(&[("x", FLOAT)], &nodes, &["y"]);
    let graph = constants
        .iter()
        .fold(graph, |it, (name, value)| it.storing(floats(name, &[], &[*value])))
        .load();
    assert_eq!(graph.model().nodes.len(), 1);
    let x = || ("x", vector(&[10.]));
    assert_eq!(run(&graph, &[x()]), Ok(vec![10.]));
    assert_eq!(run(&graph, &[x(), ("half", NdArray::scalar(2_f32).unwrap())]), Ok(vec![40.]));
    assert!(matches!(
        run(&graph, &[x(), ("gate", vector(&[1.]))]),
        Err(RunError::UnknownInput { .. })
    ));
}

#[test]
fn an_imported_model_is_not_saved_as_a_flat_graph() {
    assert!(doubling("len").model().to_bytes().is_err());
}
