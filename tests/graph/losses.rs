//! Graphs with loss ops, most of which the registry lacks.

use shapetrie::{
    DType::F32,
    graph::{Graph, Model, OpRef, Request},
    ops::{OpClass, Registry},
};

use crate::{assert_says, load, model, names, wave};

/// "y" is the root of a loss of "hidden" against "x", or against a label.
fn scoring(has_label: bool) -> Model {
    let mut model = model(F32, |builder, x| {
        let hidden = builder.op("tanh", [x]);
        builder.name(hidden, "hidden");
        let target = if has_label { builder.open_placeholder("label", F32) } else { x };
        let loss = builder.op("subtract", [hidden, target]);
        builder.name(loss, "loss");
        builder.op("sqrt", [loss])
    });
    model.nodes[1].op = OpRef::new(OpClass::CUSTOM, 0, "huber_loss");
    model
}

fn run(graph: &Graph, fed: &[&str], wanted: &[&str]) -> Result<String, String> {
    let mut request = Request::new();
    fed.iter().for_each(|&name| _ = request.feed(name, wave(&[2])));
    wanted.iter().for_each(|&name| _ = request.fetch(name));
    graph.run(&mut request).map(|it| names(&it).join(" ")).map_err(|it| it.to_string())
}

#[test]
fn a_graph_says_what_it_leaves_out_and_keeps_it_in_its_model() {
    let graph = load(&scoring(false));
    let left_out: Vec<_> = graph.left_out().iter().map(|it| (&*it.name, &*it.op.name)).collect();
    assert_eq!(left_out, [("loss", "huber_loss"), ("y", "huber_loss")]);
    assert_eq!(graph.model().nodes.len(), 3);
}

#[test]
fn a_result_that_needs_the_op_names_it() {
    let graph = load(&scoring(false));
    assert_eq!(run(&graph, &["x"], &["hidden"]).unwrap(), "hidden");
    assert_eq!(run(&graph, &["loss"], &["y"]).unwrap(), "y");
    for wanted in [&["y"][..], &["hidden", "y"], &[]] {
        assert_says(run(&graph, &["x"], wanted).unwrap_err(), &["\"y\"", "huber_loss"]);
    }
}

#[test]
fn default_results_pass_over_a_loss_that_is_for_training() {
    let mut declared = scoring(false);
    declared.losses.push("y".into());
    assert_eq!(run(&load(&declared), &["x"], &[]).unwrap(), "hidden");
    let labelled = load(&scoring(true));
    assert_eq!(run(&labelled, &["x"], &[]).unwrap(), "hidden");
    assert_eq!(run(&labelled, &["x", "label"], &[]).unwrap(), "hidden");
    assert_says(run(&labelled, &["x"], &["y"]).unwrap_err(), &["huber_loss"]);
}

#[test]
fn a_declared_loss_that_runs_is_a_default_result_only_with_its_labels() {
    let supported = |has_label: bool, is_declared: bool| {
        let mut model = scoring(has_label);
        let op = Registry::standard().find("softmax_cross_entropy_loss_with_logits").unwrap();
        model.nodes[1].op = OpRef::new(op.class(), op.number(), op.name());
        model.losses.extend(is_declared.then(|| "y".into()));
        load(&model)
    };
    assert_eq!(run(&supported(true, true), &["x"], &[]).unwrap(), "hidden");
    assert_eq!(run(&supported(true, true), &["x", "label"], &[]).unwrap(), "y");
    assert_eq!(run(&supported(false, true), &["x"], &[]).unwrap(), "hidden");
    assert_eq!(run(&supported(false, true), &["x"], &["y"]).unwrap(), "y");
    assert_eq!(run(&supported(false, false), &["x"], &[]).unwrap(), "y");
}

#[test]
fn stripping_gives_what_it_removed() {
    let removed = scoring(true).strip_training();
    assert_eq!(removed.iter().map(|it| &it.name).collect::<Vec<_>>(), ["label", "loss", "y"]);
}
