//! Why a graph could not be read, loaded or written. Names from files are always printed escaped.

use alloc::{string::String, vec::Vec};
use core::fmt;

use crate::{
    ArrayError,
    graph::{OpRef, VarId},
};

/// Why a file or a [`Model`](crate::graph::Model) is not a graph that can run, or could not be written.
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
    /// The file is an ONNX model that is damaged, makes no sense or is beyond a limit.
    #[error("an invalid ONNX model: {0}")]
    InvalidOnnx(String),
    /// The ONNX model has operators, attributes or types that are not supported. Each entry names
    /// all those of one kind.
    #[error("the ONNX model has unsupported {}", .0.join("; "))]
    UnsupportedOnnx(Vec<String>),
    /// The file is an ONNX model, and the `onnx` feature is off.
    #[error("this is an ONNX model, which needs shapetrie's `onnx` feature")]
    OnnxDisabled,
    /// Firmware gave a TFLite model to [`Graph::load`](crate::graph::Graph::load).
    #[error("this is a TFLite model; compile it into an image, or read it with Model::read")]
    TfliteInFirmware,
    /// Neither a FlatGraph nor an ONNX file can be as large as 2 GiB.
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

/// Why a graph file could not be read or written.
#[cfg(feature = "std")]
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The contents are at fault.
    #[error(transparent)]
    Graph(#[from] LoadError),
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
    pub(crate) const STRINGS: Self = Self::DType(crate::DType::Utf8.code() as i8);
}

/// A variable that a [`Graph`](crate::graph::Graph) cannot compute.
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

/// Up to so many items, with commas.
pub(crate) struct Listed<'a, T>(pub &'a [T], pub usize);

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
