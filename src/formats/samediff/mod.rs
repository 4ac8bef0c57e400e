//! SameDiff: its files, and the names, arguments and quirks of its ops.

mod arguments;
pub(crate) mod builder;
pub(super) mod flat;
mod rules;
