//! Ops that pick elements by index, or mark them.

mod gather;
mod onehot;

use crate::ops::{Op, Yields};

pub(super) const OPS: &[Op] = &[
    Op::new(&["gather"], gather::gather),
    Op::new(&["gather_nd"], gather::gather_nd),
    Op::new(&["embedding_lookup"], gather::embedding_lookup),
    Op::new(&["onehot"], onehot::onehot)
        .yielding(Yields::Computed(|_, args, _| Some(onehot::dtype(args)))),
];
