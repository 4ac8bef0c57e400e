//! Finding the loops in TensorFlow-style control flow, and an order to run everything in.
//!
//! Only `enter` names a frame. Its frame lies within the deepest one that its loop is entered from,
//! an `exit` gives its value to the frame outside, and any other task is in the deepest frame among
//! its inputs. Each frame is then a block that runs as a whole, once for each iteration.

use alloc::{vec, vec::Vec};

use super::{Action, Slot, Wiring, order::Dependencies};
use crate::graph::{LoadError, Model};

/// The frame that is not a loop.
pub const ROOT: usize = 0;

/// The deepest that a file may nest loops, or scopes.
pub(super) const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug)]
pub enum Instruction {
    Task(usize),
    /// The tasks of this frame follow.
    Begin(usize),
    /// Goes back to the frame's beginning, or leaves it.
    End(usize),
}

#[derive(Clone, Copy, Debug, Default)]
struct Frame {
    parent: usize,
    depth: usize,
    /// One of its `enter` tasks, to name it by.
    entry: usize,
}

#[derive(Debug)]
pub struct Frames {
    frames: Vec<Frame>,
    /// The frame that each task runs in.
    homes: Vec<usize>,
    /// Every task that is not in a scope.
    pub order: Vec<Instruction>,
}

impl Frames {
    pub fn new(model: &Model, wiring: &Wiring) -> Result<Self, LoadError> {
        let mut frames = vec![Frame::default()];
        for (entry, task) in wiring.tasks.iter().enumerate() {
            if matches!(task.action, Action::Enter { frame, .. } if frame == frames.len()) {
                frames.push(Frame { entry, ..Frame::default() });
            }
        }
        let mut this = Self { frames, homes: vec![ROOT; wiring.tasks.len()], order: Vec::new() };
        this.find_homes(model, wiring)?;
        this.close_loops(model, wiring)?;
        this.find_order(model, wiring)?;
        Ok(this)
    }

    pub fn len(&self) -> usize {
        self.frames.len()
    }

    pub fn depth(&self, frame: usize) -> usize {
        self.frames[frame].depth
    }

    pub fn entry(&self, frame: usize) -> usize {
        self.frames[frame].entry
    }

    /// The frame that a task runs in, and those around it but the root.
    pub fn around(&self, task: usize) -> impl Iterator<Item = usize> {
        self.outwards(self.homes[task]).take_while(|&frame| frame != ROOT)
    }

    /// The frame in which a value is set.
    pub fn of_value(&self, wiring: &Wiring, slot: Slot) -> usize {
        match wiring.values[slot].producer {
            Some(task) if matches!(wiring.tasks[task].action, Action::Exit) => {
                self.frames[self.homes[task]].parent
            }
            task => task.map_or(ROOT, |task| self.homes[task]),
        }
    }

    fn outwards(&self, frame: usize) -> impl Iterator<Item = usize> {
        core::iter::successors(Some(frame), |&it| (it != ROOT).then(|| self.frames[it].parent))
    }

    /// The inner of two frames, unless neither lies within the other.
    fn inner(&self, a: usize, b: usize) -> Option<usize> {
        let (outer, inner) = if self.depth(a) <= self.depth(b) { (a, b) } else { (b, a) };
        self.outwards(inner).any(|frame| frame == outer).then_some(inner)
    }

    /// A frame as a vertex to sort: those of the tasks come first.
    fn vertex(&self, frame: usize) -> usize {
        self.homes.len() + frame
    }

    fn sorted(&self, model: &Model, dependencies: Dependencies) -> Result<Vec<usize>, LoadError> {
        dependencies.sort().map_err(|cycle| {
            let task = |vertex: usize| {
                vertex.checked_sub(self.homes.len()).map_or(vertex, |it| self.entry(it))
            };
            let node = cycle.into_iter().find_map(|vertex| model.nodes.get(task(vertex)));
            LoadError::Cycle { node: node.map(|node| node.label()).unwrap_or_default() }
        })
    }

    fn find_homes(&mut self, model: &Model, wiring: &Wiring) -> Result<(), LoadError> {
        let mut dependencies = Dependencies::new(self.vertex(self.len()));
        let mut entries = vec![Vec::new(); self.len()];
        for (index, task) in wiring.tasks.iter().enumerate().filter(|(_, it)| !it.is_in_scope) {
            let mut waiting = index;
            if let Action::Enter { frame, .. } = task.action {
                waiting = self.vertex(frame);
                dependencies.add(index, waiting);
                entries[frame].extend(forward_needs(wiring, index));
            }
            let producers =
                forward_needs(wiring, index).filter_map(|it| wiring.values[it].producer);
            producers.for_each(|producer| dependencies.add(waiting, producer));
        }
        for vertex in self.sorted(model, dependencies)? {
            let innermost = |task: usize, slots: &mut dyn Iterator<Item = Slot>| {
                let mut frames = slots.map(|slot| self.of_value(wiring, slot));
                let found = frames.try_fold(ROOT, |a, b| self.inner(a, b));
                found.ok_or_else(|| {
                    fault(model, wiring, task, "mixes values from two separate loops")
                })
            };
            match vertex.checked_sub(self.homes.len()) {
                Some(ROOT) => {}
                Some(frame) => {
                    let entry = self.entry(frame);
                    let parent = innermost(entry, &mut entries[frame].iter().copied())?;
                    self.frames[frame] = Frame { parent, depth: self.depth(parent) + 1, entry };
                    if self.depth(frame) > MAX_DEPTH {
                        return Err(fault(model, wiring, entry, "nests loops more than 64 deep"));
                    }
                }
                None if wiring.tasks[vertex].is_in_scope => {}
                None => {
                    self.homes[vertex] = match wiring.tasks[vertex].action {
                        Action::Enter { frame, .. } => frame,
                        _ => innermost(vertex, &mut forward_needs(wiring, vertex))?,
                    };
                    if matches!(wiring.tasks[vertex].action, Action::Exit)
                        && self.homes[vertex] == ROOT
                    {
                        return Err(fault(model, wiring, vertex, "is an exit outside any loop"));
                    }
                }
            }
        }
        Ok(())
    }

    /// Puts each `next_iteration` into the frame of the `merge` that it feeds.
    fn close_loops(&mut self, model: &Model, wiring: &Wiring) -> Result<(), LoadError> {
        let mut is_closed = vec![false; self.homes.len()];
        for (index, task) in wiring.tasks.iter().enumerate() {
            let back_edges = task.needs().filter(|&slot| wiring.is_back_edge(slot));
            for next in back_edges.filter_map(|slot| wiring.values[slot].producer) {
                let (frame, own) = (self.homes[index], self.homes[next]);
                let fits = if is_closed[next] {
                    own == frame
                } else {
                    self.inner(own, frame) == Some(frame)
                };
                if !matches!(task.action, Action::Merge) || frame == ROOT || !fits {
                    let complaint = "is a next_iteration that feeds no merge of its own loop";
                    return Err(fault(model, wiring, next, complaint));
                }
                (self.homes[next], is_closed[next]) = (frame, true);
            }
        }
        Ok(())
    }

    /// Sorts the tasks and inner frames of each frame, and lays the blocks end to end.
    fn find_order(&mut self, model: &Model, wiring: &Wiring) -> Result<(), LoadError> {
        let mut dependencies = Dependencies::new(self.vertex(self.len()));
        for (index, _) in wiring.tasks.iter().enumerate().filter(|(_, it)| !it.is_in_scope) {
            for slot in forward_needs(wiring, index) {
                let Some(producer) = wiring.values[slot].producer else { continue };
                // Within the value's frame, a task in an inner loop is represented by that loop.
                let frame = self.of_value(wiring, slot);
                let within = |task: usize| {
                    let inner = self.around(task).take_while(|&it| it != frame).last();
                    inner.map_or(task, |inner| self.vertex(inner))
                };
                dependencies.add(within(index), within(producer));
            }
        }
        let mut blocks = vec![Vec::new(); self.len()];
        for vertex in self.sorted(model, dependencies)?.into_iter().rev() {
            match vertex.checked_sub(self.homes.len()) {
                Some(ROOT) => {}
                Some(frame) => blocks[self.frames[frame].parent].push(Instruction::Begin(frame)),
                None if wiring.tasks[vertex].is_in_scope => {}
                None => blocks[self.homes[vertex]].push(Instruction::Task(vertex)),
            }
        }
        let mut frame = ROOT;
        loop {
            let instruction = blocks[frame].pop().unwrap_or(Instruction::End(frame));
            frame = match instruction {
                Instruction::End(ROOT) => return Ok(()),
                Instruction::End(_) => self.frames[frame].parent,
                Instruction::Begin(inner) => inner,
                Instruction::Task(_) => frame,
            };
            self.order.push(instruction);
        }
    }
}

/// What a task needs from the same iteration.
fn forward_needs(wiring: &Wiring, task: usize) -> impl Iterator<Item = Slot> {
    wiring.tasks[task].needs().filter(|&slot| !wiring.is_back_edge(slot))
}

/// Blames a task, or for a gate the variable that it guards.
fn fault(model: &Model, wiring: &Wiring, task: usize, fault: &'static str) -> LoadError {
    let guarded = || model.variables[wiring.tasks[task].inputs[0]].name.clone();
    LoadError::ControlFlow {
        node: model.nodes.get(task).map_or_else(guarded, |it| it.label()),
        fault,
    }
}
