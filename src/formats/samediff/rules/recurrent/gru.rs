//! Gated recurrent units. The cell resets the state before its product, and the layer after.

use alloc::vec;

use super::{Outputs, check_dims, dtype_of, gate_sums, joint_product};
use crate::{
    formats::samediff::rules::{
        elementwise::{add, constant, multiply, subtract},
        linear::product,
    },
    ir::{Gru, Product, Recurrence, Reset, Unary},
    ops::{Call, OpError, Program},
};

pub(super) fn gru_cell(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, h, gate_weights, weights, gate_bias, bias] = call.exactly()?;
    dtype_of(x, weights)?;
    let (&[batch, features], &[_, units]) = (x.dims(), h.dims()) else {
        return Err(OpError::shapes("x [b, in] and h [b, n]", [x, h]));
    };
    let (joined, gates) = (features.saturating_add(units), units.saturating_mul(2));
    check_dims(h, &[batch, units], "a state [b, n]")?;
    check_dims(gate_weights, &[joined, gates], "gate weights [in + n, 2n]")?;
    check_dims(weights, &[joined, units], "candidate weights [in + n, n]")?;
    check_dims(gate_bias, &[gates], "a gate bias [2n]")?;
    check_dims(bias, &[units], "a candidate bias [n]")?;

    let gates = joint_product(program, [x, h], [gate_weights, gate_bias])?;
    let gates = program.unary(Unary::Sigmoid, &gates)?;
    let [reset, update] = gate_sums(program, &gates, units)?;
    let recalled = multiply(program, &reset, h)?;
    let candidate = joint_product(program, [x, &recalled], [weights, bias])?;
    let candidate = program.unary(Unary::Tanh, &candidate)?;
    let one = constant(program, 1., update.dtype())?;
    let admitted = subtract(program, &one, &update)?;
    let (kept, new) = (multiply(program, &update, h)?, multiply(program, &admitted, &candidate)?);
    let h = add(program, &kept, &new)?;
    Ok(vec![reset, update, candidate, h])
}

pub(super) fn gru(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, h, input_weights, recurrent_weights, bias] = call.exactly()?;
    let dtype = dtype_of(x, input_weights)?;
    let (&[_, batch, features], &[_, units]) = (x.dims(), h.dims()) else {
        return Err(OpError::shapes("x [T, b, in] and h [b, n]", [x, h]));
    };
    let gates = units.saturating_mul(3);
    check_dims(h, &[batch, units], "a state [b, n]")?;
    check_dims(input_weights, &[features, gates], "input weights [in, 3n]")?;
    check_dims(recurrent_weights, &[units, gates], "recurrent weights [n, 3n]")?;
    check_dims(bias, &[gates], "a bias [3n]")?;
    let inflow = product(program, [x, input_weights], Product::MATRICES, Some(bias))?;
    let [inflow, weights, h] = [&inflow, recurrent_weights, h].map(|it| program.cast(it, dtype));
    let op = Gru::new(Recurrence::USUAL, Reset::AfterProduct);
    Ok(vec![program.emit_all(op, &[&inflow?, &weights?, &h?])?.swap_remove(0)])
}
