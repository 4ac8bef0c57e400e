//! The ops that are one product.

use alloc::{vec, vec::Vec};

use super::{Shared, product};
use crate::{
    DType,
    array::{Element, Slice, engine::Cost},
    ops::{
        Args, Call, OpError, Program, Tensor,
        elementwise::{self, constant},
        program::{Activation, Role},
        working::is_integer,
    },
    shape::axes::{self, AxisSet},
};

type Outputs = Result<Vec<Tensor>, OpError>;

/// Of the first two inputs' dtypes, the one with the higher number.
pub(super) fn higher_dtype(inputs: &[DType], _: &Args, _: usize) -> Option<DType> {
    inputs.iter().take(2).copied().max_by_key(|&dtype| dtype as u8)
}

/// Swaps the last two axes, if there are two.
pub(super) fn transposed(tensor: &Tensor) -> Result<Tensor, OpError> {
    let mut order: Vec<i64> = (0..tensor.rank() as i64).collect();
    if let [.., rows, columns] = &mut order[..] {
        core::mem::swap(rows, columns);
    }
    tensor.permute(&order)
}

/// The product as NumPy's `matmul` has it.
pub(super) fn multiply(
    program: &mut Program<'_>,
    x: &Tensor,
    y: &Tensor,
) -> Result<Tensor, OpError> {
    let (Some(depth), [.., height, _] | [height]) = (x.dims().last(), y.dims()) else {
        return Err(OpError::shapes("vectors or matrices", [x, y]));
    };
    if depth != height {
        return Err(OpError::shapes("as many columns on the left as rows on the right", [x, y]));
    } else if y.rank() <= 2 {
        return product(program, [x, y], Shared::MATRICES, None);
    }
    let batch = x.rank().max(y.rank()) - 2;
    let with_batch = |it: &Tensor| it.slice(&vec![Slice::NewAxis; batch + 2 - it.rank().max(2)]);
    let left = match x.rank() {
        1 => x.slice(&vec![Slice::NewAxis; batch])?,
        _ => with_batch(x)?,
    };
    let right = with_batch(y)?;
    let mut pairs = left.dims().iter().zip(right.dims()).take(batch);
    if pairs.any(|(&left, &right)| left != right && left != 1 && right != 1) {
        return Err(OpError::shapes("batch dims that broadcast", [x, y]));
    }
    product(program, [&left, &right], Shared { batch, depth: 1 }, None)
}

/// `x * factor`. Integers wrap if the factor is whole, and else go by way of `f64`.
pub(super) fn scaled(
    program: &mut Program<'_>,
    x: &Tensor,
    factor: f64,
) -> Result<Tensor, OpError> {
    if x.dtype() == DType::F32 {
        let factor = factor as f32;
        let role = Role::Activation(Activation::Scale(factor));
        return program.map(x, (Cost::Light, role), move |x: f32| x * factor);
    }
    let is_whole = is_integer(x.dtype()) && factor == factor as i64 as f64;
    let factor = constant(program, factor, if is_whole { DType::I64 } else { DType::F64 })?;
    elementwise::multiply(program, x, &factor)
}

pub(super) fn matmul(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, y] = call.exactly()?;
    let turned = |tensor: &Tensor, flag| match call.args.int_or(flag, 0) {
        0 => Ok(tensor.clone()),
        _ => transposed(tensor),
    };
    let mut result = multiply(program, &turned(x, 0)?, &turned(y, 1)?)?;
    let scale = call.args.float_or(0, 1.);
    if scale != 1. {
        result = scaled(program, &result, scale)?;
    }
    Ok(vec![turned(&result, 2)?])
}

pub(super) fn tensordot(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, y] = call.exactly()?;
    let ints = &call.args.ints[..];
    let Some([x_axes, y_axes]) = axis_lists(ints) else {
        return Err(OpError::argument(
            "the axes",
            ints,
            "two equally long lists, each after its length",
        ));
    };
    let free = |tensor: &Tensor, listed: &[i64]| -> Result<Vec<i64>, OpError> {
        let summed = AxisSet::distinct(listed, tensor.rank())?;
        Ok((0..tensor.rank()).filter(|&it| !summed.contains(it)).map(|it| it as i64).collect())
    };
    let left = x.permute(&[&free(x, x_axes)?, x_axes].concat())?;
    let right = y.permute(&[y_axes, &free(y, y_axes)?].concat())?;
    for (&x_axis, &y_axis) in x_axes.iter().zip(y_axes) {
        if x.dims()[axes::position(x_axis, x.rank())?]
            != y.dims()[axes::position(y_axis, y.rank())?]
        {
            return Err(OpError::shapes("equal dims along the summed axes", [x, y]));
        }
    }
    Ok(vec![product(program, [&left, &right], Shared { batch: 0, depth: x_axes.len() }, None)?])
}

fn axis_lists(ints: &[i64]) -> Option<[&[i64]; 2]> {
    let (&count, rest) = ints.split_first()?;
    let (first, rest) = rest.split_at_checked(usize::try_from(count).ok()?)?;
    let second = rest.strip_prefix(&[count])?;
    (second.len() == first.len()).then_some([first, second])
}

fn affine(call: &Call<'_>, program: &mut Program<'_>) -> Result<Tensor, OpError> {
    let [x, weights, bias] = call.exactly()?;
    let w = if call.args.int_or(0, 0) == 1 { transposed(weights)? } else { weights.clone() };
    match (x.dims(), w.dims(), bias.dims()) {
        ([_, depth], [height, width], [len] | [1, len]) if depth == height && width == len => {
            product(program, [x, &w], Shared::MATRICES, Some(bias))
        }
        _ => Err(OpError::shapes("x [b, in], weights [in, out] and bias [out]", [x, &w, bias])),
    }
}

pub(super) fn xw_plus_b(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    Ok(vec![affine(call, program)?])
}

pub(super) fn relu_layer(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let (mut sums, mut cutoff) = (affine(call, program)?, call.args.float_or(0, 0.));
    let dtype = call.inputs[0].dtype();
    if is_integer(dtype) {
        // The sums wrap first, or narrowing could take them below the cutoff again.
        sums = program.cast(&sums, dtype)?;
        cutoff = constant(program, cutoff, dtype)?.first()?;
    }
    let role = Role::Activation(Activation::Clamp { low: cutoff as f32, high: f32::INFINITY });
    Ok(vec![with_number!(sums.dtype(), T => {
        let low: T = cutoff.cast();
        program.map(&sums, (Cost::Light, role), move |sum: T| if sum < low { low } else { sum })?
    })])
}
