//! Reductions, searches and scans.

use super::Op;

pub(super) const OPS: &[Op] = &[];
