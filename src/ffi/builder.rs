//! Making a graph node by node.

use alloc::{collections::BTreeMap, string::String, vec::Vec};
use core::ffi::c_char;

use super::{
    arrays::st_array,
    boundary::{
        In, Out, Outcome, array, call, fail, give,
        objects::{self, Exclusive},
    },
    graphs::st_graph,
    ops::{args_of, op_named, registry, st_args},
    shapes::st_dtype,
    status::{ST_BAD_INPUT, st_status},
};
use crate::{
    DType,
    graph::{Graph, GraphBuilder, LoadError, Var},
};

/// A graph in the making, for one call at a time. Its variables go by their names.
pub type st_builder = u64;

struct Builder {
    graph: GraphBuilder<'static>,
    variables: BTreeMap<String, Var>,
}

objects::kinds!(Builder => Exclusive<Builder>);

impl Builder {
    fn new() -> Self {
        Self { graph: GraphBuilder::new(registry()), variables: BTreeMap::new() }
    }
}

/// Adds what `make` makes of the variables named `inputs`, under the names `outputs`.
fn add(
    builder: st_builder,
    inputs: &[&str],
    outputs: &[&str],
    make: impl FnOnce(&mut GraphBuilder<'static>, &[Var]) -> Vec<Var>,
) -> Outcome {
    objects::with(builder, |Builder { graph, variables }| {
        let absent = |name| fail(ST_BAD_INPUT, format_args!("there is no variable {name:?}"));
        let find =
            |&name: &&str| variables.get(name).copied().ok_or_else(|| absent(String::from(name)));
        let inputs = inputs.iter().map(find).collect::<Outcome<Vec<_>>>()?;
        if let Some(&name) = outputs.iter().find(|&&name| variables.contains_key(name)) {
            return Err(LoadError::RepeatedName(name.into()).into());
        }
        for (variable, &name) in make(graph, &inputs).into_iter().zip(outputs) {
            variables.insert(name.into(), graph.name(variable, name));
        }
        Ok(())
    })
}

/// A builder of an empty graph.
#[unsafe(no_mangle)]
pub extern "C" fn st_builder_create(builder: Out<st_builder>) -> st_status {
    give(builder, || objects::insert_exclusive(Builder::new()))
}

/// Adds an input, with -1 for each dim that may change.
#[unsafe(no_mangle)]
pub extern "C" fn st_builder_placeholder(
    builder: st_builder,
    name: In<c_char>,
    dtype: st_dtype,
    dims: In<i64>,
    rank: usize,
) -> st_status {
    call(|| {
        let (name, dtype, dims) = (name.text()?, DType::from_code(dtype)?, dims.list(rank)?);
        add(builder, &[], &[name], |graph, _| [graph.placeholder(name, dtype, dims)].into())
    })
}

/// Adds a copy of an array as a weight.
#[unsafe(no_mangle)]
pub extern "C" fn st_builder_weight(
    builder: st_builder,
    name: In<c_char>,
    array: st_array,
) -> st_status {
    call(|| {
        let (name, array) = (name.text()?, array::get(array)?.frozen()?);
        add(builder, &[], &[name], |graph, _| [graph.weight(name, array)].into())
    })
}

/// Adds an op, and names its first `output_count` outputs. `args` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn st_builder_op(
    builder: st_builder,
    op: In<c_char>,
    args: In<st_args>,
    inputs: In<In<c_char>>,
    input_count: usize,
    outputs: In<In<c_char>>,
    output_count: usize,
) -> st_status {
    call(|| {
        let (op, args) = (op_named(&op)?, args_of(&args)?);
        let (inputs, outputs) = (inputs.texts(input_count)?, outputs.texts(output_count)?);
        add(builder, &inputs, &outputs, |graph, inputs| graph.apply(op, inputs, args, output_count))
    })
}

/// Adds a call of the graph that `st_function_link` will link under the name `callee`. Each output
/// has a name and a dtype.
#[unsafe(no_mangle)]
pub extern "C" fn st_builder_call(
    builder: st_builder,
    callee: In<c_char>,
    inputs: In<In<c_char>>,
    input_count: usize,
    outputs: In<In<c_char>>,
    dtypes: In<st_dtype>,
    output_count: usize,
) -> st_status {
    call(|| {
        let dtypes = dtypes.list(output_count)?.iter().map(|&code| DType::from_code(code));
        let (callee, dtypes) = (callee.text()?, dtypes.collect::<Result<Vec<_>, _>>()?);
        let (inputs, outputs) = (inputs.texts(input_count)?, outputs.texts(output_count)?);
        add(builder, &inputs, &outputs, |graph, inputs| graph.call(callee, inputs, &dtypes))
    })
}

/// Checks and gives the graph. Whether or not that succeeds, the builder is empty again.
#[unsafe(no_mangle)]
pub extern "C" fn st_builder_finish(builder: st_builder, graph: Out<st_graph>) -> st_status {
    give(graph, || {
        let built = objects::with(builder, |it| Ok(core::mem::replace(it, Builder::new())))?;
        objects::insert(Graph::new(built.graph.finish()?, registry())?)
    })
}
