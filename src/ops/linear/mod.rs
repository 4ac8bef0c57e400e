//! Matrix products and attention.
//!
//! Every product, those of convolutions and recurrent layers included, is one [`Contraction`] of
//! two strided tensors. It runs on the [`tiled`] kernel for floats on a host, and else on the
//! [`portable`] one.

mod attention;
mod contraction;
mod finish;
mod matmul;
mod portable;
mod product;
#[cfg(not(target_os = "none"))]
mod tiled;
mod walk;

pub(super) use contraction::{Contraction, Operand, Shared};
pub(super) use finish::Finish;
pub(super) use product::product;

use super::{Op, Yields};

const WIDEST: Yields = Yields::Computed(matmul::higher_dtype);

pub(super) const OPS: &[Op] = &[
    Op::new(&["matmul", "mmul", "mMul", "gemm", "gemv", "dot"], matmul::matmul).yielding(WIDEST),
    Op::new(&["tensormmul", "tensordot"], matmul::tensordot),
    Op::new(&["xw_plus_b"], matmul::xw_plus_b),
    Op::new(&["relu_layer"], matmul::relu_layer),
    Op::new(&["dot_product_attention"], attention::single),
    Op::new(&["multi_head_dot_product_attention"], attention::multi_head),
];
