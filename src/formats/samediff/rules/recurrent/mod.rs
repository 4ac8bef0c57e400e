//! LSTM and GRU.

mod gru;
mod lstm_block;
mod lstm_cell;
mod lstm_layer;

use super::{Outputs, elementwise::add, linear::product};
use crate::{
    DType,
    ir::Product,
    ops::{
        Op, OpError, Program, Tensor, Yields,
        typed::{list, working},
        working::{common, is_float},
    },
};

pub(super) const OPS: &[Op] = &[
    Op::new(&["lstmLayer"], lstm_layer::lstm_layer),
    Op::new(&["lstmBlockCell"], lstm_cell::lstm_cell),
    Op::new(&["lstmBlock"], lstm_block::lstm_block).yielding(Yields::Input(1)),
    Op::new(&["gruCell"], gru::gru_cell),
    Op::new(&["gru"], gru::gru),
];

/// The working dtype in which an input, which must be a float, meets its weights.
fn dtype_of(x: &Tensor, weights: &Tensor) -> Result<DType, OpError> {
    match x.dtype() {
        found if !is_float(found) => Err(OpError::DType { expected: "floats", found }),
        own => Ok(working(common(own, weights.dtype()))),
    }
}

/// `[x, h] · weights + bias`, without joining the two matrices.
fn joint_product(
    program: &mut Program<'_>,
    [x, h]: [&Tensor; 2],
    [weights, bias]: [&Tensor; 2],
) -> Result<Tensor, OpError> {
    let cut = x.dims()[1];
    let (of_x, of_h) =
        (program.narrow(weights, 0, (0, Some(cut)))?, program.narrow(weights, 0, (cut, None))?);
    let from_x = product(program, [x, &of_x], Product::MATRICES, Some(bias))?;
    let from_h = product(program, [h, &of_h], Product::MATRICES, None)?;
    add(program, &from_x, &from_h)
}

/// The columns of each of `N` gates.
fn gate_sums<const N: usize>(
    program: &mut Program<'_>,
    sums: &Tensor,
    units: i64,
) -> Result<[Tensor; N], OpError> {
    let mut gates = core::array::from_fn(|_| sums.clone());
    for (gate, own) in (0..).zip(&mut gates) {
        *own = program.narrow(sums, 1, (gate * units, Some((gate + 1) * units)))?;
    }
    Ok(gates)
}

/// An optional input of a layer, as its typed op takes it.
fn optional(
    program: &mut Program<'_>,
    input: Option<&Tensor>,
    dtype: DType,
) -> Result<Tensor, OpError> {
    input.map_or_else(|| list(&[]), |input| program.cast(input, dtype))
}

/// Checks against dims that were worked out with saturation.
fn check_dims(tensor: &Tensor, dims: &[i64], expected: &'static str) -> Result<(), OpError> {
    let is_right = tensor.dims() == dims && !dims.contains(&i64::MAX);
    if is_right { Ok(()) } else { Err(OpError::shapes(expected, [tensor])) }
}
