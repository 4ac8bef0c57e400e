//! What the targets for imported formats share.

use shapetrie::{
    NdArray,
    graph::{Graph, Model, Variable},
    ops::Target,
};

use crate::{graph_file, graph_runs};

/// The most elements that an input is given.
const MAX_ELEMENTS: i64 = 4096;

/// Small whole numbers in the declared dims, with 8 for an open axis.
fn input_for(placeholder: &Variable) -> Option<NdArray> {
    let dims = placeholder.dims.iter().flatten().map(|&dim| if dim < 0 { 8 } else { dim });
    let dims: Vec<i64> = dims.collect();
    dims.iter()
        .try_fold(1, |len, &dim| dim.max(1).checked_mul(len).filter(|&it| it <= MAX_ELEMENTS))?;
    NdArray::from_fn(&dims, |place| (place % 3) as u8).ok()?.cast(placeholder.dtype?).ok()
}

/// A file gives a printable error, or a model that runs alike by plan and op by op.
pub fn check(file: Vec<u8>) {
    let target = [Target::Host, Target::Firmware][file.len() % 2];
    let Some(model) = graph_file::printable(Model::read(&file.into())) else { return };
    let Some(graph) = graph_file::printable(Graph::new(model, &graph_file::REGISTRY)) else {
        return;
    };
    let inputs: Vec<_> = graph.model().placeholders().map_while(input_for).collect();
    graph_runs::check(&graph, &inputs, target);
}
