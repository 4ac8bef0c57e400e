//! Matrix products and attention.

mod attention;
mod matmul;

pub(super) use matmul::{emit_linear, product};

use crate::ops::{Op, Yields};

const WIDEST: Yields = Yields::Computed(matmul::higher_dtype);

pub(super) const OPS: &[Op] = &[
    Op::new(&["matmul", "mmul", "mMul", "gemm", "gemv", "dot"], matmul::matmul).yielding(WIDEST),
    Op::new(&["tensormmul", "tensordot"], matmul::tensordot),
    Op::new(&["xw_plus_b"], matmul::xw_plus_b),
    Op::new(&["relu_layer"], matmul::relu_layer),
    Op::new(&["dot_product_attention"], attention::single),
    Op::new(&["multi_head_dot_product_attention"], attention::multi_head),
];
