//! The gamma function's relatives, which are computed in `f64`.

use alloc::vec;

use super::Outputs;
use crate::{
    array::engine::Cost,
    kernels::special::{digamma, incomplete_beta, incomplete_gamma, polygamma, zeta},
    ops::{Call, Op, OpError, Program, Rule, Yields, program::Role},
};

const fn float(names: &'static [&'static str], rule: Rule) -> Op {
    Op::new(names, rule).yielding(Yields::Float)
}

pub(super) const OPS: &[Op] = &[
    float(&["lgamma"], |call, program| of_one(call, program, libm::lgamma)),
    float(&["digamma"], |call, program| of_one(call, program, digamma)),
    float(&["polygamma"], |call, program| of_two(call, program, polygamma)),
    float(&["zeta"], |call, program| of_two(call, program, zeta)),
    float(&["igamma"], |call, program| of_two(call, program, |a, x| incomplete_gamma(a, x)[0])),
    float(&["igammac"], |call, program| of_two(call, program, |a, x| incomplete_gamma(a, x)[1])),
    float(&["betainc"], betainc),
];

fn of_one(call: &Call<'_>, program: &mut Program<'_>, function: fn(f64) -> f64) -> Outputs {
    let [x] = call.exactly()?;
    Ok(vec![program.map(x, (Cost::Full, Role::Other), function)?])
}

fn of_two(call: &Call<'_>, program: &mut Program<'_>, function: fn(f64, f64) -> f64) -> Outputs {
    let [x, y] = call.exactly()?;
    Ok(vec![program.zip([x, y], (Cost::Full, Role::Other), function)?])
}

fn betainc(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [a, b, x] = call.exactly()?;
    if a.dims() != x.dims() || b.dims() != x.dims() {
        return Err(OpError::shapes("inputs of one shape", call.inputs));
    }
    let mut step = program.step();
    let (inputs, y) = ([step.read(a)?, step.read(b)?, step.read(x)?], step.write(x.dims())?);
    step.run_all(move |io| {
        let [a, b, x] = inputs.map(|input| io.read(input));
        for (place, y) in io.write(y).iter_mut().enumerate() {
            *y = incomplete_beta(a[place], b[place], x[place]);
        }
        Ok(())
    })
}
