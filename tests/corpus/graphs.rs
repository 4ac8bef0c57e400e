//! Real SameDiff graphs, each with its inputs and the results that it must give.

use std::process::Command;

use crate::{
    corpus_path,
    graph_cases::{Case, arrays, for_each_case},
};

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn graphs_give_their_results_op_by_op() {
    for_each_case(&corpus_path("graphs"), Case::run_op_by_op);
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn graphs_give_their_results_by_plan() {
    for_each_case(&corpus_path("graphs"), Case::run_by_plan);
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn graphs_survive_being_written_and_stripped() {
    for_each_case(&corpus_path("graphs"), Case::run_rewritten);
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn graphs_give_their_results_from_the_command_line() {
    for_each_case(&corpus_path("graphs"), run_command);
}

/// Runs a case with `shapetrie run`, for its expected results and for the default ones.
pub fn run_command(case: &Case) {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.npz");
    let run = |names: Vec<&String>| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shapetrie"));
        command.arg("run").arg(case.folder.join("graph.fb")).arg("--out").arg(&out);
        command.args(case.resize.then_some("--resize"));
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
