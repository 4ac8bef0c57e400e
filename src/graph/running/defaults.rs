//! Choosing the results of a run that asks for none.

use alloc::{vec, vec::Vec};

use crate::graph::{
    Node, OutputMode, VariableKind,
    loading::{
        Loaded,
        wiring::{Action, Slot, Task},
    },
    model::WITHOUT_RESULT,
};

/// What a run gives when it asks for nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Defaults {
    Unconsumed,
    /// What the file's [`OutputMode`] says.
    AsDeclared,
}

pub(crate) struct Choice {
    pub results: Vec<Slot>,
    /// The outputs of assertions, which are run but not given.
    pub checks: Vec<Slot>,
    /// The inputs that were not fed, and have no value of their own.
    pub missing: Vec<Slot>,
}

struct Reach<'a> {
    graph: &'a Loaded,
    is_fed: &'a [bool],
    /// The tasks that need each value.
    readers: Vec<Vec<usize>>,
}

impl Reach<'_> {
    /// Marks the tasks that depend on these values, other than through a fed one.
    fn downstream(&self, mut pending: Vec<Slot>) -> Vec<bool> {
        let tasks = &self.graph.wiring.tasks;
        let mut marked = vec![false; tasks.len()];
        while let Some(slot) = pending.pop() {
            for &task in &self.readers[slot] {
                if !core::mem::replace(&mut marked[task], true) {
                    pending.extend(
                        tasks[task].outputs.iter().map(|it| it.1).filter(|&it| !self.is_fed[it]),
                    );
                }
            }
        }
        marked
    }

    /// Marks the chosen nodes' tasks, those that make these values, and all that depend on them.
    fn following(
        &self,
        mut slots: Vec<Slot>,
        is_chosen: impl Fn(&Node, &Task) -> bool,
    ) -> Vec<bool> {
        let Loaded { model, wiring, .. } = self.graph;
        let chosen =
            model.nodes.iter().zip(&wiring.tasks).filter(|(node, task)| is_chosen(node, task));
        slots.extend(chosen.flat_map(|(_, task)| task.outputs.iter().map(|it| it.1)));
        let mut marked =
            self.downstream(slots.iter().copied().filter(|&it| !self.is_fed[it]).collect());
        slots.iter().filter_map(|&it| wiring.values[it].producer).for_each(|it| marked[it] = true);
        marked
    }

    /// The variables that training minimises.
    fn declared_losses(&self) -> Vec<Slot> {
        let Loaded { model, wiring, .. } = self.graph;
        model.losses.iter().filter_map(|it| wiring.by_name.get(it).copied()).collect()
    }

    /// Marks the tasks that depend on a placeholder which only the marked tasks read.
    fn reading_labels(&self, is_loss: &[bool]) -> Vec<bool> {
        let variables = &self.graph.model.variables;
        let is_label = |&slot: &Slot| {
            variables[slot].kind == VariableKind::Placeholder
                && self.readers[slot].iter().all(|&task| is_loss[task])
        };
        self.downstream((0..variables.len()).filter(is_label).collect())
    }

    /// Marks the tasks that lead to a result other than a loss.
    fn for_inference(&self) -> Vec<bool> {
        let wiring = &self.graph.wiring;
        let is_loss = self.following(self.declared_losses(), |node, _| node.is_loss());
        let is_last =
            |task: usize| wiring.tasks[task].outputs.iter().all(|it| self.readers[it.1].is_empty());
        let mut pending: Vec<usize> =
            (0..is_loss.len()).filter(|&it| !is_loss[it] && is_last(it)).collect();
        let mut marked = vec![false; is_loss.len()];
        while let Some(task) = pending.pop() {
            if !core::mem::replace(&mut marked[task], true) {
                pending
                    .extend(wiring.tasks[task].needs().filter_map(|it| wiring.values[it].producer));
            }
        }
        marked
    }
}

pub(crate) fn choose(graph: &Loaded, is_fed: &[bool], defaults: Defaults) -> Choice {
    let Loaded { model, wiring, .. } = graph;
    let mut readers = vec![Vec::new(); wiring.values.len()];
    for (index, task) in wiring.tasks.iter().enumerate().filter(|(_, task)| !task.is_in_scope) {
        task.needs().for_each(|slot| readers[slot].push(index));
    }
    let reach = Reach { graph, is_fed, readers };
    let producer = |slot: Slot| wiring.values[slot].producer;
    let is_missing =
        |slot: Slot| !is_fed[slot] && producer(slot).is_none() && graph.stored(slot).is_none();
    let missing: Vec<Slot> = (0..model.variables.len()).filter(|&slot| is_missing(slot)).collect();
    let mut is_blocked = reach.downstream(missing.clone());
    // A result that needs an unsupported op is dropped silently only if it is for training. Any
    // other stays among the chosen ones, so that the run is refused and names the op.
    let is_left_out =
        reach.following(Vec::new(), |_, task| matches!(task.action, Action::Unsupported));
    let reads_labels = reach.reading_labels(&is_left_out);
    let is_for_training = reach.following(reach.declared_losses(), |node, _| node.is_gradient());
    let is_wanted_anyway = |task: usize| {
        let is_last = wiring.tasks[task].outputs.iter().all(|it| reach.readers[it.1].is_empty());
        is_last && !is_for_training[task] && !reads_labels[task]
    };
    for (task, is_blocked) in is_blocked.iter_mut().enumerate() {
        *is_blocked |= is_left_out[task] && !is_wanted_anyway(task);
    }
    let is_driven = reach.downstream((0..is_fed.len()).filter(|&slot| is_fed[slot]).collect());
    let is_for_inference = reach.for_inference();
    // In a graph that is for training, a loss with no label to feed is a penalty, and no result.
    if !model.losses.is_empty() {
        let is_loss = reach.following(Vec::new(), |node, _| node.is_loss());
        let reads_labels = reach.reading_labels(&is_loss);
        let predicts = (0..is_loss.len()).any(|task| is_driven[task] && !is_loss[task]);
        for (task, is_blocked) in is_blocked.iter_mut().enumerate() {
            *is_blocked |= predicts && is_loss[task] && !reads_labels[task];
        }
    }

    let op_name = |task: usize| match &wiring.tasks[task].action {
        Action::Op(spelling) => spelling.name(),
        _ => "",
    };
    let is_unconsumed = |slot: Slot| {
        let Some(task) = producer(slot).filter(|_| !is_fed[slot]) else { return false };
        let is_idle_loss = |&reader: &usize| is_blocked[reader] && !is_for_inference[reader];
        let readers = &reach.readers[slot];
        (readers.is_empty() || is_driven[task] && readers.iter().all(is_idle_loss))
            && !matches!(wiring.tasks[task].action, Action::Switch | Action::Nothing)
            && !WITHOUT_RESULT.contains(&op_name(task))
    };
    let listed: crate::graph::Map<i32, ()> = model.outputs.iter().map(|id| (id.node, ())).collect();
    let is_listed = |slot: Slot| listed.contains_key(&wiring.values[slot].id.node);
    let is_result = |slot: Slot| match (defaults, model.output_mode) {
        (Defaults::Unconsumed, _) | (_, OutputMode::Implicit) => is_unconsumed(slot),
        (_, OutputMode::Explicit) => is_listed(slot),
        (_, OutputMode::ExplicitAndImplicit) => is_listed(slot) || is_unconsumed(slot),
        (_, OutputMode::All) => true,
    };

    let can_be_had = |&slot: &Slot| {
        let value = &wiring.values[slot];
        wiring.by_id.get(&value.id) == Some(&slot)
            && graph.is_outermost(slot)
            && (is_fed[slot] || value.producer.map_or(!is_missing(slot), |task| !is_blocked[task]))
    };
    let available = (0..wiring.values.len()).filter(can_be_had);
    let is_check = |&slot: &Slot| producer(slot).is_some_and(|task| op_name(task) == "Assert");
    Choice {
        results: available.clone().filter(|&slot| is_result(slot)).collect(),
        checks: available.filter(is_check).collect(),
        missing: missing.into_iter().filter(|&slot| !reach.readers[slot].is_empty()).collect(),
    }
}
