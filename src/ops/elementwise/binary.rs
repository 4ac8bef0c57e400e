//! Arithmetic on two broadcast tensors. Results are in the working type where the two meet.

use alloc::{vec, vec::Vec};

use crate::{
    array::engine::Cost,
    ops::{
        Call, OpError, Program, Tensor,
        math::Number,
        program::{Role, broadcast_dims},
        working::common,
    },
};

/// The two inputs, checked here so that an error lists them in their own order.
pub(super) fn operands(call: &Call<'_>, _: &mut Program<'_>) -> Result<[Tensor; 2], OpError> {
    let [x, y] = call.exactly()?;
    broadcast_dims(&[x, y]).map(|_| [x.clone(), y.clone()])
}

macro_rules! arithmetic {
    ($($name:ident: $role:ident, |$x:ident, $y:ident| $body:expr;)*) => {$(
        pub(crate) fn $name(
            program: &mut Program<'_>,
            x: &Tensor,
            y: &Tensor,
        ) -> Result<Tensor, OpError> {
            with_number!(common(x.dtype(), y.dtype()),
                T => program.zip([x, y], (Cost::Light, Role::$role), |$x: T, $y: T| $body))
        }
    )*};
}

arithmetic! {
    add: Add, |x, y| x.plus(y);
    subtract: Other, |x, y| x.minus(y);
    multiply: Other, |x, y| x.times(y);
    squared_difference: Other, |x, y| x.minus(y).times(x.minus(y));
    maximum: Other, |x, y| x.larger(y);
    minimum: Other, |x, y| x.smaller(y);
}

pub(super) fn add_all(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([first], others) = call.between(usize::MAX)?;
    let mut sum = first.clone();
    for term in others {
        if term.dims() != first.dims() {
            return Err(OpError::shapes("inputs of one shape", [first, term]));
        }
        sum = add(program, &sum, term)?;
    }
    Ok(vec![sum])
}
