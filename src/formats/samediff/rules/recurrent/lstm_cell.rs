//! `lstmBlockCell`: one step that shows all its gates.

use alloc::vec;

use super::{Outputs, check_dims, dtype_of, gate_sums, joint_product};
use crate::{
    formats::samediff::rules::elementwise::{add, constant, multiply},
    ir::{Binary, Unary},
    ops::{Call, OpError, Program, Tensor},
};

pub(super) fn lstm_cell(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let ([x, old, h, weights, peepholes @ .., bias], args) = (call.exactly::<8>()?, call.args);
    dtype_of(x, weights)?;
    let (&[batch, features], &[_, units]) = (x.dims(), old.dims()) else {
        return Err(OpError::shapes("x [b, in] and c [b, n]", [x, old]));
    };
    let gates = units.saturating_mul(4);
    [old, h].into_iter().try_for_each(|it| check_dims(it, &[batch, units], "a state [b, n]"))?;
    check_dims(weights, &[features.saturating_add(units), gates], "weights [in + n, 4n]")?;
    check_dims(bias, &[gates], "a bias [4n]")?;
    peepholes.iter().try_for_each(|it| check_dims(it, &[units], "peepholes [n]"))?;

    let sums = joint_product(program, [x, h], [weights, bias])?;
    let [input, candidate, mut forget, output] = gate_sums(program, &sums, units)?;
    let open = |program: &mut Program<'_>, sums: &Tensor, peephole: &Tensor, c: &Tensor| {
        if args.int_or(0, 0) == 0 {
            return program.unary(Unary::Sigmoid, sums);
        }
        let seen = multiply(program, peephole, c)?;
        let sums = add(program, sums, &seen)?;
        program.unary(Unary::Sigmoid, &sums)
    };
    if args.float_or(0, 0.) != 0. {
        let forget_bias = constant(program, args.float(0)?, sums.dtype())?;
        forget = add(program, &forget, &forget_bias)?;
    }
    let input = open(program, &input, &peepholes[0], old)?;
    let forget = open(program, &forget, &peepholes[1], old)?;
    let candidate = program.unary(Unary::Tanh, &candidate)?;
    let (kept, new) = (multiply(program, &forget, old)?, multiply(program, &input, &candidate)?);
    let mut c = add(program, &kept, &new)?;
    let clip = args.float_or(1, 0.);
    if clip > 0. {
        let (low, high) =
            (constant(program, -clip, c.dtype())?, constant(program, clip, c.dtype())?);
        c = program.binary(Binary::Maximum, &c, &low)?;
        c = program.binary(Binary::Minimum, &c, &high)?;
    }
    let output = open(program, &output, &peepholes[2], &c)?;
    let squashed = program.unary(Unary::Tanh, &c)?;
    let h = multiply(program, &output, &squashed)?;
    Ok(vec![input, c, forget, output, candidate, squashed, h])
}
