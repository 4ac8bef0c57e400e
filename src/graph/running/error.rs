//! Why a run was refused or failed. Names from files are always printed escaped.

use alloc::{boxed::Box, string::String, vec::Vec};
use core::fmt;

use crate::{
    ArrayError,
    graph::{LeftOut, LoadError, loading::Loaded, model::Listed},
    ops::OpError,
};

/// Why a run was refused or failed. The graph is as usable as before.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// No variable has a name or id that was to be fed.
    #[error("there is no input {name:?}; the inputs are: {}", Names(valid))]
    UnknownInput {
        /// The name or id.
        name: String,
        /// The names of the placeholders.
        valid: Vec<String>,
    },
    /// No variable has a name or id that was asked for.
    #[error("there is no variable {name:?}; the valid names are: {}", Names(valid))]
    UnknownOutput {
        /// The name or id.
        name: String,
        /// The names that can be asked for, final results first.
        valid: Vec<String>,
    },

    /// A variable was to be fed twice.
    #[error("{0:?} is fed twice")]
    FedTwice(String),
    /// What was asked for needs placeholders that were not fed and have no default.
    #[error("missing inputs: {}; the inputs are: {}", Names(missing), Names(valid))]
    MissingInputs {
        /// Their names.
        missing: Vec<String>,
        /// The names of all placeholders.
        valid: Vec<String>,
    },
    /// An input's dims contradict the declared ones, and the run may not
    /// [resize](crate::graph::Request::resize).
    #[error("input {name:?} has the dims {found:?}, but is declared as {declared:?}")]
    InputDims {
        /// The input's name.
        name: String,
        /// What the graph declares.
        declared: Vec<i64>,
        /// What was fed.
        found: Vec<i64>,
    },
    /// Two inputs, or two axes of one, disagree on a [dim that has a name](crate::graph::Variable::dim_names).
    #[error(
        "the dim {name:?} is {} in input {:?}, but {} in input {:?}",
        found[0].1, found[0].0, found[1].1, found[1].0
    )]
    NamedDim {
        /// The dim's name.
        name: String,
        /// The name of each input, and the dim there.
        found: Box<[(String, i64); 2]>,
    },
    /// What was asked for needs a loss or gradient op that the registry lacks.
    #[error("{0}")]
    LeftOut(LeftOut),
    /// A variable that was fed or asked for has another value in each iteration of a loop.
    #[error("{0:?} is inside a loop or scope; use the value that leaves it")]
    InsideLoop(String),
    /// A variable that was asked for is on a branch that was not taken.
    #[error("{0:?} has no value: it is on a branch that was not taken")]
    NotComputed(String),
    /// There are more or fewer arrays than the session has inputs, or outputs.
    #[error("expected {expected} arrays, found {found}")]
    ArrayCount {
        /// How many there must be.
        expected: usize,
        /// How many there are.
        found: usize,
    },
    /// A node failed.
    #[error("node {node:?} (op {op:?}): {error}")]
    Node {
        /// Its name.
        node: String,
        /// The name of its op.
        op: String,
        /// Why.
        error: Box<OpError>,
    },
    /// An input could not be taken, or a result not be given.
    #[error("{name:?}: {error}")]
    Variable {
        /// The variable's name.
        name: String,
        /// Why.
        error: Box<OpError>,
    },
    /// An output that is read is not among those that its node gave.
    #[error("node {node:?} gave {count} outputs, but its output {index} is used")]
    MissingOutput {
        /// The node.
        node: String,
        /// The output that is read.
        index: usize,
        /// How many there are.
        count: usize,
    },
    /// [`Limits::iterations`](crate::graph::Limits::iterations) was reached.
    #[error("node {node:?}: the run reached its limit of {limit} iterations")]
    IterationLimit {
        /// A node of the loop.
        node: String,
        /// The limit.
        limit: u64,
    },
    /// [`Limits::nesting`](crate::graph::Limits::nesting) was passed.
    #[error("node {node:?}: loops, scopes and calls are nested more than {limit} deep")]
    NestingLimit {
        /// The innermost node.
        node: String,
        /// The limit.
        limit: usize,
    },
    /// The run was [cancelled](crate::graph::Cancel).
    #[error("the run was cancelled")]
    Cancelled,
    /// The caller's workspace is too small for the plan.
    #[error("the workspace needs {needed} bytes, but has {available}")]
    Workspace {
        /// What the plan needs.
        needed: usize,
        /// What there is, from the first address that is a multiple of 8.
        available: usize,
    },
    /// Memory could not be had.
    #[error(transparent)]
    Memory(#[from] ArrayError),
    /// No graph is stored under this id.
    #[error("no graph is stored under the id {0}")]
    UnknownGraph(i64),
    /// The function graph with this name is gone, was dropped by a sweep, or was never linked.
    #[error("the function {0:?} is not linked to a live graph")]
    NoFunction(String),
    /// A graph that was made for this run is invalid.
    #[error(transparent)]
    Load(Box<LoadError>),
}

impl From<LoadError> for RunError {
    fn from(error: LoadError) -> Self {
        Self::Load(Box::new(error))
    }
}

struct Names<'a>(&'a [String]);

impl fmt::Display for Names<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = self.0.iter().map(|name| fmt::from_fn(move |f| write!(f, "{name:?}")));
        Listed(&quoted.collect::<Vec<_>>(), 100).fmt(f)
    }
}

impl Loaded {
    #[cold]
    pub fn failure(&self, task: usize, error: OpError) -> RunError {
        if let Some(slot) = task.checked_sub(self.wiring.tasks.len()) {
            return RunError::Variable { name: self.name(slot), error: Box::new(error) };
        }
        let op = self.model.nodes.get(task).map(|node| node.op.name.clone()).unwrap_or_default();
        RunError::Node { node: self.label(task), op, error: Box::new(error) }
    }
}
