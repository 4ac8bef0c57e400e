//! libnd4j's scopes: lists of nodes that a `while` or a `conditional` runs.

use alloc::{vec, vec::Vec};

use super::{Action, Slot, Wirer, frames::MAX_DEPTH, misplaced};
use crate::graph::{LoadError, Map};

#[derive(Debug, Default)]
pub(crate) struct Scope {
    /// In the order they are listed, which is the order they run in.
    pub tasks: Vec<usize>,
    /// Output 0 of the last, which decides if this is a condition.
    pub verdict: Option<Slot>,
    /// Without a closing `return`: each output of the last task, and the result that it becomes.
    pub results: Vec<(Slot, Slot)>,
    /// The task that runs it.
    owner: Option<usize>,
}

impl Wirer<'_> {
    /// Puts the nodes into their scopes, and has the outermost `while` or `conditional` stand for
    /// all that it runs: it needs what they read from outside, and produces what they set.
    pub(super) fn gather_scopes(&mut self) -> Result<(), LoadError> {
        let nodes = &self.model.nodes;
        let mut by_id: Map<i32, usize> = Map::default();
        for (node, task) in nodes.iter().zip(&self.wiring.tasks) {
            if let Action::Nothing = task.action {
                by_id.insert(node.id, by_id.len());
            }
        }
        self.wiring.scopes.resize_with(by_id.len(), Scope::default);
        let mut homes = vec![None; nodes.len()];
        for (task, node) in nodes.iter().enumerate() {
            let action = &self.wiring.tasks[task].action;
            if node.scope == 0 || matches!(action, Action::Nothing) {
                if let Action::Return { .. } = action {
                    return Err(misplaced(node, "is a return outside any scope"));
                }
            } else if let Action::Enter { .. } | Action::Exit | Action::Next { .. } = action {
                return Err(misplaced(node, "belongs to a loop frame, which a scope cannot hold"));
            } else {
                let scope = by_id.get(&node.scope);
                let &scope =
                    scope.ok_or_else(|| misplaced(node, "is in a scope that is not declared"))?;
                self.wiring.scopes[scope].tasks.push(task);
                homes[task] = Some(scope);
            }
            self.claim_scopes(task, &by_id)?;
        }
        for task in (0..nodes.len()).filter(|&task| homes[task].is_some()) {
            self.resolve_return(task, &homes)?;
        }
        (0..by_id.len()).for_each(|scope| self.settle_results(scope));
        self.hoist(&homes)
    }

    /// Makes a `while` or a `conditional` the owner of the scopes that its last inputs name.
    fn claim_scopes(&mut self, task: usize, by_id: &Map<i32, usize>) -> Result<(), LoadError> {
        let node = &self.model.nodes[task];
        let values = self.wiring.tasks[task].inputs.len();
        let wanted = match &mut self.wiring.tasks[task].action {
            Action::While { condition, body } => vec![condition, body],
            Action::If { condition, branches: [no, yes] } => vec![condition, no, yes],
            _ => return Ok(()),
        };
        for (place, input) in wanted.into_iter().zip(&node.inputs[values..]) {
            let unknown = || misplaced(node, "must have scopes as its last inputs");
            *place = *by_id.get(&input.node).ok_or_else(unknown)?;
            if *self.wiring.scopes[*place].owner.get_or_insert(task) != task {
                return Err(misplaced(node, "uses a scope that another node uses"));
            }
        }
        (0..values).for_each(|index| _ = self.output(task, index));
        Ok(())
    }

    /// The tasks that run `task`, from the innermost outwards.
    fn owners(&self, task: usize, homes: &[Option<usize>]) -> impl Iterator<Item = usize> {
        let owner = |&task: &usize| self.wiring.scopes[homes[task]?].owner;
        core::iter::successors(owner(&task), owner).take(MAX_DEPTH + 1)
    }

    fn resolve_return(&mut self, task: usize, homes: &[Option<usize>]) -> Result<(), LoadError> {
        let node = &self.model.nodes[task];
        let Action::Return { .. } = self.wiring.tasks[task].action else { return Ok(()) };
        let mut targets = Vec::new();
        for index in 0..node.inputs.len() {
            let named = node.returns_to.get(index);
            let is_named =
                |&owner: &usize| named.is_none_or(|&id| id == self.model.nodes[owner].id);
            let owner = self.owners(task, homes).find(is_named);
            match owner {
                Some(owner) => targets.push(self.output(owner, index)),
                // Nothing runs its scope.
                None if self.owners(task, homes).next().is_none() => {}
                None => return Err(misplaced(node, "returns to a node that does not run it")),
            }
        }
        self.wiring.tasks[task].action = Action::Return { targets };
        Ok(())
    }

    fn settle_results(&mut self, scope: usize) {
        let Scope { tasks, owner: Some(owner), .. } = &self.wiring.scopes[scope] else { return };
        let (Some(&last), owner) = (tasks.last(), *owner) else { return };
        self.wiring.scopes[scope].verdict = Some(self.output(last, 0));
        if !matches!(self.wiring.tasks[last].action, Action::Return { .. }) {
            let results = self.wiring.tasks[owner].outputs.clone().into_iter();
            let results = results.map(|(index, slot)| (self.output(last, index), slot)).collect();
            self.wiring.scopes[scope].results = results;
        }
    }

    fn hoist(&mut self, homes: &[Option<usize>]) -> Result<(), LoadError> {
        let mut members = Vec::new();
        for task in (0..homes.len()).filter(|&task| homes[task].is_some()) {
            if self.owners(task, homes).count() > MAX_DEPTH {
                let fault = "is in a scope that runs itself, or that is nested more than 64 deep";
                return Err(misplaced(&self.model.nodes[task], fault));
            }
            let outermost = self.owners(task, homes).last().filter(|&it| homes[it].is_none());
            self.wiring.tasks[task].is_in_scope = true;
            for &(_, slot) in &self.wiring.tasks[task].outputs {
                let value = &mut self.wiring.values[slot];
                (value.producer, value.is_in_scope) = (outermost, true);
            }
            members.extend(outermost.map(|outermost| (task, outermost)));
        }
        for (task, outermost) in members {
            let is_outside = |&slot: &Slot| self.wiring.values[slot].producer != Some(outermost);
            let outside: Vec<Slot> = self.wiring.tasks[task].needs().filter(is_outside).collect();
            self.wiring.tasks[outermost].controls.extend(outside);
        }
        Ok(())
    }
}
