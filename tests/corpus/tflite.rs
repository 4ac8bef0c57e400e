//! Real TFLite models, with the results that TensorFlow Lite Micro gives.

use std::{fs, path::Path};

use serde_json::Value;
use shapetrie::graph::{FileError, LoadError, Model};

use crate::{
    corpus_path,
    graph_cases::{Case, for_each_folder},
    tflite_cases::Runs,
};

fn for_each_case(check: impl Fn(&Runs)) {
    for_each_folder(&corpus_path("tflite/cases"), |folder: &Path| {
        let case: Value =
            serde_json::from_slice(&fs::read(folder.join("case.json")).unwrap()).unwrap();
        let model = corpus_path("tflite").join(case["model"].as_str().unwrap());
        check(&Runs { model, cases: vec![Case::read(folder)] });
    });
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn tflite_models_give_their_results_by_plan() {
    for_each_case(Runs::by_plan);
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn tflite_models_give_their_results_op_by_op() {
    for_each_case(Runs::op_by_op);
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn tflite_models_give_their_results_from_an_image() {
    for_each_case(Runs::by_image);
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn tflite_images_are_no_larger_than_their_models() {
    for_each_case(|runs| {
        let (image, model) = (runs.compile(), fs::read(&runs.model).unwrap());
        let sizes = [image.image().bytes().len(), model.len()];
        assert!(sizes[0] <= sizes[1], "{:?}: {sizes:?}", runs.model);
    });
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn tflite_models_that_are_unsupported_are_refused_by_name() {
    let files: Vec<_> = fs::read_dir(corpus_path("tflite/refuse")).unwrap().collect();
    assert!(!files.is_empty());
    for path in files.into_iter().map(|entry| entry.unwrap().path()) {
        match Model::open(&path) {
            Err(FileError::Graph(error @ LoadError::UnsupportedTflite(_))) => println!("{error}"),
            other => panic!("{path:?}: {:?}", other.map(|_| "a model")),
        }
    }
}
