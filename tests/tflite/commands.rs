//! The command line on TFLite models.

use std::{fs, process::Command};

use serde_json::{Value, json};
use shapetrie::{NdArray, npy};
use tempfile::TempDir;

use crate::{assert_says, in_project};

/// A folder in which the example model has a name that tells nothing of its format.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (from, to) in [("waves.tflite", "model"), ("square.npz", "square.npz")] {
        fs::copy(in_project("examples/models").join(from), folder.path().join(to)).unwrap();
    }
    folder
}

/// What a command prints on stdout if it succeeds, and else on stderr.
fn run(folder: &TempDir, line: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shapetrie"));
    let done = command.args(line.split(' ')).current_dir(folder).output().unwrap();
    let [stdout, stderr] = [done.stdout, done.stderr].map(|it| String::from_utf8(it).unwrap());
    if done.status.success() { Ok(stdout) } else { Err(stderr) }
}

#[test]
fn inspect_shows_the_scales() {
    let folder = folder();
    let input = "\"wave\" int8 [-1, -1, 1, 1], scale 0.01, zero point 0";
    assert_says(run(&folder, "inspect model").unwrap(), &["TFLite", input, "QuantizedConv"]);
    let facts: Value =
        serde_json::from_str(&run(&folder, "inspect model --json").unwrap()).unwrap();
    let (format, output) = (&facts["format"], &facts["outputs"][0]);
    assert_eq!(
        json!([format, output["scale"], output["zero_point"]]),
        json!(["tflite", 1. / 256., -128])
    );
}

#[test]
fn convert_does_not_make_a_flatgraph_of_it() {
    let folder = folder();
    assert_says(run(&folder, "convert model out.fb").unwrap_err(), &["shapetrie compile"]);
    assert!(!folder.path().join("out.fb").exists());
}

#[test]
fn real_numbers_are_quantised_on_request_for_a_model_and_its_image() {
    let folder = folder();
    let wave = NdArray::from_fn(&[1, 100, 1, 1], |at| if at % 20 < 10 { 1. } else { -1_f64 });
    npy::save(folder.path().join("wave.npy"), &wave.unwrap()).unwrap();
    run(&folder, "compile model image.stm --input wave=1x64..256x1x1").unwrap();
    let [direct, compiled] = ["model", "image.stm"].map(|model| {
        let line = format!("run {model} --input wave=wave.npy --out kind.npy");
        assert_says(run(&folder, &line).unwrap_err(), &["scale 0.01", "--real quantises it"]);
        run(&folder, &format!("{line} --real")).unwrap();
        npy::load(folder.path().join("kind.npy")).unwrap().to_vec::<f32>().unwrap()
    });
    assert!(direct == compiled && (0.9..1.).contains(&direct[1]), "{direct:?} and {compiled:?}");
}

#[test]
fn size_takes_a_range_of_lengths() {
    let folder = folder();
    let workspace = |dims: &str| {
        let report = run(&folder, &format!("size model --input wave={dims} --json")).unwrap();
        serde_json::from_str::<Value>(&report).unwrap()["workspace_bytes"].as_u64().unwrap()
    };
    assert!(workspace("1x64x1x1") < workspace("1x64..256x1x1"));
}
