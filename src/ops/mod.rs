//! Operations on arrays, under the names and arguments that SameDiff gives them.
//!
//! ```
//! use shapetrie::{NdArray, ops::{OpContext, Registry}};
//!
//! let registry = Registry::standard();
//! let mut context = OpContext::new();
//! context.set_inputs([NdArray::from_slice(&[3], &[1, 2, 3])?, NdArray::scalar(10)?]);
//! let outputs = context.run(registry.find("add").unwrap())?;
//! assert_eq!(outputs[0].as_slice::<i32>()?, [11, 12, 13]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Writing an op
//!
//! An op is one function, its [`Rule`]. That sees the dtypes and dims of its inputs as [`Tensor`]s,
//! checks them, and adds [`Step`]s with kernels to a [`Program`]. A step runs at once if the
//! elements it reads are there, and otherwise becomes part of a plan, so one rule serves both.
//!
//! ```
//! use shapetrie::{DType, NdArray, ops::{Call, Op, OpContext, OpError, Program, Tensor, Yields}};
//!
//! fn differences(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
//!     let [x] = call.exactly()?;
//!     let &[len @ (1..)] = x.dims() else {
//!         return Err(OpError::shapes("a vector with elements", [x]));
//!     };
//!     let mut step = program.step();
//!     let (x, y) = (step.read::<f32>(x)?, step.write::<f32>(&[len - 1])?);
//!     let [y] = step.run(move |io| {
//!         for (y, pair) in io.write(y).iter_mut().zip(io.read(x).windows(2)) {
//!             *y = pair[1] - pair[0];
//!         }
//!         Ok(())
//!     })?;
//!     Ok(vec![y])
//! }
//!
//! const DIFFERENCES: Op = Op::new(&["differences"], differences).yielding(Yields::Float);
//!
//! let mut context = OpContext::new();
//! context.set_inputs([NdArray::from_slice(&[3], &[1_u8, 4, 9])?]);
//! assert_eq!(context.run(DIFFERENCES.spelling())?[0].as_slice::<f32>()?, [3., 5.]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[macro_use]
pub(crate) mod working;

mod args;
mod call;
mod context;
mod error;
mod locate;
mod numbering;
mod op;
pub(crate) mod program;
mod registry;
mod spelling;
pub(crate) mod suppression;
mod trace;
pub(crate) mod typed;

pub use args::Args;
pub use call::Call;
pub use context::OpContext;
pub use error::{ArgKind, OpError};
pub use numbering::{OpClass, name_hash};
pub use op::{Op, Rule, Yields};
pub use program::{Io, Program, Read, Step, Target, Tensor, Write};
pub use registry::{NameTaken, Registry};
pub use spelling::Spelling;
pub use trace::{ExecTrace, TraceRecord};
