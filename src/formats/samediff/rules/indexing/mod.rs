//! Ops that pick or place elements by index.

mod address;
mod gather;
mod onehot;
mod scatter;
mod transfer;

use crate::ops::{Op, Yields};

pub(super) const OPS: &[Op] = &[
    Op::new(&["gather"], gather::gather),
    Op::new(&["gather_nd"], gather::gather_nd),
    Op::new(&["embedding_lookup"], gather::embedding_lookup),
    Op::new(&["scatter_nd_update"], scatter::scatter_nd_update),
    Op::new(&["onehot"], onehot::onehot)
        .yielding(Yields::Computed(|_, args, _| Some(onehot::dtype(args)))),
];
