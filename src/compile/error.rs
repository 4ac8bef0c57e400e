//! Why a model cannot be compiled.

use alloc::{string::String, vec::Vec};
use core::fmt;

use super::DimRanges;
use crate::{
    graph::{Refusal, RunError},
    runtime::{DimRange, ImageError},
};

/// Why a model cannot be compiled.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CompileError {
    /// These nodes have no form that runs without a heap.
    #[error("{}", Refusals(.0))]
    Refused(Vec<Refusal>),
    /// A name is unknown or given twice, or an input is missing.
    #[error(transparent)]
    Graph(#[from] RunError),
    /// An input that the outputs need has no declared dims, and none were given.
    #[error("the model does not give the dims of the input {0:?}, so they must be given")]
    NoDims(String),
    /// An input was given dims that its declaration rules out, without resizing.
    #[error("the input {name:?} is declared as [{declared}], so [{given}] needs resizing")]
    NotAsDeclared {
        /// The input.
        name: String,
        /// The dims that the model declares.
        declared: DimRanges,
        /// The dims that were given.
        given: DimRanges,
    },
    /// Two axes whose dims have one name were given ranges with no dim in common, without resizing.
    #[error("the dim {name:?} cannot be both {} and {}", ranges[0], ranges[1])]
    NamedDim {
        /// The dim's name.
        name: String,
        /// The ranges.
        ranges: [DimRange; 2],
    },
    /// The graph does not take the least or the greatest dims in the ranges.
    #[error("with inputs of dims {dims:?}: {error}")]
    Unsuitable {
        /// The dims of each input, with a guess for each open axis.
        dims: Vec<(String, Vec<i64>)>,
        /// What the graph said of them.
        error: RunError,
    },
    /// Something is larger than an image allows.
    #[error("{what} is {found}, but an image allows {allowed}")]
    Limit {
        /// What is limited.
        what: &'static str,
        /// How large it is.
        found: u64,
        /// The limits.
        allowed: &'static str,
    },
    /// The image could not be planned for dims in its ranges.
    #[error("{}{error}", .node.as_ref().map(|it| alloc::format!("node {it:?}, ")).unwrap_or_default())]
    Planning {
        /// The node at fault, if there is one.
        node: Option<String>,
        /// What a board would have said.
        error: ImageError,
    },
}

struct Refusals<'a>(&'a [Refusal]);

impl fmt::Display for Refusals<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.0.len();
        write!(f, "{count} node{} cannot run from an image:", if count == 1 { "" } else { "s" })?;
        self.0.iter().try_for_each(|refusal| write!(f, "\n  {refusal}"))
    }
}
