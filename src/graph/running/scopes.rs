//! Scopes that are put together op by op, and run as a `while` or an `if`.

use alloc::{string::String, vec::Vec};

use super::{defaults::Defaults, execute::Unlinked, schedule::Schedule};
use crate::{
    NdArray,
    graph::{
        Controls, Graph, Limits, Logic, Model, Node, OpRef, RunError, Stored, VarId, VarRef,
        Variable, VariableKind,
    },
    ops::{Args, Registry, Spelling, Target},
};

/// Numbered lists of ops for a `while` or an `if` to run: libnd4j's `GraphState`.
///
/// The loop or branch is node 0, so ops read its values as [`VarId::new(0, e)`](VarId::new).
///
/// ```
/// use shapetrie::graph::{GraphState, VarId};
/// use shapetrie::{NdArray, ops::{Args, Op}};
///
/// let op = |name| Op::builtin(name).unwrap().spelling();
/// let (value, limit) = (VarId::new(0, 0), VarId::new(0, 1));
/// let mut state = GraphState::new();
/// state.register_scope(1)?;
/// state.attach(1, 10, op("less"), &[value, limit], Args::new())?;
/// state.register_scope(2)?;
/// state.attach(2, 20, op("add"), &[value, value], Args::new())?;
/// state.define_return(2, 21, &[VarId::new(20, 0), limit])?;
///
/// let results = state.run_while([1, 2], &[NdArray::scalar(3)?, NdArray::scalar(100)?])?;
/// assert_eq!(results[0].get::<i32>(&[])?, 192);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct GraphState {
    /// What each run may use.
    pub limits: Limits,
    /// The generator, cancellation and trace of its runs.
    pub controls: Controls,
    scopes: Vec<(i32, Vec<Node>)>,
    variables: Vec<Variable>,
    registry: Registry,
}

/// Why a [`GraphState`] refused a change or a run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ScopeError {
    /// No scope has this id.
    #[error("there is no scope {0}")]
    Unknown(i32),
    /// A scope has this id already.
    #[error("there is already a scope {0}")]
    Repeated(i32),
    /// A `while` was given no values.
    #[error("a while needs at least one value")]
    NoValues,
    /// The scopes are malformed, or failed.
    #[error(transparent)]
    Run(#[from] RunError),
}

impl GraphState {
    /// No scopes.
    pub fn new() -> Self {
        Self::default()
    }

    fn place(&self, scope: i32) -> Result<usize, ScopeError> {
        self.scopes.iter().position(|&(id, _)| id == scope).ok_or(ScopeError::Unknown(scope))
    }

    /// Adds an empty scope.
    ///
    /// # Errors
    /// If its id is taken.
    pub fn register_scope(&mut self, scope: i32) -> Result<(), ScopeError> {
        if self.has_scope(scope) {
            return Err(ScopeError::Repeated(scope));
        }
        self.scopes.push((scope, Vec::new()));
        Ok(())
    }

    /// Whether there is such a scope.
    pub fn has_scope(&self, scope: i32) -> bool {
        self.place(scope).is_ok()
    }

    /// Removes a scope and its ops.
    ///
    /// # Errors
    /// If there is none.
    pub fn forget_scope(&mut self, scope: i32) -> Result<(), ScopeError> {
        self.place(scope).map(|place| drop(self.scopes.remove(place)))
    }

    /// Gives a value to an address that no node has, for ops to read.
    pub fn set_variable(&mut self, id: VarId, array: NdArray) {
        self.variables.retain(|variable| variable.id != id);
        let mut variable = Variable::new(id, "", VariableKind::Constant);
        variable.value = Some(Stored::Array(array));
        self.variables.push(variable);
    }

    /// Appends an op to a scope, as the node with the id `node`.
    ///
    /// # Errors
    /// If there is no such scope.
    pub fn attach(
        &mut self,
        scope: i32,
        node: i32,
        op: Spelling,
        inputs: &[VarId],
        args: Args,
    ) -> Result<(), ScopeError> {
        self.append(scope, Node { args, ..Node::new(node, "", op.into(), inputs.into()) })?;
        // An error says that the op has been attached before.
        let _ = self.registry.add(*op.op());
        Ok(())
    }

    /// Appends a `return`, which makes its input `e` the value `e` of the loop or branch.
    ///
    /// # Errors
    /// If there is no such scope.
    pub fn define_return(
        &mut self,
        scope: i32,
        node: i32,
        inputs: &[VarId],
    ) -> Result<(), ScopeError> {
        self.append(scope, Node::new(node, "", Logic::Return.into(), inputs.into()))
    }

    fn append(&mut self, scope: i32, node: Node) -> Result<(), ScopeError> {
        self.place(scope).map(|place| self.scopes[place].1.push(node))
    }

    /// Runs `[condition, body]` until the condition is false, and gives the values as they are then.
    /// A condition is the first element of its last op's output, cast to `i32`.
    ///
    /// # Errors
    /// If a scope is unknown, an op fails, or the [limit](Limits::iterations) is reached.
    pub fn run_while(
        &mut self,
        scopes: [i32; 2],
        values: &[NdArray],
    ) -> Result<Vec<NdArray>, ScopeError> {
        if values.is_empty() {
            return Err(ScopeError::NoValues);
        }
        self.run(Logic::While, &scopes, values, values.len())
    }

    /// Runs `[condition, if_false, if_true]` once, and gives so many `results`: what the branch
    /// returns, or else the outputs of its last op.
    ///
    /// # Errors
    /// If a scope is unknown or an op fails.
    pub fn run_if(
        &mut self,
        scopes: [i32; 3],
        values: &[NdArray],
        results: u16,
    ) -> Result<Vec<NdArray>, ScopeError> {
        self.run(Logic::Conditional, &scopes, values, results.into())
    }

    fn run(
        &mut self,
        logic: Logic,
        scopes: &[i32],
        values: &[NdArray],
        results: usize,
    ) -> Result<Vec<NdArray>, ScopeError> {
        // What is added here takes ids from the far end, away from the caller's.
        let fed: Vec<VarId> =
            (0..values.len() as i32).map(|index| VarId::new(i32::MIN, index)).collect();
        let wanted: Vec<VarId> = (0..results as i32).map(|index| VarId::new(0, index)).collect();
        let mut model = Model { variables: self.variables.clone(), ..Model::default() };
        model
            .variables
            .extend(fed.iter().map(|&id| Variable::new(id, "", VariableKind::Placeholder)));
        model
            .variables
            .extend(wanted.iter().map(|&id| Variable::new(id, "", VariableKind::Computed)));
        let mut inputs = fed.clone();
        for &scope in scopes {
            let place = self.place(scope)?;
            let id = VarId::new(i32::MIN + 1 + place as i32, 0);
            if !inputs.contains(&id) {
                model.nodes.push(Node::new(
                    id.node,
                    String::new(),
                    Logic::Scope.into(),
                    Vec::new(),
                ));
                let nodes = self.scopes[place].1.iter();
                model.nodes.extend(nodes.map(|node| Node { scope: id.node, ..node.clone() }));
            }
            inputs.push(id);
        }
        model.nodes.insert(0, Node::new(0, logic.name(), OpRef::from(logic), inputs));

        let graph = Graph::checked(model, &self.registry).map_err(RunError::from)?;
        let refs = |ids: Vec<VarId>| ids.into_iter().map(VarRef::Id).collect::<Vec<_>>();
        let schedule = Schedule::new(&graph, &refs(fed), &refs(wanted), Defaults::Unconsumed)?;
        let setting = (self.limits, Target::default());
        let arrays = schedule.evaluate(values, setting, &mut self.controls, &Unlinked)?;
        Ok(arrays.into_iter().take(results).map(|(_, array)| array).collect())
    }
}
