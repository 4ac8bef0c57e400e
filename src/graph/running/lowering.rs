//! A graph as one list of typed ops that serves every shape.
//!
//! The rules of the nodes are traced at each of several samples of the inputs' shapes. A node
//! counts as lowered if it comes to the same typed ops and constants at all of them.

use alloc::{string::String, vec, vec::Vec};
use core::{cell::Cell, fmt, mem, ops::Range};

use super::{defaults::Defaults, schedule::Schedule};
use crate::{
    DType, NdArray, ShapeBuf,
    graph::{
        Graph, Limits, RunError, VarRef,
        loading::wiring::{Action, Instruction, Slot},
    },
    ir::{MAX_INPUTS, Operator},
    ops::{
        OpError, Program, Target, Tensor,
        typed::{Recorder, TracedStep, TracedValue},
    },
};

/// Typed ops over numbered values. Steps are in an order in which they can run.
#[derive(Debug)]
pub(crate) struct Lowered {
    pub values: Vec<LoweredValue>,
    pub steps: Vec<LoweredStep>,
    /// The name and the value of each input, in the order given.
    pub inputs: Vec<(String, usize)>,
    /// The same for the results. One may be an input or a constant, or be listed twice.
    pub outputs: Vec<(String, usize)>,
    pub states: Vec<LoweredState>,
}

/// A value that lasts from run to run. It has the same dims at every sample, as `next` has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LoweredState {
    pub value: usize,
    /// The constant that it starts as.
    pub initial: usize,
    /// The value that takes its place after a run.
    pub next: usize,
}

#[derive(Debug)]
pub(crate) struct LoweredValue {
    pub dtype: DType,
    /// Its dims at each sample.
    pub dims: Vec<Vec<i64>>,
    /// Its elements, dense and row-major, if it is a constant.
    pub constant: Option<NdArray>,
}

#[derive(Debug)]
pub(crate) struct LoweredStep {
    pub operator: Operator,
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
    /// The name of the node that it comes from.
    pub node: String,
}

/// A node that has no form that runs without a heap.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Refusal {
    /// The name of the node.
    pub node: String,
    /// The name of its op.
    pub op: String,
    /// What is wrong, in words that follow the node's name.
    pub reason: &'static str,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "node {:?} ({:?}) {}", self.node, self.op, self.reason)
    }
}

/// Why a graph could not be lowered.
#[derive(Debug)]
pub(crate) enum LowerError {
    /// A name is wrong, or the graph refuses one of the samples.
    Run(RunError),
    /// Every node that is at fault.
    Refused(Vec<Refusal>),
}

impl From<RunError> for LowerError {
    fn from(error: RunError) -> Self {
        Self::Run(error)
    }
}

const CONTROL_FLOW: &str = "is control flow or a call";
const UNTYPED: &str = "needs a heap";
const NO_KERNEL: &str = "has no portable kernel for the dtype or the number of its inputs";
const DATA_DEPENDENT: &str = "takes an argument from a value that changes at run time";
const CHANGING_STATE: &str = "is a state whose shape changes from run to run";
const SHAPE_DEPENDENT: &str = "does something else at each shape";

/// The graph at one sample.
struct Trace<'a> {
    program: Program<'a>,
    values: Vec<Option<Tensor>>,
    inputs: Vec<usize>,
    /// The values that follow from shapes, and that the last task took as constants.
    settled: Vec<Option<NdArray>>,
}

impl Graph {
    /// Lowers what `outputs` need, or without any the results that nothing consumes. Each of the
    /// samples, of which there must be one, has a shape for each input. Its strides do not matter.
    pub(crate) fn lower(
        &self,
        inputs: &[VarRef],
        outputs: &[VarRef],
        samples: &[&[ShapeBuf]],
    ) -> Result<Lowered, LowerError> {
        let schedule =
            Schedule::new(self, inputs, outputs, Defaults::Unconsumed)?.carrying_state()?;
        let traces = samples.iter().map(|shapes| Trace::new(&schedule, shapes));
        let mut traces = traces.collect::<Result<Vec<_>, _>>()?;
        let (mut refusals, mut nodes) = (Vec::new(), vec![String::new(); traces[0].step_count()]);
        for line in &schedule.lines {
            let Instruction::Task(task) = line.instruction else { continue };
            if let Some(reason) = trace_task(&schedule, task, &mut traces)? {
                let op = self.model().nodes.get(task).map(|node| node.op.name.clone());
                refusals.push(Refusal {
                    node: self.0.label(task),
                    op: op.unwrap_or_default(),
                    reason,
                });
            }
            nodes.resize(traces[0].step_count(), self.0.label(task));
        }
        if !refusals.is_empty() {
            return Err(LowerError::Refused(refusals));
        }
        gather(&schedule, traces, nodes)
    }
}

/// Traces a task at every sample, and gives the reason if it is refused.
fn trace_task(
    schedule: &Schedule,
    task: usize,
    traces: &mut [Trace<'_>],
) -> Result<Option<&'static str>, RunError> {
    let mut reason = None;
    let mut spans = Vec::new();
    for trace in &mut *traces {
        let start = trace.step_count();
        reason = reason.or(trace.follow(schedule, task)?);
        spans.push(start..trace.step_count());
    }
    let outputs = &schedule.graph.0.wiring.tasks[task].outputs;
    let (first, others) = traces.split_first().expect("there is a sample");
    let is_same = others.iter().zip(&spans[1..]).all(|(other, span)| {
        let is_same_output =
            |&(_, slot): &(usize, Slot)| match (&first.values[slot], &other.values[slot]) {
                (Some(a), Some(b)) => {
                    a.rank() == b.rank() && same_constant(&a.to_known(), &b.to_known())
                }
                (a, b) => a.is_some() == b.is_some(),
            };
        first.has_same_steps(spans[0].clone(), other, span.clone())
            && outputs.iter().all(is_same_output)
            && first.settled.len() == other.settled.len()
            && first.settled.iter().zip(&other.settled).all(|(a, b)| same_constant(a, b))
    });
    if !is_same {
        // The nodes that follow are not to blame for the difference.
        for trace in traces {
            outputs.iter().for_each(|&(_, slot)| trace.values[slot] = None);
        }
    }
    Ok(reason.or((!is_same).then_some(SHAPE_DEPENDENT)))
}

fn same_constant(left: &Option<NdArray>, right: &Option<NdArray>) -> bool {
    let (Some(left), Some(right)) = (left, right) else { return left.is_none() && right.is_none() };
    let bytes_are_same = || {
        let dense = [left, right].map(|array| array.to_contiguous(crate::Order::RowMajor));
        matches!(&dense, [Ok(a), Ok(b)] if a.source().run_of_bytes() == b.source().run_of_bytes())
    };
    let is_same_view = || {
        (left.buffer_bytes().as_ptr(), left.offset(), left.strides())
            == (right.buffer_bytes().as_ptr(), right.offset(), right.strides())
    };
    (left.dtype(), left.dims()) == (right.dtype(), right.dims())
        && (is_same_view() || bytes_are_same())
}

impl Tensor {
    fn to_known(&self) -> Option<NdArray> {
        self.to_array().ok().filter(|_| self.is_known())
    }
}

impl<'a> Trace<'a> {
    fn new(schedule: &'a Schedule, shapes: &[ShapeBuf]) -> Result<Self, RunError> {
        let state = schedule.initial_state(shapes.len())?;
        let shapes = shapes.iter().map(|it| &**it).chain(state.iter().map(|it| it.shape()));
        let graph = &*schedule.graph.0;
        let mut program = Program::planning(schedule.setting(Limits::default(), Target::Firmware));
        program.recorder = Some(Recorder::new().into());
        let values = vec![None; graph.wiring.values.len()];
        let mut trace = Self { program, values, inputs: Vec::new(), settled: Vec::new() };
        graph.stored.iter().for_each(|(slot, tensor)| trace.values[*slot] = Some(tensor.clone()));
        for (&slot, shape) in schedule.fed.iter().zip(shapes) {
            let refusal = |error| schedule.refusal(slot, error);
            let input = trace.program.pending(shape.dtype(), shape.dims()).map_err(refusal)?;
            let value = trace.recorder_mut().declare(&input);
            trace.inputs.push(value);
            let dtype = graph.declared_dtype(slot).unwrap_or(shape.dtype());
            trace.values[slot] = Some(trace.program.cast(&input, dtype).map_err(refusal)?);
        }
        Ok(trace)
    }

    fn recorder(&self) -> &Recorder {
        self.program.recorder.as_ref().expect("a trace records")
    }

    fn recorder_mut(&mut self) -> &mut Recorder {
        self.program.recorder.as_mut().expect("a trace records")
    }

    fn step_count(&self) -> usize {
        self.recorder().steps.len()
    }

    /// Applies a task, unless an input is lacking because an earlier one was refused.
    fn follow(
        &mut self,
        schedule: &Schedule,
        index: usize,
    ) -> Result<Option<&'static str>, RunError> {
        let task = &schedule.graph.0.wiring.tasks[index];
        let inputs: Option<Vec<_>> =
            task.inputs.iter().map(|&it| self.values[it].clone()).collect();
        let steps = self.step_count();
        self.settled.clear();
        let reason = self.attempt(schedule, index, inputs.clone())?;
        let Some(mut inputs) = inputs.filter(|_| matches!(reason, Some(DATA_DEPENDENT | UNTYPED)))
        else {
            return Ok(reason);
        };
        // A value that follows from shapes can stand as a constant, if all the samples agree on it.
        for input in &mut inputs {
            let settled = self.recorder().settled(input);
            if let Some(constant) =
                settled.map_err(|error| schedule.graph.0.failure(index, error))?
            {
                self.settled.push(constant.to_known());
                *input = constant;
            }
        }
        if self.settled.is_empty() {
            return Ok(reason);
        }
        self.recorder_mut().steps.truncate(steps);
        self.attempt(schedule, index, Some(inputs))
    }

    /// Applies a task to these inputs, and gives the reason if it is refused.
    fn attempt(
        &mut self,
        schedule: &Schedule,
        index: usize,
        inputs: Option<Vec<Tensor>>,
    ) -> Result<Option<&'static str>, RunError> {
        let graph = &*schedule.graph.0;
        let task = &graph.wiring.tasks[index];
        let (untyped_steps, typed_steps) = (self.program.len(), self.step_count());
        let outputs = match (&task.action, inputs) {
            (Action::Op(spelling), _) if !spelling.op().is_pure => return Ok(Some(UNTYPED)),
            (Action::Op(_) | Action::Typed(_) | Action::Forward, None) => return Ok(None),
            (Action::Op(spelling), Some(inputs)) => {
                self.program.apply(spelling, &inputs, &graph.model.nodes[index].args)
            }
            (Action::Typed(typed), Some(inputs)) => {
                let loops = Cell::new(false);
                let outputs = typed.apply(&mut self.program, &inputs, &|_| {
                    loops.set(true);
                    Err(OpError::DataDependent)
                });
                if loops.get() {
                    return Ok(Some(CONTROL_FLOW));
                }
                outputs
            }
            (Action::Forward, Some(inputs)) => Ok(inputs),
            _ => return Ok(Some(CONTROL_FLOW)),
        };
        let outputs = match outputs {
            Err(OpError::DataDependent) => return Ok(Some(DATA_DEPENDENT)),
            outputs => outputs.map_err(|error| graph.failure(index, error))?,
        };
        outputs.iter().for_each(|output| self.recorder_mut().notice(output));
        for &(place, slot) in task.outputs.iter().filter(|(_, slot)| !schedule.is_fed[*slot]) {
            if place >= outputs.len() && graph.wiring.values[slot].is_read {
                let (node, count) = (graph.label(index), outputs.len());
                return Err(RunError::MissingOutput { node, index: place, count });
            }
            self.values[slot] = outputs.get(place).cloned();
        }
        let has_met_stranger = mem::take(&mut self.recorder_mut().has_met_stranger);
        if has_met_stranger || self.program.len() != untyped_steps {
            return Ok(Some(UNTYPED));
        }
        let steps = &self.recorder().steps[typed_steps..];
        Ok(steps.iter().any(|step| !self.has_kernel(step)).then_some(NO_KERNEL))
    }

    /// A join may have any number of inputs, as the compiler splits it.
    fn has_kernel(&self, step: &TracedStep) -> bool {
        let values = &self.recorder().values;
        let dtypes = Vec::from_iter(step.inputs.iter().map(|&it| values[it].tensor.dtype()));
        step.operator.kernel(&dtypes).is_some()
            && (dtypes.len() <= MAX_INPUTS || matches!(step.operator, Operator::Concat(_)))
    }

    /// Whether these steps are the same ops on the same constants. After a refusal the numbers of
    /// the values may differ, so they are compared only at the end.
    fn has_same_steps(&self, own: Range<usize>, other: &Self, others: Range<usize>) -> bool {
        let (ours, theirs) = (self.recorder(), other.recorder());
        let is_same_input = |(&a, &b): (&usize, &usize)| {
            same_constant(&ours.values[a].constant, &theirs.values[b].constant)
        };
        own.len() == others.len()
            && ours.steps[own].iter().zip(&theirs.steps[others]).all(|(a, b)| {
                (a.operator.name(), a.operator.parameters(), a.inputs.len())
                    == (b.operator.name(), b.operator.parameters(), b.inputs.len())
                    && a.inputs.iter().zip(&b.inputs).all(is_same_input)
            })
    }
}

fn gather(
    schedule: &Schedule,
    mut traces: Vec<Trace<'_>>,
    nodes: Vec<String>,
) -> Result<Lowered, LowerError> {
    let graph = &*schedule.graph.0;
    let mut results = vec![Vec::new(); traces.len()];
    for (trace, results) in traces.iter_mut().zip(&mut results) {
        for &slot in &schedule.wanted {
            let tensor = trace.values[slot].clone();
            let tensor = tensor.ok_or_else(|| RunError::NotComputed(graph.name(slot)))?;
            results.push(
                trace.recorder_mut().value_of(&tensor).map_err(|e| schedule.refusal(slot, e))?,
            );
        }
    }
    let first = traces[0].recorder();
    for (trace, own) in traces.iter().zip(&results) {
        let mut pairs = first.steps.iter().zip(&trace.recorder().steps);
        let step = pairs.position(|(a, b)| (&a.inputs, &a.outputs) != (&b.inputs, &b.outputs));
        let result = own.iter().zip(&results[0]).position(|(a, b)| a != b);
        let result = result.map(|place| graph.name(schedule.wanted[place]));
        if let Some(node) = step.map(|step| nodes[step].clone()).or(result) {
            return Err(LowerError::Refused(vec![Refusal {
                node,
                op: String::new(),
                reason: SHAPE_DEPENDENT,
            }]));
        }
    }
    let value = |(index, value): (usize, &TracedValue)| LoweredValue {
        dtype: value.tensor.dtype(),
        dims: traces.iter().map(|it| it.recorder().values[index].tensor.dims().to_vec()).collect(),
        constant: value.constant.clone(),
    };
    let mut values: Vec<_> = first.values.iter().enumerate().map(value).collect();
    let (given, wanted) = (schedule.given(), schedule.results());
    let mut states = Vec::new();
    for (place, initial) in schedule.initial_state(given.len())?.iter().enumerate() {
        let (value, next) =
            (traces[0].inputs[given.len() + place], results[0][wanted.len() + place]);
        let slot = schedule.fed[given.len() + place];
        let LoweredValue { dtype, dims, .. } = &values[value];
        if (dtype, dims) != (&values[next].dtype, &values[next].dims) {
            let (node, op) = (graph.name(slot), String::new());
            return Err(LowerError::Refused(vec![Refusal { node, op, reason: CHANGING_STATE }]));
        }
        let dense = initial.to_contiguous(crate::Order::RowMajor);
        let constant = Some(dense.map_err(|error| schedule.refusal(slot, error.into()))?);
        values.push(LoweredValue { dtype: *dtype, dims: dims.clone(), constant });
        states.push(LoweredState { value, initial: values.len() - 1, next });
    }
    let steps = first.steps.iter().zip(nodes).map(|(step, node)| LoweredStep {
        operator: step.operator,
        inputs: step.inputs.clone(),
        outputs: step.outputs.clone(),
        node,
    });
    let named = |slots: &[Slot], values: &[usize]| {
        slots.iter().zip(values).map(|(&slot, &value)| (graph.name(slot), value)).collect()
    };
    let (inputs, outputs) = (named(given, &traces[0].inputs), named(wanted, &results[0]));
    Ok(Lowered { values, steps: steps.collect(), inputs, outputs, states })
}
