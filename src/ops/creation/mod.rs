//! Ops that make new arrays.

use super::Op;

pub(super) const OPS: &[Op] = &[];
