//! Compiling a graph into an image, which the [`runtime`](crate::runtime) runs with no heap.
//!
//! This does, once, all that does not depend on the inputs' shapes. A build script calls it so:
//!
//! ```
//! # #[cfg(feature = "std")] {
//! use shapetrie::{compile::Compiler, graph::{Graph, Model}, ops::Registry};
//!
//! # let folder = tempfile::tempdir()?;
//! # let out_dir = folder.path();
//! let graph = Graph::new(Model::open("examples/models/moons.fb")?, &Registry::standard())?;
//! let image = Compiler::new(&graph).input("x", "1..8x2".parse()?).compile()?;
//! image.save(out_dir.join("moons.rs"))?;
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compiler;
mod error;
mod image_buf;
mod picture;
mod ram;
mod ranges;
mod source;

// The way from a graph to an image, in order.
mod inputs;

mod samples;

mod network;

mod folding;

mod transposes;

mod fusing;

mod residuals;

mod ordering;

mod layout;

mod placement;

mod writer;

pub use compiler::Compiler;
pub use error::CompileError;
pub use image_buf::{ImageBuf, TrialError};
pub use ram::RamUse;
pub use ranges::{BadDimRanges, DimRanges};
