//! From the bytes of a file to a [`Model`].

use alloc::{collections::BTreeSet, format, vec, vec::Vec};
use std::{io::Read, path::Path};

use super::{
    external::ExternalData,
    import::Importer,
    problem::Feature,
    proto, source,
    step::{Call, Network, Step, Value},
    tensor::Declaration,
};
use crate::graph::{
    FileError, LoadError, Model, ModelFormat, Node, Stored, Typed, VarId, Variable, VariableKind,
};

/// Protobuf's own limit. Larger models keep their weights in external data.
const MAX_BYTES: u64 = i32::MAX as u64;

/// The newest opset whose operators have been checked.
const LATEST_OPSET: i64 = 29;

/// Imports the `len` bytes of a model. Its external data is looked for beside `path`.
pub fn read(reader: &mut dyn Read, len: u64, path: Option<&Path>) -> Result<Model, FileError> {
    if len > MAX_BYTES {
        return Err(LoadError::TooLarge { bytes: len }.into());
    }
    let invalid = |fault: &str| LoadError::InvalidOnnx(fault.into());
    let proto::Model { graph, opsets } = source::decode(reader, len as usize)?;
    let graph = graph.ok_or_else(|| invalid("it has no graph"))?;
    if opsets.is_empty() {
        return Err(invalid("it names no opset, and may be truncated").into());
    }
    let standard = opsets.iter().filter(|opset| proto::is_standard(&opset.domain));
    let opset = standard.map(|opset| opset.version).max().unwrap_or(0);

    let mut importer = Importer::new(&graph, opset, ExternalData::beside(path));
    if opset > LATEST_OPSET {
        importer
            .problems
            .refuse(Feature::Opset, format!("{opset}, as {LATEST_OPSET} is the latest"));
    }
    let network = importer.import(&graph);
    let Importer { values, mut defaults, problems, external, .. } = importer;
    problems.into_result()?;
    if network.outputs.is_empty() {
        return Err(invalid("it has no outputs").into());
    }
    let model = assemble(network, values, |input| defaults.remove(&input));
    Ok(Model { data_files: external.into_paths(), ..model })
}

/// Nodes are numbered from 1, and the variables that no node makes from -1 down.
fn assemble(
    Network { inputs, steps, outputs }: Network,
    values: Vec<Value>,
    mut default_of: impl FnMut(usize) -> Option<crate::NdArray>,
) -> Model {
    let mut variables: Vec<Option<Variable>> = vec![None; values.len()];
    let given = |value: usize| VarId::new(-1 - value as i32, 0);
    for (index, Value { name, constant }) in values.iter().enumerate() {
        let Some(array) = constant else { continue };
        let mut variable = Variable::new(given(index), name, VariableKind::Constant);
        (variable.dtype, variable.value) =
            (Some(array.dtype()), Some(Stored::Array(array.clone())));
        variables[index] = Some(variable);
    }
    for (value, Declaration { dtype, dims, dim_names }) in inputs {
        let mut variable =
            Variable::new(given(value), &values[value].name, VariableKind::Placeholder);
        (variable.dtype, variable.dims, variable.dim_names) = (dtype, dims, dim_names);
        variable.value = default_of(value).map(Stored::Array);
        variables[value] = Some(variable);
    }

    let id_of = |variables: &[Option<Variable>], value: usize| {
        variables[value].as_ref().expect("a value is defined before it is read").id
    };
    let mut model = Model { format: ModelFormat::Onnx, ..Model::default() };
    for (id, step) in (1..).zip(steps) {
        for (index, value) in (0..).zip(&step.outputs).filter_map(|(at, &it)| Some((at, it?))) {
            let (id, name) = (VarId::new(id, index), &values[value].name);
            variables[value] = Some(Variable::new(id, name, VariableKind::Computed));
        }
        let inputs = step.reads().map(|value| id_of(&variables, value)).collect();
        model.nodes.push(node(id, step, inputs));
    }
    let mut listed = BTreeSet::new();
    for (value, declared) in outputs.into_iter().filter(|(value, _)| listed.insert(*value)) {
        model.outputs.push(id_of(&variables, value));
        if let Some(output) =
            variables[value].as_mut().filter(|it| it.kind == VariableKind::Computed)
        {
            (output.dtype, output.dims) = (declared.dtype, declared.dims);
            output.dim_names = declared.dim_names;
        }
    }
    model.variables = variables.into_iter().flatten().collect();
    model
}

/// A graph's node has no gaps among its inputs, so its rule puts them back.
fn node(id: i32, step: Step, inputs: Vec<VarId>) -> Node {
    let Step { name, operator, inputs: places, rule, .. } = step;
    let typed = Typed::new(operator, move |program, given, turn| {
        let mut given = given.iter();
        let inputs = places.iter().map(|place| place.and_then(|_| given.next()).cloned());
        rule(program, &Call { inputs: &inputs.collect::<Vec<_>>(), turn })
    });
    Node::without_registry(id, name, typed, inputs)
}
