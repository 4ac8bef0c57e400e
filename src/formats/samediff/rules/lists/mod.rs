//! Tensor arrays: lists of tensors that last for one run.
//!
//! The rules keep the lists themselves and add no steps but to join elements. So handles and
//! indices must be known, while the elements may be pending. A flow orders the nodes of a graph, and
//! can also stand for its list's handle, as it does in ND4J 1.0.0-M2.1.

mod list;
mod rules;

use crate::{
    DType,
    ops::{Op, Rule, Yields},
};

const FLOW: Yields = Yields::Fixed(DType::F32);
/// A list does not declare the dtype of its elements.
const ELEMENTS: Yields = Yields::Computed(|_, _, _| None);
const HANDLE_AND_FLOW: Yields =
    Yields::Computed(|_, _, output| Some(if output == 0 { DType::I32 } else { DType::F32 }));

const fn op(names: &'static [&'static str], rule: Rule, yields: Yields) -> Op {
    Op::new(names, rule).yielding(yields).impure()
}

pub(super) const OPS: &[Op] = &[
    op(&["create_list", "tensorarrayv3"], rules::create, HANDLE_AND_FLOW),
    op(&["write_list", "tensorarraywritev3"], rules::write, FLOW),
    op(&["read_list", "tensorarrayreadv3"], rules::read, ELEMENTS),
    op(&["size_list", "tensorarraysizev3"], rules::size, Yields::Fixed(DType::I32)),
    op(&["gather_list", "tensorarraygatherv3"], rules::gather, ELEMENTS),
    op(&["scatter_list", "tensorarrayscatterv3"], rules::scatter, FLOW),
    op(&["split_list", "tensorarraysplitv3"], rules::split, FLOW),
    op(&["stack_list", "tensorarrayconcatv3"], rules::join, ELEMENTS),
];
