//! Ops that work on each element by itself.

use super::Op;

pub(super) const OPS: &[Op] = &[];
