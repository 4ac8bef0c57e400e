//! Loading and inspecting graphs.

use core::ffi::c_char;

use super::{
    boundary::{In, Loan, Out, Outcome, call, fail, give, objects, st_memory},
    ops::registry,
    shapes::st_dtype,
    status::{ST_NOT_FOUND, st_status},
};
use crate::{
    DType,
    graph::{Graph, VarId, Variable},
};

/// A graph that has been checked. It never changes, and threads may share it.
pub type st_graph = u64;

objects::kinds!(Graph => Graph);

/// The address of a variable: an output of a node, or index 0 of one that no node makes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct st_address {
    /// The node's id.
    pub node: i32,
    /// Which of its outputs.
    pub index: i32,
}

impl From<st_address> for VarId {
    fn from(address: st_address) -> Self {
        Self::new(address.node, address.index)
    }
}

impl From<VarId> for st_address {
    fn from(VarId { node, index }: VarId) -> Self {
        Self { node, index }
    }
}

/// Reads a model in lent memory, which must not change. Weights that are aligned and little-endian
/// are used where they lie, such as in flash. Without an operating system it must be a FlatGraph.
#[unsafe(no_mangle)]
pub extern "C" fn st_graph_load(file: In<st_memory>, graph: Out<st_graph>) -> st_status {
    let loan = Loan::take(&file);
    give(graph, || objects::insert(Graph::load(&loan?.into_buffer(), registry())?))
}

/// Reads a model's file, whose format is known by its content.
#[cfg(feature = "std")]
#[unsafe(no_mangle)]
pub extern "C" fn st_graph_open(path: In<c_char>, graph: Out<st_graph>) -> st_status {
    give(graph, || {
        objects::insert(Graph::new(crate::graph::Model::open(path.path()?)?, registry())?)
    })
}

/// Writes a FlatGraph file, which is replaced whole or left as it was. Of a graph from
/// `st_graph_load`, it lacks the properties that only ND4J reads.
#[cfg(feature = "std")]
#[unsafe(no_mangle)]
pub extern "C" fn st_graph_save(graph: st_graph, path: In<c_char>) -> st_status {
    call(|| Ok(objects::get::<Graph>(graph)?.model().save(path.path()?)?))
}

/// The size of a graph.
#[repr(C)]
pub struct st_graph_info {
    /// Its nodes.
    pub nodes: usize,
    /// Its inputs.
    pub placeholders: usize,
    /// The bytes of its stored arrays.
    pub weight_bytes: usize,
}

/// Describes a graph.
#[unsafe(no_mangle)]
pub extern "C" fn st_graph_inspect(graph: st_graph, info: Out<st_graph_info>) -> st_status {
    give(info, || {
        let graph = objects::get::<Graph>(graph)?;
        let (model, nodes) = (graph.model(), graph.model().nodes.len());
        let (placeholders, weight_bytes) = (model.placeholders().count(), model.weight_bytes());
        Ok(st_graph_info { nodes, placeholders, weight_bytes })
    })
}

fn placeholder(graph: &Graph, index: usize) -> Outcome<&Variable> {
    let absent = || fail(ST_NOT_FOUND, format_args!("the graph has no placeholder {index}"));
    graph.model().placeholders().nth(index).ok_or_else(absent)
}

/// What a graph declares of an input.
#[repr(C)]
pub struct st_placeholder_info {
    /// `rank` dims, with -1 for one that may change; null if none are declared. They are the
    /// graph's, and last until its handle is destroyed.
    pub dims: *const i64,
    /// Their number.
    pub rank: usize,
    /// Its address.
    pub address: st_address,
    /// Its dtype, or 0 if none is declared.
    pub dtype: st_dtype,
}

/// Describes an input.
#[unsafe(no_mangle)]
pub extern "C" fn st_graph_placeholder(
    graph: st_graph,
    index: usize,
    info: Out<st_placeholder_info>,
) -> st_status {
    give(info, || {
        let graph = objects::get::<Graph>(graph)?;
        let Variable { id, dtype, dims, .. } = placeholder(&graph, index)?;
        let (dims, rank) =
            dims.as_ref().map_or((core::ptr::null(), 0), |it| (it.as_ptr(), it.len()));
        Ok(st_placeholder_info {
            dims,
            rank,
            address: (*id).into(),
            dtype: dtype.map_or(0, DType::code),
        })
    })
}

/// The name of an input.
#[unsafe(no_mangle)]
pub extern "C" fn st_graph_placeholder_name(
    graph: st_graph,
    index: usize,
    text: Out<c_char>,
    capacity: usize,
    length: Out<usize>,
) -> st_status {
    call(|| text.write_text(capacity, &length, &placeholder(&*objects::get(graph)?, index)?.name))
}

/// The scale and zero point of a variable, for `st_quantize` and `st_dequantize`. Fails with
/// `ST_NOT_FOUND` unless there is a variable of that name with one scale.
#[unsafe(no_mangle)]
pub extern "C" fn st_graph_quantization(
    graph: st_graph,
    name: In<c_char>,
    scale: Out<f32>,
    zero_point: Out<i32>,
) -> st_status {
    call(|| {
        let (graph, name) = (objects::get::<Graph>(graph)?, name.text()?);
        let absent = || fail(ST_NOT_FOUND, format_args!("no variable {name:?} has one scale"));
        let found = graph.model().quantization(name).ok_or_else(absent)?;
        zero_point.check()?;
        scale.write(found.scale)?;
        zero_point.write(found.zero_point)
    })
}

/// A sentence on a variable that the graph cannot compute, as it needs a loss or gradient op that is
/// not supported. An `index` past the last such variable fails with `ST_NOT_FOUND`.
#[unsafe(no_mangle)]
pub extern "C" fn st_graph_left_out(
    graph: st_graph,
    index: usize,
    text: Out<c_char>,
    capacity: usize,
    length: Out<usize>,
) -> st_status {
    call(|| {
        let graph = objects::get::<Graph>(graph)?;
        let absent =
            || fail(ST_NOT_FOUND, format_args!("the graph leaves out no variable {index}"));
        text.write_text(capacity, &length, graph.left_out().get(index).ok_or_else(absent)?)
    })
}
