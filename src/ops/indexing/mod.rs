//! Ops that pick or place elements by index.

use super::Op;

pub(super) const OPS: &[Op] = &[];
