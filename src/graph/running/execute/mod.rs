//! Going through a [`Schedule`]. With known inputs that is a run; with pending ones it makes a plan.
//!
//! As in TensorFlow 1, a value is live or *dead*, here `None`. A task that needs a dead value is
//! skipped and makes its outputs dead; only `merge` looks past one.

mod scopes;
mod tasks;

use alloc::{boxed::Box, vec::Vec};
use core::cell::Cell;

use super::{
    Leeway,
    schedule::{Line, Schedule},
};
use crate::{
    NdArray,
    array::{Conversion, Guard, room},
    graph::{
        Controls, Limits, Map, Output, Outputs, RunError, VariableKind,
        loading::{
            Loaded,
            wiring::{Instruction, Slot},
        },
    },
    ops::{
        OpError, Program, Target, Tensor,
        program::{Origin, Setting},
    },
    random::Generator,
};

/// Finds and runs the function graphs that nodes call.
pub(crate) trait Linker {
    fn call(
        &self,
        name: &str,
        inputs: &[Tensor],
        run: &mut Run<'_>,
    ) -> Result<Vec<Tensor>, RunError>;
}

/// The linker of a graph that calls no others. An `Option` would leave one implementation of
/// [`Linker`], which the optimiser would then call directly, and so firmware would link the whole
/// life cycle.
pub(crate) struct Unlinked;

impl Linker for Unlinked {
    fn call(&self, name: &str, _: &[Tensor], _: &mut Run<'_>) -> Result<Vec<Tensor>, RunError> {
        Err(RunError::NoFunction(name.into()))
    }
}

/// What a run has, across all the graphs that it calls.
pub(crate) struct Run<'a> {
    pub program: Program<'a>,
    limits: Limits,
    controls: &'a mut Controls,
    generator: Generator,
    iterations: u64,
    depth: usize,
    /// How often each task has drawn random numbers.
    draws: Vec<u32>,
    /// The most steps that a plan may have.
    step_limit: usize,
}

/// The values of one graph in a run.
struct Activation<'r, 'a> {
    run: &'r mut Run<'a>,
    graph: &'r Loaded,
    schedule: &'r Schedule,
    linker: &'r dyn Linker,
    values: Vec<Option<Tensor>>,
    /// The loops that have been entered, outermost first.
    loops: Vec<Turn>,
    /// The inputs of the task at work.
    operands: Vec<Tensor>,
}

/// The state of a loop's current iteration.
struct Turn {
    is_first: bool,
    has_exited: bool,
}

/// A live result, with its place among those wanted.
pub(crate) type Live = (usize, Tensor);

impl<'a> Run<'a> {
    pub fn new(
        program: Program<'a>,
        (limits, step_limit): (Limits, usize),
        controls: &'a mut Controls,
        generator: Generator,
    ) -> Self {
        let (iterations, depth, draws) = Default::default();
        Self { program, limits, controls, generator, iterations, depth, draws, step_limit }
    }

    pub fn execute(
        &mut self,
        schedule: &Schedule,
        inputs: &[Tensor],
        linker: &dyn Linker,
    ) -> Result<Vec<Live>, RunError> {
        schedule.check_inputs(inputs.len())?;
        let graph = &*schedule.graph.0;
        let mut values = room::filled(None, graph.wiring.values.len())?;
        graph.stored.iter().for_each(|(slot, tensor)| values[*slot] = Some(tensor.clone()));
        for (&slot, input) in schedule.fed.iter().zip(inputs) {
            values[slot] = Some(self.admit(schedule, slot, input)?);
        }
        if cfg!(feature = "onnx") {
            schedule.check_named_dims(inputs)?;
        }
        let (loops, operands) = Default::default();
        let mut activation =
            Activation { run: self, graph, schedule, linker, values, loops, operands };
        activation.follow_lines()?;

        let mut results = room::with_capacity(schedule.wanted.len())?;
        for (place, &slot) in schedule.wanted.iter().enumerate() {
            match &activation.values[slot] {
                Some(tensor) if tensor.text().is_none() => results.push((place, tensor.clone())),
                _ if schedule.is_lenient => {}
                Some(_) => return Err(schedule.refusal(slot, OpError::Strings)),
                None => return Err(RunError::NotComputed(graph.name(slot))),
            }
        }
        Ok(results)
    }

    /// Holds an input to what the graph declares of it, and gives it the declared dtype.
    fn admit(
        &mut self,
        schedule: &Schedule,
        slot: Slot,
        input: &Tensor,
    ) -> Result<Tensor, RunError> {
        let (graph, Leeway { resize, conversion }) = (&*schedule.graph.0, schedule.leeway);
        if let Some(variable) = graph.model.variables.get(slot)
            && !resize
            && !variable.admits_dims(input.dims())
        {
            let (declared, found) =
                (variable.dims.clone().unwrap_or_default(), input.dims().into());
            return Err(RunError::InputDims { name: graph.name(slot), declared, found });
        }
        let dtype = graph.declared_dtype(slot).unwrap_or(input.dtype());
        self.program.origin = Origin { node: graph.task_of_feeding(slot) as u32, draws: 0 };
        let converted = match conversion {
            Conversion::Checked if dtype != input.dtype() => Guard::exact(dtype)
                .map_err(OpError::from)
                .and_then(|guard| self.program.guarded_cast(input, guard)),
            _ => self.program.cast(input, dtype),
        };
        converted.map_err(|error| schedule.refusal(slot, error))
    }
}

impl Activation<'_, '_> {
    fn follow_lines(&mut self) -> Result<(), RunError> {
        let schedule = self.schedule;
        let mut next = 0;
        while let Some(&Line { instruction, freed }) = schedule.lines.get(next) {
            next += 1;
            match instruction {
                Instruction::Task(task) => self.perform(task)?,
                Instruction::Begin(frame) => {
                    let own = &schedule.loops[frame];
                    self.descend(self.graph.frames.entry(frame))?;
                    own.exits.iter().for_each(|&slot| self.values[slot] = None);
                    self.loops.push(Turn { is_first: true, has_exited: false });
                    if own.entries.iter().any(|&slot| self.values[slot].is_none()) {
                        next = own.end;
                    }
                }
                Instruction::End(frame) => {
                    if self.begin_next_iteration(frame)? {
                        next = schedule.loops[frame].begin + 1;
                        continue;
                    }
                    self.loops.pop();
                    self.run.depth -= 1;
                }
            }
            let slots = core::iter::successors(freed, |&slot| schedule.next_freed[slot]);
            slots.for_each(|slot| self.values[slot] = None);
        }
        Ok(())
    }

    /// Hands on what `next_iteration`s have stashed, unless the loop is over.
    fn begin_next_iteration(&mut self, frame: usize) -> Result<bool, RunError> {
        let Some(turn) = self.loops.last_mut() else { return Ok(false) };
        turn.is_first = false;
        let mut goes_on = false;
        for &(stash, output) in &self.schedule.loops[frame].carries {
            self.values[output] = self.values[stash].take().filter(|_| !turn.has_exited);
            goes_on |= self.values[output].is_some();
        }
        if goes_on {
            self.count_iteration(self.graph.frames.entry(frame))?;
        }
        Ok(goes_on)
    }

    fn count_iteration(&mut self, task: usize) -> Result<(), RunError> {
        let Run { iterations, limits, controls, .. } = self.run;
        count_turn(Cell::from_mut(iterations), limits.iterations, controls, (self.graph, task))
    }

    /// Goes one level deeper. An error ends the whole run, so only success comes back up.
    fn descend(&mut self, task: usize) -> Result<(), RunError> {
        let limit = self.run.limits.nesting;
        if self.run.depth == limit {
            return Err(RunError::NestingLimit { node: self.graph.label(task), limit });
        }
        self.run.depth += 1;
        Ok(())
    }
}

/// Counts a turn of a task's loop, unless the run is at its limit or has been cancelled.
fn count_turn(
    count: &Cell<u64>,
    limit: u64,
    controls: &Controls,
    (graph, task): (&Loaded, usize),
) -> Result<(), RunError> {
    if count.get() == limit {
        return Err(RunError::IterationLimit { node: graph.label(task), limit });
    }
    count.set(count.get() + 1);
    if controls.is_cancelled() { Err(RunError::Cancelled) } else { Ok(()) }
}

impl Schedule {
    /// Checks that the inputs agree on each dim that has a name.
    fn check_named_dims(&self, inputs: &[Tensor]) -> Result<(), RunError> {
        let graph = &*self.graph.0;
        let mut seen: Map<&str, (Slot, i64)> = Map::default();
        for (&slot, input) in self.fed.iter().zip(inputs).filter(|_| !self.leeway.resize) {
            let variable =
                graph.model.variables.get(slot).filter(|it| it.kind == VariableKind::Placeholder);
            let named = variable.into_iter().flat_map(|it| &it.dim_names).zip(input.dims());
            for (name, &dim) in named.filter(|(name, _)| !name.is_empty()) {
                let first = *seen.entry(name).or_insert((slot, dim));
                if first.1 != dim {
                    let found = [first, (slot, dim)].map(|(slot, dim)| (graph.name(slot), dim));
                    return Err(RunError::NamedDim { name: name.clone(), found: Box::new(found) });
                }
            }
        }
        Ok(())
    }

    pub fn setting(&self, limits: Limits, target: Target) -> Setting<'_> {
        // A graph that calls others shares no derived constants, or it would keep those of its
        // callees alive.
        let derived = (!self.has_calls).then_some(&self.graph.0.derived);
        Setting { target, byte_limit: limits.bytes, derived }
    }

    pub fn check_inputs(&self, found: usize) -> Result<(), RunError> {
        let expected = self.fed.len();
        if found == expected { Ok(()) } else { Err(RunError::ArrayCount { expected, found }) }
    }

    #[cold]
    pub fn refusal(&self, slot: Slot, error: OpError) -> RunError {
        RunError::Variable { name: self.graph.0.name(slot), error: Box::new(error) }
    }

    pub fn output(&self, place: usize, array: NdArray) -> Output {
        let (graph, slot) = (&self.graph.0, self.wanted[place]);
        Output { id: graph.wiring.values[slot].id, name: graph.name(slot), array }
    }

    /// Runs op by op, giving each live result with its place among those wanted.
    pub fn evaluate(
        &self,
        inputs: &[NdArray],
        (limits, target): (Limits, Target),
        controls: &mut Controls,
        linker: &dyn Linker,
    ) -> Result<Vec<(usize, NdArray)>, RunError> {
        let generator = controls.begin_run();
        let program = Program::immediate(self.setting(limits, target), generator.clone());
        let inputs: Vec<Tensor> = inputs.iter().cloned().map(Tensor::from).collect();
        let mut run = Run::new(program, (limits, usize::MAX), controls, generator);
        let to_array = |(place, tensor): Live| {
            Ok((place, tensor.to_array().map_err(|e| self.refusal(self.wanted[place], e))?))
        };
        run.execute(self, &inputs, linker)?.into_iter().map(to_array).collect()
    }

    /// As [`evaluate`](Self::evaluate), with names.
    pub fn run(
        &self,
        inputs: &[NdArray],
        setting: (Limits, Target),
        controls: &mut Controls,
        linker: &dyn Linker,
    ) -> Result<Outputs, RunError> {
        let results = self.evaluate(inputs, setting, controls, linker)?.into_iter();
        Ok(Outputs(results.map(|(place, array)| self.output(place, array)).collect()))
    }
}
