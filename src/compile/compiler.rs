//! The choices that make an image, and the passes in their order.

use alloc::{string::String, vec::Vec};

use super::{
    CompileError, DimRanges, ImageBuf, RamUse, folding, fusing,
    inputs::{self, Input},
    layout::Layout,
    network::{Network, Value, ValueId},
    ordering, ram, residuals,
    samples::{self, Traced},
    transposes,
    writer::{self, Port},
};
use crate::{
    DType,
    graph::{Graph, RunError, VarRef, Variable, VariableKind},
    runtime::{
        DimRange, ImageError,
        format::{Header, MAX_BYTES, MAX_CHANGING_AXES, MAX_PLANS},
    },
};

/// Placing the buffers takes time in the square of this.
const MAX_STEPS: usize = 8192;

/// Compiles a [`Graph`] into an image. See the [module](super) for an example.
#[derive(Clone, Debug)]
#[must_use]
pub struct Compiler {
    graph: Graph,
    inputs: Vec<(String, DimRanges)>,
    outputs: Vec<String>,
    may_resize: bool,
    plans: u32,
}

impl Compiler {
    /// How many plans an image keeps unless [`plans`](Self::plans) says otherwise.
    pub const DEFAULT_PLANS: u32 = 4;

    /// Begins with the dims that the model declares, and the results that nothing consumes.
    pub fn new(graph: &Graph) -> Self {
        let (inputs, outputs) = (Vec::new(), Vec::new());
        Self {
            graph: graph.clone(),
            inputs,
            outputs,
            may_resize: false,
            plans: Self::DEFAULT_PLANS,
        }
    }

    /// Sets the dims that an input may have. Any variable can be made an input in this way. Axes
    /// whose dims have one [name](Variable::dim_names) share the dims that their ranges have in common.
    ///
    /// The image has the model's inputs in the model's order, without those that are neither needed
    /// nor named here, and then any other variables in the order that they are named.
    pub fn input(mut self, name: impl Into<String>, ranges: DimRanges) -> Self {
        self.inputs.push((name.into(), ranges));
        self
    }

    /// Adds an output, in place of the default ones. A name that is given again is passed over.
    pub fn output(mut self, name: impl Into<String>) -> Self {
        let name = name.into();
        if !self.outputs.contains(&name) {
            self.outputs.push(name);
        }
        self
    }

    /// Sets whether inputs may have other dims than the model declares.
    pub fn resize(self, may_resize: bool) -> Self {
        Self { may_resize, ..self }
    }

    /// Sets how many plans are kept at once, from 1 to 1,024. There is never room for more than
    /// the ranges have shapes.
    pub fn plans(self, plans: u32) -> Self {
        Self { plans, ..self }
    }

    /// Makes the image. The same graph and choices always give the same bytes.
    ///
    /// # Errors
    /// If a name is unknown, the graph does not take the dims at either end of the ranges, or nodes
    /// cannot run without a heap; all of those are listed.
    pub fn compile(&self) -> Result<ImageBuf, CompileError> {
        let plans = self.plans.into();
        limit("the count of plans", plans, (1..=MAX_PLANS).contains(&self.plans), "1 to 1024")?;
        let mut inputs = self.choose_inputs()?;
        inputs::agree(&mut inputs)?;
        let outputs: Vec<VarRef> = self.outputs.iter().map(Into::into).collect();
        let traced = samples::trace(&self.graph, &inputs, &outputs);
        let Traced { lowered, sized_for } = traced.map_err(|error| match error {
            CompileError::Graph(RunError::MissingInputs { mut missing, .. })
                if !missing.is_empty() =>
            {
                CompileError::NoDims(missing.remove(0))
            }
            other => other,
        })?;
        let output_names: Vec<String> = lowered.outputs.iter().map(|it| it.0.clone()).collect();
        let mut network = Network::from(lowered);
        network.prune();

        // An input that nothing reads would only be in the way, unless it was asked for.
        let reads = network.reads();
        let all = inputs.into_iter().zip(sized_for).zip(core::mem::take(&mut network.inputs));
        let is_wanted = |((input, _), value): &((Input, DimRanges), ValueId)| {
            reads[*value] != 0 || self.inputs.iter().any(|(name, _)| *name == input.name)
        };
        let ((inputs, sized_for), values): ((Vec<_>, Vec<_>), _) = all.filter(is_wanted).unzip();
        network.inputs = values;

        let (layout, model) = (optimise(&mut network, &inputs)?, self.graph.model());
        let outputs = output_names.into_iter().zip(&network.outputs);
        let outputs: Vec<Port> = outputs
            .map(|(name, &value)| {
                let ranges = output_ranges(&network.values[value], &inputs);
                Port {
                    quantization: model.quantization(&name),
                    name,
                    ranges,
                    sized_for: Vec::new(),
                    twins: Vec::new(),
                }
            })
            .collect();
        let twins = inputs::stored_twins(&inputs);
        let inputs = inputs.into_iter().zip(twins).zip(&sized_for).map(
            |((Input { name, ranges, .. }, twins), sized)| Port {
                quantization: model.quantization(&name),
                name,
                ranges,
                sized_for: sized.greatest(),
                twins,
            },
        );
        self.finish(&network, &layout, [inputs.collect(), outputs], &sized_for)
    }

    /// The variables that may be inputs: those that are named, and the placeholders that have dims
    /// and no value of their own, other than a loss's labels.
    fn choose_inputs(&self) -> Result<Vec<Input>, CompileError> {
        let (model, mut named) = (self.graph.model(), self.inputs.clone());
        let mut for_inference = model.clone();
        if self.outputs.is_empty() {
            for_inference.strip_training();
        }
        let mut inputs = Vec::new();
        for placeholder in model.placeholders() {
            let Variable { name, dims, value, id, .. } = placeholder;
            let declared = dims.as_deref().and_then(DimRanges::declared);
            let ranges = match named.iter().position(|(own, _)| own == name) {
                Some(place) => self.check_declared(name, declared, named.remove(place).1)?,
                None if value.is_none() && for_inference.placeholders().any(|it| it.id == *id) => {
                    let is_read = || model.nodes.iter().any(|node| node.inputs.contains(id));
                    match declared {
                        Some(declared) => declared,
                        // The default outputs would leave out, in silence, those that need it.
                        None if self.outputs.is_empty() && is_read() => {
                            return Err(CompileError::NoDims(name.clone()));
                        }
                        None => continue,
                    }
                }
                None => continue,
            };
            inputs.push((name.clone(), ranges));
        }
        let input = |(name, ranges): (String, DimRanges)| {
            let variable = model.variables.iter().find(|variable| variable.name == name);
            let dtype = variable.and_then(|it| it.dtype).unwrap_or(DType::F32);
            let binding =
                variable.filter(|it| it.kind == VariableKind::Placeholder && !self.may_resize);
            Input {
                name,
                dtype,
                ranges,
                dim_names: binding.map(|it| it.dim_names.clone()).unwrap_or_default(),
            }
        };
        Ok(inputs.into_iter().chain(named).map(input).collect())
    }

    fn check_declared(
        &self,
        name: &str,
        declared: Option<DimRanges>,
        given: DimRanges,
    ) -> Result<DimRanges, CompileError> {
        let allows = |declared: &DimRanges| {
            declared.len() == given.len()
                && declared
                    .iter()
                    .zip(given.iter())
                    .all(|(own, given)| own.is_open() || own == given)
        };
        match declared.filter(|declared| !self.may_resize && !allows(declared)) {
            Some(declared) => {
                Err(CompileError::NotAsDeclared { name: name.into(), declared, given })
            }
            None => Ok(given),
        }
    }

    /// Writes the image, plans it to find the dims that need most memory, and writes it with those.
    fn finish(
        &self,
        network: &Network,
        layout: &Layout,
        [mut inputs, outputs]: [Vec<Port>; 2],
        sized_for: &[DimRanges],
    ) -> Result<ImageBuf, CompileError> {
        let axes: Vec<DimRange> = inputs.iter().flat_map(|it| it.ranges.iter().copied()).collect();
        let plans = ram::count(&axes).min(self.plans as usize) as u32;
        let write = |inputs: &[Port], workspace: usize| {
            let (header, bytes) = writer::write(network, layout, [inputs, &outputs]);
            let header = Header { plans, workspace_bytes: workspace as u32, ..header };
            ImageBuf::from_cells(writer::seal(header, &bytes))
        };
        let failure = |error| {
            let node = match error {
                ImageError::Step { step, .. } => Some(network.steps[step].node.clone()),
                _ => None,
            };
            CompileError::Planning { node, error }
        };
        let draft = write(&inputs, 0).map_err(failure)?;
        let most = RamUse::within(&draft.image(), sized_for).map_err(failure)?;
        inputs.iter_mut().zip(most.dims).for_each(|(port, dims)| port.sized_for = dims);
        write(&inputs, most.workspace).map_err(failure)
    }
}

fn limit(
    what: &'static str,
    found: u64,
    is_within: bool,
    allowed: &'static str,
) -> Result<(), CompileError> {
    if is_within { Ok(()) } else { Err(CompileError::Limit { what, found, allowed }) }
}

/// Runs the passes, and settles on the order of steps that keeps least alive.
fn optimise(network: &mut Network, inputs: &[Input]) -> Result<Layout, CompileError> {
    let changing_axes = |input: &Input| input.ranges.iter().filter(|it| !it.is_fixed()).count();
    let axes: usize = inputs.iter().map(changing_axes).sum();
    limit("the count of axes that change", axes as u64, axes <= MAX_CHANGING_AXES, "32")?;
    let changing =
        inputs.iter().zip(&network.inputs).filter(|(input, _)| changing_axes(input) != 0);
    let changing: Vec<ValueId> = changing.map(|(_, &value)| value).collect();

    folding::fold(network, &changing);
    network.prune();
    transposes::cancel(network);
    folding::fold(network, &changing);
    fusing::fuse(network);
    residuals::fuse(network);
    ordering::split_joins(network);
    ordering::copy_states(network);

    let (steps, reads) = (network.steps.len(), network.reads());
    limit("the count of steps", steps as u64, steps <= MAX_STEPS, "8192")?;
    let read = network.values.iter().zip(reads).filter(|(_, reads)| *reads != 0);
    let bytes: u64 = read.filter_map(|(value, _)| value.bytes()).map(|it| it.len() as u64).sum();
    limit("the size of the weights", bytes, bytes <= MAX_BYTES.into(), "2 GiB")?;

    let other = Network { steps: ordering::depth_first(network), ..network.clone() };
    let [own_layout, other_layout] = [&*network, &other].map(Layout::of);
    if other_layout.peak() < own_layout.peak() {
        *network = other;
        return Ok(other_layout);
    }
    Ok(own_layout)
}

/// An output's ranges are those of the samples, and open where they may follow an open input.
fn output_ranges(value: &Value, inputs: &[Input]) -> DimRanges {
    let is_open = inputs.iter().any(|input| input.ranges.iter().any(|range| range.is_open()));
    let range = |axis: usize| {
        let dims = value.dims.iter().map(|dims| dims[axis] as u32);
        let (least, greatest) = (dims.clone().min().unwrap_or(0), dims.max().unwrap_or(0));
        let greatest =
            if is_open && least != greatest { DimRange::OPEN.greatest } else { greatest };
        DimRange { least, greatest }
    };
    let ranges: Vec<DimRange> = (0..value.rank()).map(range).collect();
    ranges[..].into()
}
