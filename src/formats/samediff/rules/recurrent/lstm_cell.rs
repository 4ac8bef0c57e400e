//! `lstmBlockCell`: one step that shows all its gates.

use super::{
    Outputs,
    activation::{Activation, add_products},
    check_dims, dtype_of, joint_product,
};
use crate::{
    kernels::Float,
    ops::{Args, Call, OpError, Program, Tensor},
};

pub(super) fn lstm_cell(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, c, h, weights, peepholes @ .., bias] = call.exactly::<8>()?;
    let dtype = dtype_of(x, weights)?;
    let (&[batch, features], &[_, units]) = (x.dims(), c.dims()) else {
        return Err(OpError::shapes("x [b, in] and c [b, n]", [x, c]));
    };
    let gates = units.saturating_mul(4);
    [c, h].into_iter().try_for_each(|it| check_dims(it, &[batch, units], "a state [b, n]"))?;
    check_dims(weights, &[features.saturating_add(units), gates], "weights [in + n, 4n]")?;
    check_dims(bias, &[gates], "a bias [4n]")?;
    peepholes.iter().try_for_each(|it| check_dims(it, &[units], "peepholes [n]"))?;

    let sums = joint_product(program, [x, h], [weights, bias])?;
    with_float!(dtype, T => open_gates::<T>(program, call.args, [&sums, c], peepholes))
}

/// From sums in the order i, g, f, o.
fn open_gates<T: Float>(
    program: &mut Program<'_>,
    args: &Args,
    [sums, c]: [&Tensor; 2],
    [for_input, for_forget, for_output]: &[Tensor; 3],
) -> Outputs {
    let (units, forget_bias) = (c.dims()[1] as usize, T::from_f64(args.float_or(0, 0.)));
    let clip = Some(args.float_or(1, 0.)).filter(|&clip| clip > 0.).map_or(T::HIGHEST, T::from_f64);
    let mut step = program.step();
    let mut results = [step.write::<T>(c.dims())?; 7];
    for result in &mut results[1..] {
        *result = step.write(c.dims())?;
    }
    let (sums, old) = (step.read::<T>(sums)?, step.read::<T>(c)?);
    let peepholes = match args.int_or(0, 0) {
        0 => None,
        _ => Some([step.read::<T>(for_input)?, step.read(for_forget)?, step.read(for_output)?]),
    };
    let outputs: [Tensor; 7] = step.run(move |io| {
        let mut results = results.map(|result| io.write(result));
        let peepholes = peepholes.map_or([&[][..]; 3], |all| all.map(|it| io.read(it)));
        let rows = io.read(sums).chunks_exact(4 * units).zip(io.read(old).chunks_exact(units));
        for (row, (sums, old)) in rows.enumerate() {
            let [input, c, forget, output, candidate, squashed, h] =
                results.each_mut().map(|result| &mut result[row * units..][..units]);
            let gates = [&mut *input, candidate, forget, output];
            gates
                .into_iter()
                .zip(sums.chunks_exact(units))
                .for_each(|(to, from)| to.copy_from_slice(from));
            add_products(input, peepholes[0], old);
            add_products(forget, peepholes[1], old);
            forget.iter_mut().for_each(|sum| *sum += forget_bias);
            Activation::Sigmoid.apply(input);
            Activation::Sigmoid.apply(forget);
            Activation::Tanh.apply(candidate);
            for unit in 0..units {
                let sum = forget[unit] * old[unit] + input[unit] * candidate[unit];
                c[unit] = sum.clamped(-clip, clip);
            }
            add_products(output, peepholes[2], c);
            Activation::Sigmoid.apply(output);
            squashed.copy_from_slice(c);
            Activation::Tanh.apply(squashed);
            (0..units).for_each(|unit| h[unit] = output[unit] * squashed[unit]);
        }
        Ok(())
    })?;
    Ok(outputs.into())
}
