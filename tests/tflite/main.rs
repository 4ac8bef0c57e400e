//! TFLite models from `oracle/generate.py`, against the results of TensorFlow Lite Micro.

#![cfg(feature = "std")]

use std::path::{Path, PathBuf};

#[cfg(feature = "cli")]
mod commands;
#[allow(dead_code, reason = "the rest is for SameDiff graphs")]
#[path = "../support/graph_cases.rs"]
mod graph_cases;
mod refusals;
#[path = "../support/tflite_cases.rs"]
mod tflite_cases;

use graph_cases::{Case, for_each_folder};
use tflite_cases::Runs;

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// `TFLITE_FIXTURES` may name a folder that was generated with another seed.
fn fixtures() -> PathBuf {
    std::env::var_os("TFLITE_FIXTURES").map_or(in_project("tests/fixtures/tflite"), PathBuf::from)
}

fn runs(folder: &Path) -> Runs {
    let files = |run| [format!("inputs-{run}.npz"), format!("expected-{run}.npz")];
    let cases = [0, 1].map(|run| Case::of_files(folder, files(run), [1e-5; 2]));
    Runs { model: folder.join("model.tflite"), cases: cases.into() }
}

#[track_caller]
fn assert_says(message: impl ToString, parts: &[&str]) {
    let message = message.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

#[test]
fn every_op_gives_its_results_op_by_op() {
    for_each_folder(&fixtures(), |folder| runs(folder).op_by_op());
}

#[test]
fn every_op_gives_its_results_by_plan() {
    for_each_folder(&fixtures(), |folder| runs(folder).by_plan());
}
