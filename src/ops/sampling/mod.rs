//! Ops that draw random numbers.

use super::Op;

pub(super) const OPS: &[Op] = &[];
