//! Ops that choose elements by their order, or by whether they are equal.

mod distinct;
mod ranking;

use super::indices::VALUES_AND_INDICES;
use crate::{
    DType,
    ops::{Op, Yields},
};

pub(super) const OPS: &[Op] = &[
    Op::new(&["top_k"], ranking::top_k).yielding(VALUES_AND_INDICES),
    Op::new(&["nth_element"], ranking::nth_element),
    Op::new(&["in_top_k"], ranking::in_top_k).yielding(Yields::Fixed(DType::Bool)),
    Op::new(&["invert_permutation"], ranking::invert_permutation),
    Op::new(&["unique"], distinct::unique).yielding(VALUES_AND_INDICES),
    Op::new(&["unique_with_counts"], distinct::unique_with_counts).yielding(VALUES_AND_INDICES),
    Op::new(&["listdiff"], distinct::difference).yielding(VALUES_AND_INDICES),
];
