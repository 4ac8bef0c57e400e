//! Choosing the part of a graph that a run needs, and going through it op by op.

mod carried;
mod controls;
mod defaults;
mod error;
mod execute;
pub(crate) mod lowering;
mod outputs;
mod request;
mod schedule;
mod scopes;

pub use controls::{Cancel, Controls, Limits};
pub use error::RunError;
pub use outputs::{Output, Outputs};
pub use request::Request;
pub use scopes::{GraphState, ScopeError};
pub(super) use {
    controls::Leeway,
    defaults::Defaults,
    execute::{Linker, Run, Unlinked},
    schedule::Schedule,
};
