//! Ops that rearrange, join and split arrays.

use super::Op;

pub(super) const OPS: &[Op] = &[];
