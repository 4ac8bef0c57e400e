//! Why a graph could not be loaded or run. Names from files are always printed escaped.

use alloc::{boxed::Box, string::String, vec::Vec};
use core::fmt;

use super::{OpRef, VarId};
use crate::{ArrayError, ops::OpError};

/// Why a file or a [`Model`](super::Model) is not a graph that can run, or could not be written.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The bytes fail FlatBuffers verification.
    #[error("not a FlatGraph, or one that is truncated or damaged: {0}")]
    Malformed(Damage),
    /// The layout is that of ND4J 1.0.0-beta3 and earlier.
    #[error(
        "this is a pre-2019 FlatGraph (ND4J 1.0.0-beta3 or earlier), whose layout is not supported"
    )]
    Pre2019,
    /// The file is an SDNB container.
    #[error(
        "this is an SDNB container, which is not supported; \
         write the bytes of SameDiff.asFlatBuffers to a file instead"
    )]
    Sdnb,
    /// The file is a zip archive, as `.sdz` files are.
    #[error(
        "this is a zip archive such as an .sdz container, which is not supported; \
         write the bytes of SameDiff.asFlatBuffers to a file instead"
    )]
    Sdz,
    /// The file is a TFLite model that is damaged or makes no sense.
    #[error("an invalid TFLite model: {0}")]
    InvalidTflite(String),
    /// The TFLite model has ops, types or options that are not supported. Each sentence names all
    /// those of one kind, and says what to do.
    #[error("the TFLite model has unsupported {}", .0.join("; and "))]
    UnsupportedTflite(Vec<String>),
    /// Firmware gave a TFLite model to [`Graph::load`](super::Graph::load).
    #[error("this is a TFLite model; compile it into an image, or read it with Model::read")]
    TfliteInFirmware,
    /// A FlatGraph cannot be as large as 2 GiB.
    #[error("a graph of {bytes} bytes is above the format's limit of 2 GiB")]
    TooLarge {
        /// Its size.
        bytes: u64,
    },
    /// A variable or a node holds something that cannot be read.
    #[error("{owner:?}: {fault}")]
    Value {
        /// The name of the variable or node.
        owner: String,
        /// What is wrong.
        fault: ValueFault,
    },
    /// The registry lacks these ops, each listed once.
    #[error("unsupported ops: {}", Listed(.0, usize::MAX))]
    Unsupported(Vec<OpRef>),
    /// Two variables, or two nodes, or one of each, have the same id.
    #[error("the id {0} is used twice")]
    RepeatedId(VarId),
    /// Two variables have the same name.
    #[error("the name {0:?} is used twice")]
    RepeatedName(String),
    /// A node reads what nothing provides.
    #[error("node {node:?} has the dangling input {input}, which no variable or node provides")]
    Dangling {
        /// The node.
        node: String,
        /// The input.
        input: VarId,
    },
    /// A control dependency names nothing in the graph.
    #[error("{owner:?} has a dangling control dependency on {name:?}")]
    DanglingControl {
        /// The variable or node that has it.
        owner: String,
        /// The name.
        name: String,
    },
    /// A node depends on itself, other than through `next_iteration`.
    #[error("node {node:?} is part of a cycle")]
    Cycle {
        /// A node on the cycle.
        node: String,
    },
    /// Loops or scopes are not put together as they must be.
    #[error("node {node:?} {fault}")]
    ControlFlow {
        /// The node.
        node: String,
        /// What is wrong with it.
        fault: &'static str,
    },
}

/// Where and how the bytes of a file fail verification.
#[derive(Clone, Debug, PartialEq)]
pub struct Damage(pub(crate) Option<flatbuffers::InvalidFlatbuffer>);

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(invalid) = &self.0 else { return f.write_str("it has no variables and no nodes") };
        let text = alloc::format!("{invalid}");
        let mut words = text.split_whitespace();
        f.write_str(words.next().unwrap_or_default())?;
        words.try_for_each(|word| write!(f, " {word}"))
    }
}

/// What is wrong with a stored value or dtype.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ValueFault {
    /// The dtype is one that arrays cannot have, such as a quantised one.
    #[error("the dtype number {0} is not supported")]
    DType(i8),
    /// The variable is a sequence, or of an unknown type.
    #[error("the variable type {0} is not supported (4 is SEQUENCE)")]
    Kind(i8),
    /// A weight or a constant has no value.
    #[error("it has no value")]
    Missing,
    /// The payload is shorter or longer than the shape calls for.
    #[error("its shape calls for {needed} bytes, but it has {found}")]
    Length {
        /// The bytes that the shape calls for.
        needed: u64,
        /// The bytes that there are.
        found: usize,
    },
    /// The offsets of strings are out of order or out of range.
    #[error("its table of strings is damaged")]
    Strings,
    /// An axis argument does not fit the format's 32 bits.
    #[error("the axis {0} does not fit 32 bits")]
    Axis(i64),
    /// The node is a typed op, which the format has no spelling for.
    #[error("a FlatGraph cannot hold a typed op")]
    TypedOp,
    /// The shape is invalid, or memory ran out.
    #[error(transparent)]
    Array(#[from] ArrayError),
}

impl ValueFault {
    /// There are strings where none can be.
    pub(super) const STRINGS: Self = Self::DType(crate::DType::Utf8.code() as i8);
}

/// A variable that a [`Graph`](super::Graph) cannot compute.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LeftOut {
    /// Its name.
    pub name: String,
    /// An op that it needs, and that the registry lacks.
    pub op: OpRef,
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} needs the unsupported op {}", self.name, self.op)
    }
}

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
    /// [resize](super::Request::resize).
    #[error("input {name:?} has the dims {found:?}, but is declared as {declared:?}")]
    InputDims {
        /// The input's name.
        name: String,
        /// What the graph declares.
        declared: Vec<i64>,
        /// What was fed.
        found: Vec<i64>,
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
    /// [`Limits::iterations`](super::Limits::iterations) was reached.
    #[error("node {node:?}: the run reached its limit of {limit} iterations")]
    IterationLimit {
        /// A node of the loop.
        node: String,
        /// The limit.
        limit: u64,
    },
    /// [`Limits::nesting`](super::Limits::nesting) was passed.
    #[error("node {node:?}: loops, scopes and calls are nested more than {limit} deep")]
    NestingLimit {
        /// The innermost node.
        node: String,
        /// The limit.
        limit: usize,
    },
    /// The run was [cancelled](super::Cancel).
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

/// Up to so many items, with commas.
struct Listed<'a, T>(&'a [T], usize);

impl<T: fmt::Display> fmt::Display for Listed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let &Self(items, most) = self;
        for (index, item) in items.iter().take(most).enumerate() {
            write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
        }
        match items.len() {
            0 => f.write_str("none"),
            len if len > most => write!(f, " and {} more", len - most),
            _ => Ok(()),
        }
    }
}

struct Names<'a>(&'a [String]);

impl fmt::Display for Names<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = self.0.iter().map(|name| fmt::from_fn(move |f| write!(f, "{name:?}")));
        Listed(&quoted.collect::<Vec<_>>(), 100).fmt(f)
    }
}
