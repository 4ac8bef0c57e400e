//! Any bytes that load as a graph, run within small limits: an error or results, by plan or not.

#![no_main]

use libfuzzer_sys::fuzz_target;
use shapetrie::{
    DType, NdArray,
    graph::{Graph, Variable},
    ops::Target,
};

#[path = "../graph_file.rs"]
mod graph_file;
#[path = "../graph_runs.rs"]
mod graph_runs;

/// Small whole numbers, in the declared dims if those are small too.
fn input_for(placeholder: &Variable) -> Option<NdArray> {
    let declared = placeholder.dims.iter().flatten().take(4);
    let dims: Vec<i64> = declared.map(|&dim| if (0..9).contains(&dim) { dim } else { 2 }).collect();
    let array = NdArray::from_fn(&dims, |place| (place % 3) as u8).ok()?;
    array.cast(placeholder.dtype.unwrap_or(DType::F32)).ok()
}

fuzz_target!(|bytes: &[u8]| {
    let Ok(graph) = Graph::load(&bytes.to_vec().into(), &graph_file::REGISTRY) else { return };
    let inputs: Vec<_> = graph.model().placeholders().map_while(input_for).collect();
    graph_runs::check(&graph, &inputs, [Target::Host, Target::Firmware][bytes.len() % 2]);
});
