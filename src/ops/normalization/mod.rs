//! Softmax, normalisation and losses.

use super::Op;

pub(super) const OPS: &[Op] = &[];
