//! Any bytes as a TFLite model: a printable error, or a model that runs alike by plan and op by op.

#![no_main]

use libfuzzer_sys::fuzz_target;

#[path = "../graph_file.rs"]
mod graph_file;
#[path = "../graph_runs.rs"]
mod graph_runs;
#[path = "../imported.rs"]
mod imported;

fuzz_target!(|bytes: &[u8]| {
    let mut file = bytes.to_vec();
    let Some(identifier) = file.get_mut(4..8) else { return };
    identifier.copy_from_slice(b"TFL3");
    imported::check(file);
});
