//! `reshape` and `flatten_2d`.

use alloc::{vec, vec::Vec};

use super::operands::input_or;
use crate::{
    ops::{Call, OpError, Program, Tensor},
    shape::axes::position,
};

/// The negated characters `c` and `f`, which may come before the dims. In ND4J they choose how the
/// result is stored, and not which element goes where.
const ROW_MAJOR: i64 = -99;
const COLUMN_MAJOR: i64 = -102;

pub(super) fn reshape(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], shape) = call.between(2)?;
    let ([ROW_MAJOR | COLUMN_MAJOR, listed @ ..] | listed) = &call.args.ints[..];
    let mut dims = input_or(shape, listed)?;
    if let Some(open) = dims.iter().position(|&dim| dim == -1) {
        let wrong = || OpError::argument("the shape", &dims, "dims with at most one -1");
        let given = dims.iter().enumerate().filter(|&(axis, &dim)| axis != open && dim != 0);
        let product = given
            .map(|(_, &dim)| dim)
            .try_fold(1, |product: i64, dim| product.checked_mul(dim).filter(|_| dim > 0));
        let product = product.ok_or_else(wrong)?;
        // Beside a zero any dim would do. As in TensorFlow, the zeros on both sides are passed over.
        let counts = |dim: &&i64| **dim != 0 || !dims.contains(&0);
        let total =
            x.dims().iter().filter(counts).fold(1, |total: i64, &dim| total.saturating_mul(dim));
        if total % product != 0 && !x.is_empty() {
            let found = vec![x.dims().to_vec(), dims];
            return Err(OpError::Shapes { expected: "a shape that divides the elements", found });
        }
        dims[open] = total / product;
    }
    Ok(vec![program.reshape(x, &dims)?])
}

pub(super) fn flatten_2d(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    let axis = call.args.int(0)?;
    let axis = if axis == x.rank() as i64 { x.rank() } else { position(axis, x.rank())? };
    let (rows, columns) = x.dims().split_at(axis);
    Ok(vec![program.reshape(x, &[rows, columns].map(|dims| dims.iter().product()))?])
}
