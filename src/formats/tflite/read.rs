//! From the bytes of a file to a [`Model`].

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
    vec,
    vec::Vec,
};

use super::{
    call::{Assembly, Call},
    importers::importer,
    names,
    problem::{Feature, Problem, Refusals, Result, invalid},
    schema,
    tensor::{self, Tensor},
};
use crate::{
    array::Buffer,
    formats::flatbuffer,
    graph::{Damage, LoadError, Model, ModelFormat, VariableKind},
};

/// What an import may make, as a multiple of the file's size and then in bytes.
const GROWTH: (usize, usize) = (32, 16 << 20);

pub fn is_tflite(file: &[u8]) -> bool {
    file.get(4..8) == Some(b"TFL3")
}

/// Imports the first subgraph. Float weights stay in `file`, and int8 weights are packed.
pub fn read(file: &Buffer) -> core::result::Result<Model, LoadError> {
    let root = flatbuffer::root::<schema::Model>(file).map_err(|damage| {
        LoadError::InvalidTflite(format!("it is truncated or damaged: {}", Damage(Some(damage))))
    })?;
    let mut refusals = Refusals::default();
    let outcome = import(root, file, &mut refusals);
    match outcome {
        Err(Problem::Unsupported(feature, name)) => refusals.add(feature, name),
        Err(Problem::Invalid(fault)) if refusals.is_empty() => {
            return Err(LoadError::InvalidTflite(fault));
        }
        Ok(model) if refusals.is_empty() => return Ok(model),
        _ => {}
    }
    Err(LoadError::UnsupportedTflite(refusals.into_sentences()))
}

fn import(root: schema::Model<'_>, file: &Buffer, refusals: &mut Refusals) -> Result<Model> {
    match root.version().unwrap_or(0) {
        3 => {}
        version => return Err(invalid(format!("its schema has version {version}, not 3"))),
    }
    let graph = root
        .subgraphs()
        .and_then(|all| all.iter().next())
        .ok_or_else(|| invalid("it has no subgraph"))?;
    let (inputs, outputs) =
        (graph.inputs().unwrap_or_default(), graph.outputs().unwrap_or_default());
    let tables = graph.tensors().unwrap_or_default();
    let mut assembly = Assembly {
        model: Model { format: ModelFormat::Tflite, ..Model::default() },
        values: vec![None; tables.len()],
        names: distinct_names(
            tables.iter().map(tensor::name).collect(),
            inputs.iter().chain(outputs),
        ),
        packed: BTreeMap::new(),
        budget: file.len().saturating_mul(GROWTH.0).saturating_add(GROWTH.1),
        next_id: 0,
    };
    let mut tensors = Vec::with_capacity(tables.len());
    for (index, table) in tables.iter().enumerate() {
        let tensor = Tensor::read(index, table, root, file);
        let data = tensor.as_ref().ok().and_then(|tensor| tensor.data.as_ref());
        assembly.spend(data.map_or(0, |data| data.len() * data.dtype().size()))?;
        tensors.push(tensor);
    }
    let tensors = Tensors(tensors);

    let mut note = |outcome: Result<()>| match outcome {
        Err(Problem::Unsupported(feature, name)) => {
            refusals.add(feature, name);
            Ok(())
        }
        other => other,
    };
    for index in inputs {
        let id = assembly.fresh_id();
        note(
            tensors
                .get(index)
                .and_then(|it| assembly.declare(it, id, VariableKind::Placeholder).map(|_| ())),
        )?;
    }
    for (index, table) in graph.operators().into_iter().flatten().enumerate() {
        note(import_op(root, (index, table), &tensors, &mut assembly))?;
        // The ops after one that was refused are still gone through, to find what else is.
        for output in table.outputs().into_iter().flatten() {
            if assembly.values.get(output as usize) == Some(&None) {
                assembly.values[output as usize] = Some(assembly.fresh_id());
            }
        }
    }
    let mut listed = BTreeSet::new();
    for index in outputs.iter().filter(|&index| listed.insert(index)) {
        let value = tensors.get(index).and_then(|output| assembly.value(output));
        note(value.map(|value| assembly.model.outputs.push(value)))?;
    }
    if outputs.is_empty() { Err(invalid("it has no outputs")) } else { Ok(assembly.model) }
}

/// A tensor that could not be read stops only the ops that use it.
struct Tensors(Vec<Result<Tensor>>);

impl Tensors {
    fn get(&self, index: i32) -> Result<&Tensor> {
        let tensor = self
            .0
            .get(index as usize)
            .ok_or_else(|| invalid(format!("there is no tensor {index}")))?;
        tensor.as_ref().map_err(Problem::clone)
    }
}

/// A name for each tensor. Of those that share one, the model's inputs and outputs keep it first.
fn distinct_names(mut names: Vec<String>, ends: impl Iterator<Item = i32>) -> Vec<String> {
    let (mut taken, mut is_named) = (BTreeSet::new(), vec![false; names.len()]);
    for index in ends.map(|index| index as usize).chain(0..names.len()) {
        if is_named.get_mut(index).is_some_and(|is_named| !core::mem::replace(is_named, true)) {
            while names[index].is_empty() || !taken.insert(names[index].clone()) {
                let stem = if names[index].is_empty() { "tensor" } else { &names[index] };
                names[index] = format!("{stem}_{index}");
            }
        }
    }
    names
}

fn import_op<'f>(
    root: schema::Model<'f>,
    (index, table): (usize, schema::Operator<'f>),
    tensors: &'f Tensors,
    assembly: &mut Assembly,
) -> Result<()> {
    let (codes, place) =
        (root.codes().unwrap_or_default(), table.code_index().unwrap_or(0) as usize);
    if place >= codes.len() {
        return Err(invalid(format!("op {index} has no code")));
    }
    // Old files have only the short code, and new ones may leave it at its limit.
    let code = codes.get(place);
    let number = code.code().unwrap_or(0).max(code.short_code().unwrap_or(0).into());
    let name =
        names::op(number).ok_or_else(|| Feature::BuiltinOp.named(format!("code {number}")))?;
    if name == "CUSTOM" {
        let own = code.custom_name().map_or(&[][..], |name| name.bytes());
        return Err(Feature::CustomOp
            .named(format!("{:?}", String::from_utf8_lossy(&own[..own.len().min(200)]))));
    }
    let import = importer(name).ok_or_else(|| Feature::BuiltinOp.named(name))?;

    let inputs = table
        .inputs()
        .into_iter()
        .flatten()
        .map(|it| (it != -1).then(|| tensors.get(it)).transpose());
    let outputs = table.outputs().into_iter().flatten().map(|it| tensors.get(it));
    let outcome = inputs.collect::<Result<_>>().and_then(|inputs| {
        let outputs = outputs.collect::<Result<_>>()?;
        import(&mut Call { name, index, table, inputs, outputs, assembly })
    });
    outcome.map_err(|problem| match problem {
        Problem::Invalid(fault) => invalid(format!("op {index} ({name}): {fault}")),
        unsupported => unsupported,
    })
}
