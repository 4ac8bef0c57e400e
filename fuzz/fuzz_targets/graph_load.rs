//! Any bytes as a graph file: an error that is safe to print, or a model that survives writing.

#![no_main]

use libfuzzer_sys::fuzz_target;
use shapetrie::graph::{Graph, Model};

#[path = "../graph_file.rs"]
mod graph_file;

use graph_file::{REGISTRY, printable};

fuzz_target!(|bytes: &[u8]| {
    let Some(mut model) = printable(Model::read(&bytes.to_vec().into())) else { return };
    let is_sound = printable(Graph::new(model.clone(), &REGISTRY)).is_some();
    if let Some(written) = printable(model.to_bytes()) {
        let again = Model::read(&written.clone().into()).expect("what was written can be read");
        assert!(again.to_bytes().expect("it was written once") == written, "writing is not stable");
        assert_eq!(Graph::new(again, &REGISTRY).is_ok(), is_sound);
    }
    assert!(!model.dot().to_string().contains('\x1b'));
    model.strip_training();
    printable(Graph::new(model, &REGISTRY));
});
