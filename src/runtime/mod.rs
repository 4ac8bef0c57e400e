//! Running a compiled model with no heap, for input shapes that change.
//!
//! A host [compiles](crate::compile) a model into an [`Image`]. An [`Interpreter`] reads that in
//! place, and for each new set of input dims makes a plan, which it keeps as the value of those
//! shapes in an interner. The interner, the plans and every tensor lie in one block of the caller's.
//!
//! ```
//! use shapetrie::runtime::{Image, Interpreter, StaticMemory};
//!
//! // What `shapetrie compile moons.fb moons.rs --input x=1..8x2` writes.
//! mod moons {
//!     include!(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/models/moons.rs"));
//! }
//! static MEMORY: StaticMemory<{ moons::MEMORY_BYTES }> = StaticMemory::new();
//!
//! let image = Image::new(moons::IMAGE)?;
//! let mut interpreter = Interpreter::new(image, moons::KERNELS, MEMORY.take().unwrap())?;
//!
//! let mut run = interpreter.plan(&[[2, 2]])?;
//! run.input::<f32>(0)?.copy_from_slice(&[0., 1., 1., -0.5]);
//! let finished = run.run()?;
//! let probabilities = finished.output::<f32>(0)?;
//! assert!(probabilities[0] > 0.9 && probabilities[3] > 0.9);
//! # Ok::<(), shapetrie::runtime::ImageError>(())
//! ```

mod error;
pub(crate) mod format;
pub(crate) mod image;
mod interpreter;
mod memory;
mod pieces;
pub(crate) mod plan;
pub(crate) mod planning;
pub(crate) mod plans;
mod range;
mod running;
mod stack;

pub use error::ImageError;
pub use format::ALIGN;
pub use image::{Image, Port};
pub use interpreter::{Finished, Interpreter, Run};
pub use memory::{Aligned, StaticMemory};
pub use range::DimRange;
pub use stack::{STACK_BYTES, stack_bytes};
