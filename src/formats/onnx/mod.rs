//! ONNX models.
//!
//! A file is decoded, and each of its nodes becomes a step whose attributes have been
//! checked and bound into a *rule*. A rule runs when the dtypes and dims of the node's inputs are
//! known, and emits typed ops. Some groups of steps are then fused.

mod external;
mod fusion;
mod import;
mod operators;
mod problem;
mod proto;
mod read;
mod site;
mod source;
mod step;
mod tensor;

pub use operators::{needs_heap, operators};
pub(super) use read::read;
