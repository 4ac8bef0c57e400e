//! Tensor arrays: lists of tensors that last for one run.

use super::Op;

pub(super) const OPS: &[Op] = &[];
