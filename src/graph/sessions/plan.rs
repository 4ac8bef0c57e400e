//! Everything about a run that the shapes of its inputs settle.

use alloc::{boxed::Box, vec::Vec};

use crate::{
    Handle, Shape,
    array::{View, room},
    graph::{
        Controls, Limits, RunError,
        running::{Run, Schedule, Unlinked},
    },
    ops::{OpError, Program, Target, program::Compiled},
};

/// The memory that a session needs for inputs of certain shapes, besides the weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Footprint {
    /// The workspace, exactly: every intermediate value, all scratch, and the results.
    pub workspace_bytes: usize,
    /// The constants that were folded for these shapes.
    pub constant_bytes: usize,
    /// The plan on this machine, those constants included: what the plan cache counts.
    pub plan_bytes: usize,
    /// How many kernels a run calls.
    pub steps: usize,
}

#[derive(Debug)]
pub(crate) struct Plan {
    /// The handles of the inputs' shapes; empty if they could not all be had.
    pub key: Vec<Handle>,
    /// The words of those shapes, one after another.
    shapes: Box<[i64]>,
    /// `None` if the graph has to run op by op.
    pub planned: Option<Planned>,
    /// The heap that it keeps alive.
    pub bytes: usize,
}

/// The steps, and the place of each of their outputs among those wanted.
pub(crate) type Planned = (Compiled, Vec<usize>);

impl Plan {
    pub fn new(key: Vec<Handle>, inputs: &[View<'_>], planned: Option<Planned>) -> Self {
        let shapes = inputs.iter().flat_map(|input| input.shape().words()).copied().collect();
        let bytes = Self::heap_bytes(inputs.iter().map(|input| input.shape()), planned.as_ref());
        Self { key, shapes, planned, bytes }
    }

    /// Whether it was made for inputs of exactly these shapes.
    #[inline]
    pub fn suits(&self, inputs: &[View<'_>]) -> bool {
        let rest = inputs
            .iter()
            .try_fold(&self.shapes[..], |rest, input| rest.strip_prefix(input.shape().words()));
        rest.is_some_and(<[i64]>::is_empty)
    }

    fn heap_bytes<'a>(inputs: impl Iterator<Item = &'a Shape>, planned: Option<&Planned>) -> usize {
        let key: usize = inputs.map(|shape| size_of::<Handle>() + size_of_val(shape.words())).sum();
        let steps = planned
            .map_or(0, |(compiled, places)| compiled.heap_bytes() + size_of_val(&places[..]));
        size_of::<Self>() + key + steps
    }
}

impl Footprint {
    pub(crate) fn of(inputs: &[&Shape], planned: &Planned) -> Self {
        Self {
            workspace_bytes: planned.0.workspace_bytes(),
            constant_bytes: planned.0.constant_bytes(),
            plan_bytes: Plan::heap_bytes(inputs.iter().copied(), Some(planned)),
            steps: planned.0.step_count(),
        }
    }
}

impl RunError {
    /// Whether a run without a plan may still succeed. It can follow values, and it holds less
    /// scratch at once, so it may fit a limit that a plan does not.
    pub(crate) fn spares_unplanned_run(&self) -> bool {
        matches!(self, Self::Node { error, .. } | Self::Variable { error, .. }
            if matches!(**error, OpError::DataDependent | OpError::ByteLimit { .. }))
    }
}

impl Schedule {
    /// Goes through the graph with inputs whose elements are not known.
    pub fn plan(
        &self,
        shapes: &mut dyn ExactSizeIterator<Item = &Shape>,
        (limits, target): (Limits, Target),
        controls: &Controls,
    ) -> Result<Planned, RunError> {
        self.check_inputs(shapes.len())?;
        let mut program = Program::planning(self.setting(limits, target));
        let mut inputs = room::with_capacity(shapes.len())?;
        for (&slot, shape) in self.fed.iter().zip(shapes) {
            inputs.push(program.input(shape).map_err(|error| self.refusal(slot, error))?);
        }
        // Room for every node to take many steps, and for short loops to be unrolled.
        let step_limit = 16 * self.lines.len() + 4096;
        let (generator, cancel) = (controls.generator.clone(), controls.cancel.clone());
        let mut own = Controls { generator: generator.clone(), cancel, trace: None };
        let mut run = Run::new(program, (limits, step_limit), &mut own, generator);
        let results = run.execute(self, &inputs, &Unlinked)?;
        let places = room::collect(results.iter().map(|&(place, _)| place))?;
        let outputs = room::collect(results.into_iter().map(|(_, tensor)| tensor))?;
        let compiled = run.program.compile(outputs).map_err(|error| RunError::Variable {
            name: "the workspace".into(),
            error: error.into(),
        })?;
        Ok((compiled, places))
    }
}
