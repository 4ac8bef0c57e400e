//! LSTM and GRU.

use super::Op;

pub(super) const OPS: &[Op] = &[];
