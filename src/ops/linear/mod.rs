//! Matrix products and attention.

use super::Op;

pub(super) const OPS: &[Op] = &[];
