//! Convolution, pooling and upsampling.

use super::Op;

pub(super) const OPS: &[Op] = &[];
