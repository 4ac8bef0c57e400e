//! libnd4j's scope-based `while` and `conditional`.

use alloc::vec::Vec;

use super::Activation;
use crate::{graph::RunError, ops::OpError};

impl Activation<'_, '_> {
    pub(super) fn repeat(
        &mut self,
        task: usize,
        condition: usize,
        body: usize,
    ) -> Result<(), RunError> {
        self.descend(task)?;
        self.bind_inputs(&self.graph.wiring.tasks[task]);
        while self.holds(task, condition)? {
            self.count_iteration(task)?;
            self.run_for_results(body)?;
        }
        self.run.depth -= 1;
        Ok(())
    }

    pub(super) fn branch(
        &mut self,
        task: usize,
        condition: usize,
        branches: [usize; 2],
    ) -> Result<(), RunError> {
        self.descend(task)?;
        self.bind_inputs(&self.graph.wiring.tasks[task]);
        let taken = branches[usize::from(self.holds(task, condition)?)];
        self.run_for_results(taken)?;
        self.run.depth -= 1;
        Ok(())
    }

    fn run_scope(&mut self, scope: usize) -> Result<(), RunError> {
        let graph = self.graph;
        for &task in &graph.wiring.scopes[scope].tasks {
            // Without a switch before it, only the order of the list can have made an input dead.
            let is_early =
                |slot: usize| graph.wiring.values[slot].node.is_some_and(|it| it >= task);
            let inputs = graph.wiring.tasks[task].inputs.iter();
            if inputs.copied().any(|slot| self.values[slot].is_none() && is_early(slot)) {
                let error =
                    OpError::Other("it reads a value that its scope has yet to compute".into());
                return Err(graph.failure(task, error));
            }
            self.perform(task)?;
        }
        Ok(())
    }

    /// As in libnd4j, the verdict is first cast to `i32`, so 0.5 is false.
    fn holds(&mut self, task: usize, condition: usize) -> Result<bool, RunError> {
        self.run_scope(condition)?;
        match self.graph.wiring.scopes[condition].verdict {
            Some(slot) => self.truth::<i32>(task, slot),
            None => Err(self.graph.failure(task, OpError::Other("its condition is empty".into()))),
        }
    }

    fn run_for_results(&mut self, scope: usize) -> Result<(), RunError> {
        self.run_scope(scope)?;
        let results = self.graph.wiring.scopes[scope].results.iter();
        let live: Vec<_> =
            results.filter_map(|&(from, to)| Some((to, self.values[from].clone()?))).collect();
        live.into_iter().for_each(|(slot, value)| self.set(slot, Some(value)));
        Ok(())
    }
}
