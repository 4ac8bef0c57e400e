//! Running a graph often, by a plan for each set of input shapes.

mod interning;
mod plan;
mod runner;
mod session;

pub use interning::SharedInterner;
pub use plan::Footprint;
pub use runner::{Results, Runner};
pub use session::{Session, SessionBuilder};
