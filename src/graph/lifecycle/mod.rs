//! MindSpore's life cycle for graphs that call and generate each other.
//!
//! A [`Lifecycle`] knows every graph made through it, and owns none. Graphs refer to each other by
//! [`GraphId`], which keeps nothing alive, so a cycle of them is freed like anything else: when the
//! last [`FunctionGraph`], [`MetaGraph`] or [`Manager`] that holds each one goes. The sweeps free
//! memory sooner than that; nothing leaks without them.
//!
//! ```
//! use shapetrie::graph::{Graph, GraphBuilder, lifecycle::Lifecycle};
//! use shapetrie::{DType, NdArray, ops::Registry};
//!
//! let registry = Registry::standard();
//! let mut builder = GraphBuilder::new(&registry);
//! let (n, one) = (builder.placeholder("n", DType::I64, &[]), builder.scalar(1_i64));
//! let is_last = builder.op("less_equal", [n, one]);
//! let [product] = builder.if_else(is_last, |_| [one], |builder| {
//!     let smaller = builder.op("subtract", [n, one]);
//!     let rest = builder.call("factorial", &[smaller], &[DType::I64])[0];
//!     [builder.op("multiply", [n, rest])]
//! });
//! builder.name(product, "product");
//! let graph = Graph::new(builder.finish()?, &registry)?;
//!
//! let lifecycle = Lifecycle::new(shapetrie::global());
//! let factorial = lifecycle.function("factorial", graph.session().input("n").output("product"))?;
//! factorial.link("factorial", factorial.id());
//! assert_eq!(factorial.run(&[NdArray::scalar(10_i64)?])?[0].get::<i64>(&[])?, 3_628_800);
//!
//! drop(factorial);
//! assert!(lifecycle.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checker;
mod function;
mod manager;
mod meta;
mod registry;
mod residency;
mod sweep;

pub use checker::{Checker, Checkers, WrongArgument};
pub use manager::Manager;
pub use registry::{FunctionGraph, GraphId, GraphKind, Lifecycle, MetaGraph};
pub use sweep::{GraphInfo, Report};
