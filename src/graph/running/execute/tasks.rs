//! Carrying out one task.

use alloc::vec::Vec;
use core::cell::Cell;

use super::{Activation, count_turn};
use crate::{
    array::room,
    graph::{
        RunError,
        loading::wiring::{Action, Slot, Task},
        model::Turn,
    },
    ops::{ExecTrace, OpError, Program, Tensor, program::Origin},
};

type NodeRule<'f> =
    dyn Fn(&mut Program<'_>, &[Tensor], Turn<'_>) -> Result<Vec<Tensor>, OpError> + 'f;

impl Activation<'_, '_> {
    pub(super) fn perform(&mut self, index: usize) -> Result<(), RunError> {
        let task = &self.graph.wiring.tasks[index];
        if let Action::Merge = task.action {
            let live = task.inputs.iter().find_map(|&slot| self.values[slot].clone());
            self.give_one(task, 0, live);
            return Ok(());
        } else if task.needs().any(|slot| self.values[slot].is_none()) {
            // An exit keeps its value, and a stash has been taken.
            if !matches!(task.action, Action::Exit | Action::Next { .. }) {
                self.give_one(task, 0, None);
            }
            return Ok(());
        }

        let first = |this: &Self| this.values[task.inputs[0]].clone();
        match task.action {
            Action::Op(ref spelling) => {
                let op = (spelling.name(), spelling.op().is_pure);
                let args = &self.graph.model.nodes[index].args;
                self.apply(index, op, &|program, inputs, _| program.apply(spelling, inputs, args))?;
            }
            Action::Typed(ref typed) => {
                let op = (typed.name(), true);
                self.apply(index, op, &|program, inputs, turn| typed.apply(program, inputs, turn))?;
            }
            Action::Call => {
                let outputs = self.with_operands(task, |this, it| this.call(index, it))?;
                self.give_all(index, outputs)?;
            }
            Action::Forward => self.bind_inputs(task),
            Action::Switch => {
                let side = self.truth::<bool>(index, task.inputs[1])?;
                self.give_one(task, side.into(), first(self));
            }
            Action::Enter { is_constant, .. } => {
                let is_due = is_constant || self.loops.last().is_some_and(|turn| turn.is_first);
                self.give_one(task, 0, if is_due { first(self) } else { None });
            }
            Action::Exit => {
                self.loops
                    .iter_mut()
                    .next_back()
                    .into_iter()
                    .for_each(|turn| turn.has_exited = true);
                self.give_one(task, 0, first(self));
            }
            Action::Next { stash } => self.values[stash] = first(self),
            Action::While { condition, body } => self.repeat(index, condition, body)?,
            Action::If { condition, branches } => self.branch(index, condition, branches)?,
            Action::Return { ref targets } => {
                let values = task.inputs.iter().map(|&slot| self.values[slot].clone());
                let values: Vec<_> = values.collect();
                targets.iter().zip(values).for_each(|(&slot, value)| self.set(slot, value));
            }
            // Outside scopes, the schedule has already refused a run that needs such an op.
            Action::Unsupported => {
                return Err(self
                    .graph
                    .failure(index, OpError::Other("it is not supported".into())));
            }
            Action::Merge | Action::Nothing => {}
        }
        Ok(())
    }

    /// Sets a value, unless the caller has fed it.
    pub(super) fn set(&mut self, slot: Slot, value: Option<Tensor>) {
        if !self.schedule.is_fed[slot] {
            self.values[slot] = value;
        }
    }

    /// Sets one output, and makes the others dead.
    fn give_one(&mut self, task: &Task, index: usize, mut value: Option<Tensor>) {
        for &(own, slot) in &task.outputs {
            self.set(slot, value.take_if(|_| own == index));
        }
    }

    /// Sets each output to the input at its place.
    pub(super) fn bind_inputs(&mut self, task: &Task) {
        for &(index, slot) in &task.outputs {
            let input = task.inputs.get(index).and_then(|&input| self.values[input].clone());
            self.set(slot, input);
        }
    }

    fn give_all(&mut self, task: usize, outputs: Vec<Tensor>) -> Result<(), RunError> {
        let graph = self.graph;
        for &(index, slot) in &graph.wiring.tasks[task].outputs {
            if index >= outputs.len() && graph.wiring.values[slot].is_read {
                let (node, count) = (graph.label(task), outputs.len());
                return Err(RunError::MissingOutput { node, index, count });
            }
            self.set(slot, outputs.get(index).cloned());
        }
        Ok(())
    }

    /// Whether the first element of a value, taken as a `T`, is other than zero.
    pub(super) fn truth<T: crate::array::Element>(
        &self,
        task: usize,
        slot: Slot,
    ) -> Result<bool, RunError> {
        let absent = || OpError::Other("its condition has no value".into());
        let first = self.values[slot].as_ref().ok_or_else(absent).and_then(Tensor::first::<T>);
        first.map(|it| it != T::default()).map_err(|error| self.graph.failure(task, error))
    }

    /// Lends a task's inputs side by side, in a list that is kept from task to task.
    fn with_operands<T>(
        &mut self,
        task: &Task,
        f: impl FnOnce(&mut Self, &[Tensor]) -> Result<T, RunError>,
    ) -> Result<T, RunError> {
        let mut operands = core::mem::take(&mut self.operands);
        room::reserve(&mut operands, task.inputs.len())?;
        operands.extend(task.inputs.iter().filter_map(|&slot| self.values[slot].clone()));
        let outcome = f(self, &operands);
        operands.clear();
        self.operands = operands;
        outcome
    }

    /// Applies an op that has this name, and is pure or not.
    fn apply(
        &mut self,
        index: usize,
        op: (&'static str, bool),
        rule: &NodeRule<'_>,
    ) -> Result<(), RunError> {
        let task = &self.graph.wiring.tasks[index];
        let outputs = self.with_operands(task, |this, it| this.apply_to(index, op, rule, it))?;
        self.give_all(index, outputs)
    }

    fn apply_to(
        &mut self,
        task: usize,
        (name, is_pure): (&'static str, bool),
        rule: &NodeRule<'_>,
        inputs: &[Tensor],
    ) -> Result<Vec<Tensor>, RunError> {
        let (run, node) = (&mut *self.run, &self.graph.model.nodes[task]);
        if run.controls.is_cancelled() {
            return Err(RunError::Cancelled);
        }
        run.program.origin = Origin { node: task as u32, draws: 0 };
        run.program.set_in_loop(run.depth != 0);
        if !is_pure {
            let more = (task + 1).saturating_sub(run.draws.len());
            room::reserve(&mut run.draws, more)?;
            run.draws.resize(run.draws.len() + more, 0);
            run.program.origin.draws = run.draws[task];
            run.draws[task] = run.draws[task].wrapping_add(1);
            run.program.set_generator(run.program.origin.generator(&run.generator));
        }

        let started = run.controls.trace.as_ref().map(ExecTrace::now);
        // The run's own error waits here while the rule gives up.
        let (iterations, halt) = (Cell::from_mut(&mut run.iterations), Cell::new(None));
        let turn = |program: &Program<'_>| {
            let counted =
                count_turn(iterations, run.limits.iterations, run.controls, (self.graph, task));
            let goes_on = counted.map_err(|error| halt.set(Some(error))).is_ok();
            if goes_on && program.len() <= run.step_limit {
                Ok(())
            } else {
                Err(OpError::DataDependent)
            }
        };
        let apply = &mut |program: &mut Program<'_>| rule(program, inputs, &turn);
        let outputs = match is_pure && run.depth == 0 {
            true => run.program.derive(("node", task as u64), inputs, &mut |it| apply(it)),
            false => apply(&mut run.program),
        };
        let outputs = match outputs {
            // Loops are unrolled into a plan, but only so far.
            Ok(_) if run.program.len() > run.step_limit => Err(OpError::DataDependent),
            outputs => outputs,
        };
        let outputs = outputs
            .map_err(|error| halt.take().unwrap_or_else(|| self.graph.failure(task, error)))?;
        if let (Some(trace), Some(started)) = (&mut run.controls.trace, started) {
            trace.record((name, node.id, &node.args), [inputs, &outputs], started);
        }
        Ok(outputs)
    }

    fn call(&mut self, task: usize, inputs: &[Tensor]) -> Result<Vec<Tensor>, RunError> {
        let name = &self.graph.model.nodes[task].op.name;
        self.count_iteration(task)?;
        self.descend(task)?;
        let outputs = self.linker.call(name, inputs, self.run)?;
        self.run.depth -= 1;
        Ok(outputs)
    }
}
