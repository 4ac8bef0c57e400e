//! SameDiff graphs: reading, building, running and storing them.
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

mod arguments;
mod builder;
mod carried;
mod controls;
mod dot;
mod error;
mod execute;
#[cfg(feature = "std")]
mod file;
mod flat;
mod interning;
pub mod lifecycle;
mod loaded;
mod logic;
pub(crate) mod lowering;
mod model;
mod outputs;
mod plan;
mod request;
mod results;
mod runner;
mod schedule;
mod session;
mod state;
mod store;
mod training;
mod wiring;

pub use builder::{GraphBuilder, Var};
pub use controls::{Cancel, Controls, Limits};
pub use error::{Damage, LeftOut, LoadError, RunError, ValueFault};
#[cfg(feature = "std")]
pub use file::FileError;
pub use interning::SharedInterner;
pub use loaded::Graph;
pub use logic::Logic;
pub use lowering::Refusal;
pub use model::{
    Format, Model, Node, OpRef, OutputMode, Property, State, Stored, VarId, Variable, VariableKind,
};
pub use outputs::{Output, Outputs};
pub use plan::Footprint;
pub use request::{Request, VarRef};
pub use runner::{Results, Runner};
pub use session::{Session, SessionBuilder};
pub use state::{GraphState, ScopeError};
pub use store::{GraphStore, IdInUse};

/// With `std` the hasher has a secret seed, so that a file cannot choose names that collide.
type Map<K, V> = hashbrown::HashMap<K, V, crate::array::hashing::RandomState>;
