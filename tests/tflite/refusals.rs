//! Models that are unsupported or damaged, and inputs that do not suit a model.

use std::fs;

use shapetrie::{
    DType, NdArray,
    graph::{Graph, LoadError, Model, Request, RunError},
    ops::Registry,
};

use crate::{assert_says, in_project, tflite_cases::graph};

fn read(bytes: &[u8]) -> Result<Model, LoadError> {
    Model::read(&bytes.to_vec().into())
}

fn waves() -> Vec<u8> {
    fs::read(in_project("examples/models/waves.tflite")).unwrap()
}

#[test]
fn all_that_is_unsupported_is_named_at_once_with_what_to_do() {
    let file = fs::read(in_project("tests/fixtures/tflite/unsupported.tflite")).unwrap();
    let Err(LoadError::UnsupportedTflite(sentences)) = read(&file) else { panic!("not refused") };
    let expected = [
        ["custom ops (\"Whiten\\u{1b}[2J\")", "in your own code"],
        ["builtin ops (L2_NORMALIZATION)", "rewrite those layers"],
        ["hybrid ops", "(FULLY_CONNECTED): convert with a representative dataset"],
        ["sparse tensors", "convert without"],
        ["uint8 tensors (in ADD)", "TFLITE_BUILTINS_INT8"],
        ["int16 tensors (in ADD)", "TFLITE_BUILTINS_INT8"],
    ];
    assert_eq!(sentences.len(), expected.len(), "{sentences:?}");
    sentences.iter().zip(expected).for_each(|(sentence, parts)| assert_says(sentence, &parts));
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let file = waves();
    // The last bytes are padding.
    for len in 8..file.len() - 8 {
        assert_says(read(&file[..len]).unwrap_err(), &["TFLite", "truncated"]);
    }
}

#[test]
fn a_file_with_any_byte_changed_is_refused_or_runs() {
    let (file, registry) = (waves(), Registry::standard());
    let wave = NdArray::zeros(DType::I8, &[1, 16, 1, 1]).unwrap();
    let runs = |place: &usize| {
        let mut changed = file.clone();
        changed[*place] ^= [0x01, 0x80, 0xff][place % 3];
        let graph = read(&changed).and_then(|model| Graph::new(model, &registry));
        graph.is_ok_and(|graph| graph.run(Request::new().feed("wave", wave.clone())).is_ok())
    };
    let count = (0..file.len()).filter(runs).count();
    assert!((file.len() / 4..file.len() * 3 / 4).contains(&count), "{count} ran");
}

#[test]
fn a_model_is_read_at_any_alignment() {
    let file = fs::read(in_project("tests/fixtures/tflite/products_float32/model.tflite")).unwrap();
    let shifted = shapetrie::array::Buffer::from([&[0], &file[..]].concat());
    assert_eq!(Model::read(&shifted.slice(1..file.len() + 1).unwrap()), read(&file));
}

#[test]
fn an_axis_that_is_not_open_changes_only_on_request() {
    let graph = graph(&in_project("examples/models/waves.tflite"));
    let mut request = Request::new();
    request.feed("wave", NdArray::zeros(DType::I8, &[3, 50, 2, 1]).unwrap());
    assert!(matches!(graph.run(&mut request), Err(RunError::InputDims { .. })));
    request.resize = true;
    assert_eq!(graph.run(&mut request).unwrap().iter().next().unwrap().array.dims(), [3, 4]);
}
