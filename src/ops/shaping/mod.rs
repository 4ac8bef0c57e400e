//! Ops that rearrange, join and split arrays.

mod join;
mod operands;

pub(crate) use join::{concat, stack};

use super::Op;

pub(super) const OPS: &[Op] = &[
    Op::new(&["concat", "concat_v2", "concatv2"], join::concat_rule),
    Op::new(&["stack", "pack", "Pack"], join::stack_rule),
];
