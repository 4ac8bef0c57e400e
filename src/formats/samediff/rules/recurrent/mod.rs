//! LSTM and GRU.
//!
//! A layer multiplies all its inputs in one product. One step then goes through time, with the
//! product of the state inside its kernel.

mod activation;
mod feedback;
mod gru;
mod lstm_cell;
mod lstm_layer;
mod lstm_pass;

use alloc::vec::Vec;

use super::{elementwise::add, linear::product};
use crate::{
    DType,
    ir::Product,
    ops::{
        Op, OpError, Program, Tensor,
        working::{common, is_float},
    },
};

type Outputs = Result<Vec<Tensor>, OpError>;

pub(super) const OPS: &[Op] = &[
    Op::new(&["lstmLayer"], lstm_layer::lstm_layer),
    Op::new(&["lstmBlockCell"], lstm_cell::lstm_cell),
    Op::new(&["gruCell"], gru::gru_cell),
    Op::new(&["gru"], gru::gru),
];

/// The dtype in which an input, which must be a float, meets its weights.
fn dtype_of(x: &Tensor, weights: &Tensor) -> Result<DType, OpError> {
    match x.dtype() {
        found if !is_float(found) => Err(OpError::DType { expected: "floats", found }),
        own => Ok(common(own, weights.dtype())),
    }
}

/// `[x, h] · weights + bias`, without joining the two matrices.
fn joint_product(
    program: &mut Program<'_>,
    [x, h]: [&Tensor; 2],
    [weights, bias]: [&Tensor; 2],
) -> Result<Tensor, OpError> {
    let cut = x.dims()[1];
    let (of_x, of_h) = (weights.slice_axis(0, ..cut)?, weights.slice_axis(0, cut..)?);
    let from_x = product(program, [x, &of_x], Product::MATRICES, Some(bias))?;
    let from_h = product(program, [h, &of_h], Product::MATRICES, None)?;
    add(program, &from_x, &from_h)
}

/// Checks against dims that were worked out with saturation.
fn check_dims(tensor: &Tensor, dims: &[i64], expected: &'static str) -> Result<(), OpError> {
    let is_right = tensor.dims() == dims && !dims.contains(&i64::MAX);
    if is_right { Ok(()) } else { Err(OpError::shapes(expected, [tensor])) }
}
