//! A [`Model`] with every reference resolved: ops looked up, and each value given a slot.

mod frames;
mod order;
mod scopes;

use alloc::{boxed::Box, string::String, vec::Vec};

pub(crate) use frames::{Frames, Instruction, ROOT};
pub(crate) use scopes::Scope;

use crate::{
    graph::{
        LoadError, Logic, Map, Model, Node, Stored, ValueFault, VarId, Variable, VariableKind,
        model::Typed,
    },
    ops::{OpClass, Registry, Spelling, Tensor},
};

/// A place in [`Wiring::values`], and in the table that a run keeps them in.
pub(crate) type Slot = usize;

#[derive(Debug, Default)]
pub(crate) struct Wiring {
    pub values: Vec<Value>,
    /// One for each node, in the model's order, and then the gates.
    pub tasks: Vec<Task>,
    pub scopes: Vec<Scope>,
    pub by_id: Map<VarId, Slot>,
    pub by_name: Map<String, Slot>,
}

#[derive(Debug, Default)]
pub(crate) struct Value {
    pub id: VarId,
    /// Its place in the model's variables.
    pub variable: Option<usize>,
    /// The place of the node whose output it is.
    pub node: Option<usize>,
    /// The task that sets it. For what is set within scopes, the outermost task that runs them.
    pub producer: Option<usize>,
    pub is_read: bool,
    pub is_in_scope: bool,
}

#[derive(Debug)]
pub(crate) struct Task {
    pub action: Action,
    pub inputs: Vec<Slot>,
    /// What must be live too, but is not passed to the op.
    pub controls: Vec<Slot>,
    /// The outputs that have a slot, each with its index.
    pub outputs: Vec<(usize, Slot)>,
    pub is_in_scope: bool,
}

#[derive(Debug)]
pub(crate) enum Action {
    Op(Spelling),
    Typed(Box<Typed>),
    /// Runs a function graph that is linked under the op's name.
    Call,
    /// The registry lacks the op, so a run that needs it is refused.
    Unsupported,
    /// Gives its inputs. A *gate* is one of these that puts a variable's control dependencies
    /// between it and its readers.
    Forward,
    Switch,
    Merge,
    Enter {
        frame: usize,
        is_constant: bool,
    },
    Exit,
    /// Its input waits in `stash` until the iteration ends.
    Next {
        stash: Slot,
    },
    While {
        condition: usize,
        body: usize,
    },
    If {
        condition: usize,
        branches: [usize; 2],
    },
    Return {
        targets: Vec<Slot>,
    },
    /// Declares a scope.
    Nothing,
}

impl Task {
    /// Everything that must have been computed first.
    pub fn needs(&self) -> impl Iterator<Item = Slot> + Clone {
        self.inputs.iter().chain(&self.controls).copied()
    }
}

pub(crate) fn misplaced(node: &Node, fault: &'static str) -> LoadError {
    LoadError::ControlFlow { node: node.label(), fault }
}

/// The variables that have control dependencies.
fn gated(model: &Model) -> impl Iterator<Item = (Slot, &Variable)> {
    model.variables.iter().enumerate().filter(|(_, it)| !it.control_deps.is_empty())
}

/// What is needed only while a model is being wired.
struct Wirer<'a> {
    model: &'a Model,
    wiring: Wiring,
    nodes: Map<i32, usize>,
    /// The slot that readers of a variable with control dependencies read in its place.
    gated: Map<Slot, Slot>,
}

impl Wiring {
    pub fn new(model: &Model, registry: &Registry) -> Result<Self, LoadError> {
        let mut wirer =
            Wirer { model, wiring: Self::default(), nodes: Map::default(), gated: Map::default() };
        wirer.declare_tasks(registry)?;
        wirer.declare_values()?;
        wirer.add_gates();
        wirer.connect_inputs()?;
        wirer.connect_controls()?;
        wirer.gather_scopes()?;
        Ok(wirer.wiring)
    }

    /// The stored value of each variable that has one, by slot.
    pub fn stored(&self, model: &Model) -> Result<Vec<(Slot, Tensor)>, LoadError> {
        let mut stored =
            Vec::with_capacity(model.variables.iter().filter(|it| it.value.is_some()).count());
        for (slot, variable) in model.variables.iter().enumerate() {
            let at = |fault| LoadError::Value { owner: variable.name.clone(), fault };
            match &variable.value {
                _ if self.values[slot].producer.is_some() => {}
                Some(Stored::Array(array)) => stored.push((slot, Tensor::weight(array.clone()))),

                Some(Stored::Strings { strings, .. }) => {
                    let text = Tensor::strings(&strings.join(" ")).map_err(|e| at(e.into()))?;
                    stored.push((slot, text));
                }
                None if variable.kind == VariableKind::Constant => {
                    return Err(at(ValueFault::Missing));
                }
                None => {}
            }
        }
        Ok(stored)
    }

    /// Whether `slot` is set by a `next_iteration`.
    pub fn is_back_edge(&self, slot: Slot) -> bool {
        let producer = self.values[slot].producer;
        producer.is_some_and(|task| matches!(self.tasks[task].action, Action::Next { .. }))
    }
}

impl Wirer<'_> {
    fn add_value(&mut self, value: Value) -> Slot {
        self.wiring.values.push(value);
        self.wiring.values.len() - 1
    }

    /// Gives variable `n` the slot `n`, and each node a task.
    fn declare_tasks(&mut self, registry: &Registry) -> Result<(), LoadError> {
        let model = self.model;
        self.wiring.values.reserve_exact(model.variables.len());
        for (index, variable) in model.variables.iter().enumerate() {
            self.add_value(Value { id: variable.id, variable: Some(index), ..Value::default() });
        }
        let mut frames: Map<(&str, i64), usize> = Map::default();
        self.wiring.tasks.reserve_exact(model.nodes.len());
        for (index, node) in model.nodes.iter().enumerate() {
            if self.nodes.insert(node.id, index).is_some() {
                return Err(LoadError::RepeatedId(VarId::new(node.id, 0)));
            }
            let logic = Logic::of(&node.op);
            let count = node.inputs.len();
            let action = match logic {
                _ if let Some(typed) = &node.typed => Action::Typed(typed.clone()),
                None if node.op.class == OpClass::GRAPH => Action::Call,
                None => node.op.resolve(registry).map_or(Action::Unsupported, Action::Op),
                Some(Logic::Switch) if count == 2 => Action::Switch,
                Some(Logic::Merge) if count >= 1 => Action::Merge,
                Some(Logic::Enter) if count == 1 => {
                    let name = node.property("frameName").and_then(|it| it.strings.first());
                    let key = match (name, node.args.ints.first()) {
                        (Some(name), _) => (name.as_str(), 0),
                        (None, Some(&id)) => ("", id),
                        (None, None) => return Err(misplaced(node, "names no frame to enter")),
                    };
                    let next = frames.len() + 1;
                    let is_constant = node.flag("isConstant").unwrap_or(false);
                    Action::Enter { frame: *frames.entry(key).or_insert(next), is_constant }
                }
                Some(Logic::Exit) if count == 1 => Action::Exit,
                Some(Logic::NextIteration) if count == 1 => {
                    Action::Next { stash: self.add_value(Value::default()) }
                }
                Some(Logic::LoopCond) if count == 1 => Action::Forward,
                Some(Logic::Expose) => Action::Forward,
                Some(Logic::While) if count >= 3 => Action::While { condition: 0, body: 0 },
                Some(Logic::Conditional) if count >= 3 => {
                    Action::If { condition: 0, branches: [0; 2] }
                }
                Some(Logic::Return) => Action::Return { targets: Vec::new() },
                Some(Logic::Scope) => Action::Nothing,
                Some(_) => return Err(misplaced(node, "has the wrong number of inputs")),
            };
            let (inputs, controls, outputs) = Default::default();
            self.wiring.tasks.push(Task { action, inputs, controls, outputs, is_in_scope: false });
        }
        Ok(())
    }

    /// Files the variables by id and name, and gives every named output a slot.
    fn declare_values(&mut self) -> Result<(), LoadError> {
        let model = self.model;
        for (slot, variable) in model.variables.iter().enumerate() {
            let producer = self.nodes.get(&variable.id.node).copied();
            let is_given = match variable.kind {
                VariableKind::Computed => false,
                // It is also what a file means by stating no kind.
                VariableKind::Weight => variable.value.is_some(),
                VariableKind::Constant | VariableKind::Placeholder => true,
            };
            let is_taken = is_given && producer.is_some();
            if self.wiring.by_id.insert(variable.id, slot).is_some() || is_taken {
                return Err(LoadError::RepeatedId(variable.id));
            }
            if let (Some(task), Ok(index)) = (producer, usize::try_from(variable.id.index)) {
                let value = &mut self.wiring.values[slot];
                (value.node, value.producer) = (producer, producer);
                self.wiring.tasks[task].outputs.push((index, slot));
            }
            let name = &variable.name;
            if !name.is_empty() && self.wiring.by_name.insert(name.clone(), slot).is_some() {
                return Err(LoadError::RepeatedName(name.clone()));
            }
        }
        for (task, node) in model.nodes.iter().enumerate() {
            // Graphs made by libnd4j name only their nodes.
            let names =
                node.output_names.iter().chain(node.output_names.is_empty().then_some(&node.name));
            for (index, name) in names.enumerate() {
                let slot = self.output(task, index);
                if !name.is_empty() && !self.wiring.by_name.contains_key(name) {
                    self.wiring.by_name.insert(name.clone(), slot);
                }
            }
        }
        Ok(())
    }

    /// The slot of a node's output, which is made if need be.
    fn output(&mut self, task: usize, index: usize) -> Slot {
        let id = VarId::new(self.model.nodes[task].id, index as i32);
        if let Some(&slot) = self.wiring.by_id.get(&id) {
            return slot;
        }
        let slot = self.add_value(Value {
            id,
            node: Some(task),
            producer: Some(task),
            ..Value::default()
        });
        self.wiring.by_id.insert(id, slot);
        self.wiring.tasks[task].outputs.push((index, slot));
        slot
    }

    fn input(&mut self, node: &Node, input: VarId) -> Result<Slot, LoadError> {
        let is_orphan = |value: &Value| {
            let variable = value.variable.map(|index| &self.model.variables[index]);
            value.producer.is_none()
                && variable
                    .is_some_and(|it| it.kind == VariableKind::Computed && it.value.is_none())
        };
        let slot = match (self.wiring.by_id.get(&input), self.nodes.get(&input.node)) {
            (Some(&slot), _) if !is_orphan(&self.wiring.values[slot]) => slot,
            (None, Some(&task))
                if input.index >= 0 && self.model.nodes[task].output_names.is_empty() =>
            {
                self.output(task, input.index as usize)
            }
            _ => return Err(LoadError::Dangling { node: node.label(), input }),
        };
        self.wiring.values[slot].is_read = true;
        Ok(self.gated.get(&slot).copied().unwrap_or(slot))
    }

    fn add_gates(&mut self) {
        for (slot, variable) in gated(self.model) {
            let (id, producer) = (variable.id, Some(self.wiring.tasks.len()));
            let output = self.add_value(Value { id, producer, is_read: true, ..Value::default() });
            self.gated.insert(slot, output);
            let (inputs, outputs) = ([slot].into(), [(0, output)].into());
            let (action, controls) = (Action::Forward, Vec::new());
            self.wiring.tasks.push(Task { action, inputs, controls, outputs, is_in_scope: false });
        }
    }

    fn connect_inputs(&mut self) -> Result<(), LoadError> {
        for (task, node) in self.model.nodes.iter().enumerate() {
            let values = match self.wiring.tasks[task].action {
                Action::While { .. } => node.inputs.len() - 2,
                Action::If { .. } => node.inputs.len() - 3,
                Action::Nothing => 0,
                _ => node.inputs.len(),
            };
            for &input in &node.inputs[..values] {
                let slot = self.input(node, input)?;
                self.wiring.tasks[task].inputs.push(slot);
            }
        }
        Ok(())
    }

    fn connect_controls(&mut self) -> Result<(), LoadError> {
        let model = self.model;
        let nodes = model
            .nodes
            .iter()
            .map(|it| (&it.name, &it.control_deps[..], &it.variable_control_deps[..]));
        let owners =
            nodes.chain(gated(model).map(|(_, it)| (&it.name, &it.control_deps[..], &[][..])));
        let mut named: Map<&str, usize> = Map::default();
        for (task, (owner, nodes, variables)) in owners.enumerate() {
            if named.is_empty() && !(nodes.is_empty() && variables.is_empty()) {
                named.extend(model.nodes.iter().map(|node| node.name.as_str()).zip(0..));
            }
            let names =
                nodes.iter().map(|it| (it, true)).chain(variables.iter().map(|it| (it, false)));
            for (name, is_node) in names {
                let variable = self.wiring.by_name.get(name).copied();
                let slots = match named.get(name.as_str()).filter(|_| is_node || variable.is_none())
                {
                    // A switch has run when its inputs are live, whichever output is.
                    Some(&node) => match &self.wiring.tasks[node] {
                        Task { action: Action::Switch, inputs, .. } => inputs.clone(),
                        _ => [self.output(node, 0)].into(),
                    },
                    None => variable
                        .map(|it| self.gated.get(&it).copied().unwrap_or(it))
                        .into_iter()
                        .collect(),
                };
                if slots.is_empty() {
                    let (owner, name) = (owner.clone(), name.clone());
                    return Err(LoadError::DanglingControl { owner, name });
                }
                self.wiring.tasks[task].controls.extend(slots);
            }
        }
        Ok(())
    }
}
