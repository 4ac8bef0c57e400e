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
use shapetrie::{
    array::Buffer,
    compile::Compiler,
    ir::kernel,
    runtime::{ImageError, Interpreter},
};
use tflite_cases::{Runs, graph};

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

#[test]
fn every_op_gives_its_results_from_an_image() {
    for_each_folder(&fixtures(), |folder| runs(folder).by_image());
}

#[test]
fn an_image_takes_and_gives_real_numbers() {
    let model = in_project("examples/models/waves.tflite");
    let case = Case::of_files(model.parent().unwrap(), ["square.npz", "square-kind.npz"], [0.; 2]);
    let expected = case.expected[0].1.to_vec::<i8>().unwrap();
    let compiled = Runs { model, cases: vec![case] }.compile();
    let mut memory = Buffer::zeroed(compiled.image().memory_bytes()).unwrap();
    let interpreter = Interpreter::new(compiled.image(), kernel::ALL, memory.get_mut().unwrap());
    let mut interpreter = interpreter.unwrap();

    let mut run = interpreter.plan(&[[1, 128, 1, 1]]).unwrap();
    let wave: [f32; 128] = std::array::from_fn(|at| if at % 20 < 10 { 0.8 } else { -0.8 });
    assert_eq!(
        run.quantize_input(0, &wave[1..]),
        Err(ImageError::Length { needed: 128, found: 127 })
    );
    run.quantize_input(0, &wave).unwrap();
    let (finished, mut shares) = (run.run().unwrap(), [0.; 5]);
    assert_eq!(
        finished.dequantize_output(0, &mut shares),
        Err(ImageError::Length { needed: 4, found: 5 })
    );
    finished.dequantize_output(0, &mut shares[..4]).unwrap();
    assert!(
        expected.iter().map(|&it| (f32::from(it) + 128.) / 256.).eq(shares.into_iter().take(4))
    );
}

#[test]
fn a_residual_block_keeps_two_tensors_alive() {
    let model = graph(&in_project("tests/fixtures/tflite/residuals_int8/model.tflite"));
    let compiled =
        Compiler::new(&model).input("x0", "1x1000x4x5".parse().unwrap()).compile().unwrap();
    let kernels: Vec<_> = compiled.kernels().iter().map(|kernel| kernel.name()).collect();
    assert_eq!(kernels, ["QUANTIZED_CONV", "QUANTIZED_RESIDUAL"]);
    // The input lasts to the end, and so makes a third.
    assert_eq!(compiled.image().workspace_bytes() / 20_000, 3);
}
