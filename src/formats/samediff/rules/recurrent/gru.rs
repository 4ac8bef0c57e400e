//! Gated recurrent units. The cell resets the state before its product, and the layer after.

use alloc::vec;

use super::{
    Outputs,
    activation::{Activation, add_products, add_to},
    check_dims, dtype_of,
    feedback::Feedback,
    joint_product,
};
use crate::{
    DType, NdArray,
    formats::samediff::rules::{
        elementwise::{add, constant, multiply, subtract},
        linear::product,
    },
    ir::Product,
    kernels::Float,
    ops::{Call, OpError, Program, Tensor},
};

pub(super) fn gru_cell(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, h, gate_weights, weights, gate_bias, bias] = call.exactly()?;
    let dtype = dtype_of(x, weights)?;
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
    let gates = activated(program, &gates, Activation::Sigmoid, dtype)?;
    let (reset, update) = (gates.slice_axis(1, ..units)?, gates.slice_axis(1, units..)?);
    let recalled = multiply(program, &reset, h)?;
    let candidate = joint_product(program, [x, &recalled], [weights, bias])?;
    let candidate = activated(program, &candidate, Activation::Tanh, dtype)?;
    let one = constant(program, 1., update.dtype())?;
    let admitted = subtract(program, &one, &update)?;
    let (kept, new) = (multiply(program, &update, h)?, multiply(program, &admitted, &candidate)?);
    let h = add(program, &kept, &new)?;
    Ok(vec![reset, update, candidate, h])
}

fn activated(
    program: &mut Program<'_>,
    sums: &Tensor,
    activation: Activation,
    dtype: DType,
) -> Result<Tensor, OpError> {
    let mut step = program.step();
    let [result] = with_float!(dtype, T => {
        let (from, to) = (step.read::<T>(sums)?, step.write::<T>(sums.dims())?);
        step.run(move |io| {
            let to = io.write(to);
            to.copy_from_slice(io.read(from));
            activation.apply(to);
            Ok(())
        })?
    });
    Ok(result)
}

pub(super) fn gru(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, h, input_weights, recurrent_weights, bias] = call.exactly()?;
    let dtype = dtype_of(x, input_weights)?;
    let (&[times, batch, features], &[_, units]) = (x.dims(), h.dims()) else {
        return Err(OpError::shapes("x [T, b, in] and h [b, n]", [x, h]));
    };
    let (gates, dims) = (units.saturating_mul(3), [times, batch, units]);
    check_dims(h, &[batch, units], "a state [b, n]")?;
    check_dims(input_weights, &[features, gates], "input weights [in, 3n]")?;
    check_dims(recurrent_weights, &[units, gates], "recurrent weights [n, 3n]")?;
    check_dims(bias, &[gates], "a bias [3n]")?;
    if dims.contains(&0) {
        return Ok(vec![NdArray::zeros(dtype, &dims)?.into()]);
    }
    let inflow = product(program, [x, input_weights], Product::MATRICES, Some(bias))?;
    with_float!(dtype, T => unroll::<T>(program, [&inflow, h, recurrent_weights], dims))
}

/// Every state. Sums are in the order r, u, c.
fn unroll<T: Float>(
    program: &mut Program<'_>,
    [inflow, first, weights]: [&Tensor; 3],
    dims: [i64; 3],
) -> Outputs {
    let (feedback, units) = (Feedback::new::<T>(program, dims[1], weights)?, dims[2] as usize);
    let mut step = program.step();
    let (all, feedback) = (step.write::<T>(&dims)?, feedback.add_to::<T>(&mut step)?);
    let (inflow, first) = (step.read::<T>(inflow)?, step.read::<T>(first)?);
    let [all] = step.run(move |io| {
        let (mut state, sums) = (io.read(first), io.write(feedback.sums));
        let nexts = io.write(all).chunks_exact_mut(state.len());
        for (next, inflow) in nexts.zip(io.read(inflow).chunks_exact(sums.len())) {
            feedback.multiply(io, state, sums)?;
            let rows = sums.chunks_exact_mut(3 * units).zip(inflow.chunks_exact(3 * units));
            let states = state.chunks_exact(units).zip(next.chunks_exact_mut(units));
            for ((sums, inflow), (old, new)) in rows.zip(states) {
                let (gates, recalled) = sums.split_at_mut(2 * units);
                add_to(gates, inflow);
                Activation::Sigmoid.apply(gates);
                let (reset, update) = gates.split_at(units);
                new.copy_from_slice(&inflow[2 * units..]);
                add_products(new, reset, recalled);
                Activation::Tanh.apply(new);
                for ((new, &old), &update) in new.iter_mut().zip(old).zip(update) {
                    *new = update * old + (T::ONE - update) * *new;
                }
            }
            state = next;
        }
        Ok(())
    })?;
    Ok(vec![all])
}
