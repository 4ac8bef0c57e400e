//! Models as graphs: reading, building, running and storing them.
//!
//! ```
//! use shapetrie::graph::{Graph, GraphBuilder, Request};
//! use shapetrie::{DType, NdArray, ops::Registry};
//!
//! let registry = Registry::standard();
//! let mut builder = GraphBuilder::new(&registry);
//! let x = builder.placeholder("x", DType::F32, &[-1, 2]);
//! let w = builder.weight("w", NdArray::from_slice(&[2, 1], &[1_f32, -1.])?);
//! let product = builder.op("matmul", [x, w]);
//! let y = builder.op("relu", [product]);
//! builder.name(y, "y");
//! let file: Vec<u8> = builder.finish()?.to_bytes()?;
//!
//! let graph = Graph::load(&file.into(), &registry)?;
//! let batch = NdArray::from_slice(&[2, 2], &[3_f32, 1., 1., 3.])?;
//! let outputs = graph.run(Request::new().feed("x", batch).fetch("y"))?;
//! assert_eq!(outputs["y"].to_vec::<f32>()?, [2., 0.]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | read, inspect, edit or write a file | [`Model`] |
//! | make a graph in Rust | [`GraphBuilder`] |
//! | run one once | [`Graph::run`] |
//! | run one often, planned and without allocating | [`Session`] and [`Runner`] |
//! | serve graphs by id, and replace them under load | [`GraphStore`] |
//! | run libnd4j's scope-based `while` and `if` | [`GraphState`] |
//! | have graphs call and generate each other | [`lifecycle`] |

// Each uses only those before it, which the blank lines keep rustfmt from sorting.
mod model;

mod loading;

mod running;

mod sessions;

mod store;

pub mod lifecycle;

pub use crate::formats::samediff::builder::{GraphBuilder, Var};
pub use loading::Graph;
#[cfg(feature = "std")]
pub use model::FileError;
pub use model::{
    Damage, LeftOut, LoadError, Logic, Model, ModelFormat, Node, OpRef, OutputMode, Property,
    State, Stored, ValueFault, VarId, VarRef, Variable, VariableKind,
};
#[cfg(feature = "onnx")]
pub(crate) use model::{Turn, Typed};
pub(crate) use running::lowering;
pub use running::{
    Cancel, Controls, GraphState, Limits, Output, Outputs, Request, RunError, ScopeError,
    lowering::Refusal,
};
pub use sessions::{Footprint, Results, Runner, Session, SessionBuilder, SharedInterner};
pub use store::{GraphStore, IdInUse};

/// With `std` the hasher has a secret seed, so that a file cannot choose names that collide.
pub(crate) type Map<K, V> = hashbrown::HashMap<K, V, crate::array::hashing::RandomState>;
