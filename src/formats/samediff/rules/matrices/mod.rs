//! Ops on the matrices in the last two axes of a tensor.

mod algebra;
mod diagonal;

use crate::{
    DType,
    ops::{Op, OpError, Tensor, Yields},
};

pub(super) const OPS: &[Op] = &[
    Op::new(&["matrix_band_part", "band_part"], diagonal::band),
    Op::new(&["matrix_diag"], diagonal::spread),
    Op::new(&["matrix_diag_part"], diagonal::extract),
    Op::new(&["matrix_set_diag"], diagonal::replace),
    Op::new(&["diag"], diagonal::spread_whole),
    Op::new(&["diag_part"], diagonal::extract_whole),
    Op::new(&["cross"], algebra::cross),
    Op::new(&["matrix_determinant"], algebra::determinant).yielding(Yields::Float),
    Op::new(&["matrix_inverse"], algebra::inverse).yielding(Yields::Float),
    Op::new(&["solve"], algebra::solve).yielding(Yields::Float),
    Op::new(&["triangular_solve"], algebra::triangular_solve).yielding(Yields::Float),
    Op::new(&["cholesky"], algebra::cholesky).yielding(Yields::Float),
    Op::new(&["svd"], algebra::svd).yielding(Yields::Float),
    Op::new(&["lu"], algebra::lu).yielding(Yields::Computed(|inputs, args, output| match output {
        0 => inputs.first().copied(),
        _ => Some(args.dtype_or(DType::I32)),
    })),
];

/// The dims that count the matrices, and their height and width.
fn dims_of(x: &Tensor) -> Result<(&[i64], [i64; 2]), OpError> {
    let (batch, &own) =
        x.dims().split_last_chunk().ok_or_else(|| OpError::shapes("matrices", [x]))?;
    Ok((batch, own))
}
