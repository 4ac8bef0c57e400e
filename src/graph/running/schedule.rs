//! The part of a graph that one choice of inputs and outputs needs, and when its values can go.

use alloc::{string::ToString, vec, vec::Vec};

use super::{
    Leeway,
    defaults::{self, Defaults},
};
use crate::graph::{
    Graph, LeftOut, ModelFormat, RunError, VarRef,
    loading::{
        Loaded,
        wiring::{Action, Instruction, Slot},
    },
};

#[derive(Debug)]
pub(crate) struct Schedule {
    pub graph: Graph,
    pub fed: Vec<Slot>,
    pub wanted: Vec<Slot>,
    /// Whether the results were left to us, so that those without a value are simply left out.
    pub is_lenient: bool,
    pub leeway: Leeway,
    /// How many of the last inputs and outputs are states and their next values.
    pub carried: usize,
    pub lines: Vec<Line>,
    /// By frame.
    pub loops: Vec<Loop>,
    pub is_fed: Vec<bool>,
    /// The values to let go, as one list for each line.
    pub next_freed: Vec<Option<Slot>>,
    pub has_calls: bool,
}

#[derive(Debug)]
pub(crate) struct Line {
    pub instruction: Instruction,
    /// The first of the values that nothing needs after it.
    pub freed: Option<Slot>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Loop {
    /// Its first and last line.
    pub begin: usize,
    pub end: usize,
    /// What its `enter`s need. Unless all are live, it is on a branch that was not taken.
    pub entries: Vec<Slot>,
    pub exits: Vec<Slot>,
    /// Each `next_iteration`'s stash and output.
    pub carries: Vec<(Slot, Slot)>,
}

impl Schedule {
    pub fn new(
        graph: &Graph,
        fed: &[VarRef],
        wanted: &[VarRef],
        defaults: Defaults,
    ) -> Result<Self, RunError> {
        let loaded = &*graph.0;
        let outermost = |slot: Slot| match loaded.is_outermost(slot) {
            true => Ok(slot),
            false => Err(RunError::InsideLoop(loaded.name(slot))),
        };
        let mut is_fed = vec![false; loaded.wiring.values.len()];
        let mut fed_slots = Vec::new();
        for variable in fed {
            let slot = outermost(loaded.find(variable).ok_or_else(|| RunError::UnknownInput {
                name: variable.to_string(),
                valid: loaded.placeholder_names(),
            })?)?;
            if core::mem::replace(&mut is_fed[slot], true) {
                return Err(RunError::FedTwice(loaded.name(slot)));
            }
            fed_slots.push(slot);
        }

        let (mut slots, mut checks) = (Vec::new(), Vec::new());
        for variable in wanted {
            slots.push(outermost(loaded.find(variable).ok_or_else(|| unknown(loaded, variable))?)?);
        }
        if wanted.is_empty() && loaded.model.format != ModelFormat::FlatGraph {
            slots.extend(loaded.model.outputs.iter().filter_map(|&id| loaded.find(&id.into())));
        } else if wanted.is_empty() {
            let choice = defaults::choose(loaded, &is_fed, defaults);
            let is_computed = |&slot: &Slot| loaded.wiring.values[slot].producer.is_some();
            if !choice.results.iter().any(is_computed) && !choice.missing.is_empty() {
                return Err(missing(loaded, &choice.missing));
            }
            (slots, checks) = (choice.results, choice.checks);
        }
        let is_needed = ancestors(loaded, &is_fed, [&slots[..], &checks].concat())?;
        let mut schedule = Self {
            graph: graph.clone(),
            fed: fed_slots,
            wanted: slots,
            is_lenient: wanted.is_empty(),
            leeway: Leeway::default(),
            carried: 0,
            lines: Vec::new(),
            loops: vec![Loop::default(); loaded.frames.len()],
            next_freed: vec![None; is_fed.len()],
            is_fed,
            has_calls: loaded.wiring.tasks.iter().any(|task| matches!(task.action, Action::Call)),
        };
        schedule.pick_lines(loaded, &is_needed);
        schedule.find_last_uses(loaded);
        Ok(schedule)
    }

    fn pick_lines(&mut self, graph: &Loaded, is_needed: &[bool]) {
        for &instruction in &graph.frames.order {
            let line = self.lines.len();
            match instruction {
                Instruction::Begin(frame) => self.loops[frame].begin = line,
                Instruction::End(frame) if self.loops[frame].begin + 1 == line => {
                    self.lines.pop();
                    continue;
                }
                Instruction::End(frame) => self.loops[frame].end = line,
                Instruction::Task(task) if !is_needed[task] => continue,
                Instruction::Task(index) => {
                    let task = &graph.wiring.tasks[index];
                    let outputs = task.outputs.iter().map(|&(_, slot)| slot);
                    let own = &mut self.loops[graph.frames.around(index).next().unwrap_or(0)];
                    match task.action {
                        Action::Enter { .. } => own.entries.extend(task.needs()),
                        Action::Exit => own.exits.extend(outputs.filter(|&it| !self.is_fed[it])),
                        Action::Next { stash } => {
                            own.carries.extend(outputs.take(1).map(|it| (stash, it)))
                        }
                        _ => {}
                    }
                }
            }
            self.lines.push(Line { instruction, freed: None });
        }
    }

    /// A value that an inner loop uses lasts until that loop is left.
    fn find_last_uses(&mut self, graph: &Loaded) {
        let mut last: Vec<Option<usize>> = vec![None; self.is_fed.len()];
        for (line, Line { instruction, .. }) in self.lines.iter().enumerate() {
            let &Instruction::Task(index) = instruction else { continue };
            let task = &graph.wiring.tasks[index];
            for slot in task.needs().chain(task.outputs.iter().map(|&(_, slot)| slot)) {
                let frame = graph.frames.of_value(&graph.wiring, slot);
                let inner = graph.frames.around(index).take_while(|&it| it != frame).last();
                last[slot] = last[slot].max(Some(inner.map_or(line, |it| self.loops[it].end)));
            }
        }
        self.wanted.iter().for_each(|&slot| last[slot] = None);
        for (slot, line) in last.into_iter().enumerate() {
            if let Some(line) = line {
                self.next_freed[slot] = self.lines[line].freed.replace(slot);
            }
        }
    }
}

/// Marks the tasks that these values depend on.
fn ancestors(graph: &Loaded, is_fed: &[bool], wanted: Vec<Slot>) -> Result<Vec<bool>, RunError> {
    // Each value, with the wanted one that needs it.
    let mut pending: Vec<(Slot, Slot)> = wanted.into_iter().map(|slot| (slot, slot)).collect();
    let mut is_needed = vec![false; graph.wiring.tasks.len()];
    let (mut is_seen, mut absent) = (is_fed.to_vec(), Vec::new());
    while let Some((slot, root)) = pending.pop() {
        let value = &graph.wiring.values[slot];
        match value.producer {
            _ if core::mem::replace(&mut is_seen[slot], true) => {}
            Some(task) if core::mem::replace(&mut is_needed[task], true) => {}
            Some(task) if matches!(graph.wiring.tasks[task].action, Action::Unsupported) => {
                let op = graph.model.nodes[task].op.clone();
                return Err(RunError::LeftOut(LeftOut { name: graph.name(root), op }));
            }
            Some(task) => pending.extend(graph.wiring.tasks[task].needs().map(|it| (it, root))),
            None if graph.stored(slot).is_some() || value.is_in_scope => {}
            None => absent.push(slot),
        }
    }
    if !absent.is_empty() {
        // In the order of the file.
        is_seen.fill(false);
        absent.iter().for_each(|&slot| is_seen[slot] = true);
        return Err(missing(
            graph,
            &(0..is_seen.len()).filter(|&it| is_seen[it]).collect::<Vec<_>>(),
        ));
    }
    Ok(is_needed)
}

#[cold]
fn missing(graph: &Loaded, slots: &[Slot]) -> RunError {
    let missing = slots.iter().map(|&slot| graph.name(slot)).collect();
    RunError::MissingInputs { missing, valid: graph.placeholder_names() }
}

#[cold]
fn unknown(graph: &Loaded, variable: &VarRef) -> RunError {
    let slots = (0..graph.wiring.values.len()).rev().filter(|&slot| graph.is_outermost(slot));
    let (computed, given): (Vec<Slot>, Vec<Slot>) =
        slots.partition(|&slot| graph.wiring.values[slot].producer.is_some());
    let (inner, last): (Vec<Slot>, Vec<Slot>) =
        computed.into_iter().partition(|&slot| graph.wiring.values[slot].is_read);
    let names = [last, inner, given].into_iter().flatten().filter_map(|slot| graph.own_name(slot));
    RunError::UnknownOutput { name: variable.to_string(), valid: names.map(Into::into).collect() }
}
