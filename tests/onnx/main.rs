//! ONNX models, against PyTorch, onnxruntime and the standard's own tests.

#![cfg(feature = "onnx")]

use std::path::{Path, PathBuf};

#[allow(dead_code, reason = "only one of its counts is needed")]
#[path = "../accounts/counting.rs"]
mod counting;
mod exports;
mod files;
#[allow(dead_code, reason = "the rest is for SameDiff graphs")]
#[path = "../support/graph_cases.rs"]
mod graph_cases;
#[allow(dead_code, reason = "the rest is for models that have states")]
#[path = "../support/tflite_cases.rs"]
mod imported_cases;
mod messages;
mod nodes;
mod running;

use graph_cases::Case;

fn fixtures(set: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/onnx").join(set)
}

/// The runs that a folder has, with these relative and absolute tolerances.
fn cases_in(folder: &Path, tolerances: [f64; 2]) -> Vec<Case> {
    let files = (0..).map(|run| [format!("inputs-{run}.npz"), format!("expected-{run}.npz")]);
    let files = files.take_while(|[_, expected]| folder.join(expected).exists());
    files.map(|files| Case::of_files(folder, files, tolerances)).collect()
}

#[track_caller]
fn assert_says(error: impl ToString, parts: &[&str]) {
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}
