//! The ops that are one product.

use alloc::{vec, vec::Vec};

use crate::{
    DType,
    formats::samediff::rules::elementwise::{self, constant, raised_to},
    ir::Product,
    ops::{
        Args, Call, OpError, Program, Tensor,
        typed::{Perform, working},
        working::{common, is_integer},
    },
    shape::axes::{self, AxisSet},
};

type Outputs = Result<Vec<Tensor>, OpError>;

/// Of the first two inputs' dtypes, the one with the higher number.
pub(super) fn higher_dtype(inputs: &[DType], _: &Args, _: usize) -> Option<DType> {
    inputs.iter().take(2).copied().max_by_key(|&dtype| dtype as u8)
}

/// Emits an op on two factors and a bias, in the working dtype where they all meet.
pub(crate) fn emit_linear(
    program: &mut Program<'_>,
    op: impl Perform,
    factors: [&Tensor; 2],
    bias: Option<&Tensor>,
) -> Result<Tensor, OpError> {
    let inputs = || factors.into_iter().chain(bias);
    let dtype = working(inputs().map(Tensor::dtype).fold(factors[0].dtype(), common));
    let inputs = inputs().map(|it| program.cast(it, dtype)).collect::<Result<Vec<_>, _>>()?;
    program.emit(op, &inputs.iter().collect::<Vec<_>>())
}

/// The sums of products over the depth that two tensors share, plus any bias.
pub(crate) fn product(
    program: &mut Program<'_>,
    factors: [&Tensor; 2],
    op: Product,
    bias: Option<&Tensor>,
) -> Result<Tensor, OpError> {
    emit_linear(program, op, factors, bias)
}

/// Swaps the last two axes, if there are two.
pub(super) fn transposed(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
    match x.rank() {
        0 | 1 => Ok(x.clone()),
        rank => program.move_axis(x, rank - 1, rank - 2),
    }
}

/// The product as NumPy's `matmul` has it.
pub(super) fn multiply(
    program: &mut Program<'_>,
    x: &Tensor,
    y: &Tensor,
) -> Result<Tensor, OpError> {
    if y.rank() <= 2 || x.rank() == 0 {
        return product(program, [x, y], Product::MATRICES, None);
    }
    let batch = x.rank().max(y.rank()) - 2;
    let left = program.expand(x, 0..batch + 2 - x.rank().max(2))?;
    let right = program.expand(y, 0..batch + 2 - y.rank())?;
    let op = Product { batch: batch as u32, ..Product::MATRICES };
    product(program, [&left, &right], op, None).map_err(|error| error.about([x, y]))
}

/// `x * factor`. Integers wrap if the factor is whole, and else go by way of `f64`.
pub(super) fn scaled(
    program: &mut Program<'_>,
    x: &Tensor,
    factor: f64,
) -> Result<Tensor, OpError> {
    let dtype = match x.dtype() {
        DType::F32 => DType::F32,
        own if is_integer(own) && factor == factor as i64 as f64 => DType::I64,
        _ => DType::F64,
    };
    let factor = constant(program, factor, dtype)?;
    elementwise::multiply(program, x, &factor)
}

pub(super) fn matmul(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, y] = call.exactly()?;
    let turned = |program: &mut Program<'_>, tensor: &Tensor, flag| match call.args.int_or(flag, 0)
    {
        0 => Ok(tensor.clone()),
        _ => transposed(program, tensor),
    };
    let (x, y) = (turned(program, x, 0)?, turned(program, y, 1)?);
    let mut result = multiply(program, &x, &y)?;
    let scale = call.args.float_or(0, 1.);
    if scale != 1. {
        result = scaled(program, &result, scale)?;
    }
    Ok(vec![turned(program, &result, 2)?])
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
    // The axes that are summed over, in the order listed, and the others.
    let parted = |tensor: &Tensor, listed: &[i64]| -> Result<[Vec<usize>; 2], OpError> {
        let (rank, summed) = (tensor.rank(), AxisSet::distinct(listed, tensor.rank())?);
        let listed =
            listed.iter().map(|&axis| axes::position(axis, rank)).collect::<Result<_, _>>()?;
        Ok([listed, (0..rank).filter(|&axis| !summed.contains(axis)).collect()])
    };
    let ([x_axes, rows], [y_axes, columns]) = (parted(x, x_axes)?, parted(y, y_axes)?);
    if x_axes.iter().zip(&y_axes).any(|(&left, &right)| x.dims()[left] != y.dims()[right]) {
        return Err(OpError::shapes("equal dims along the summed axes", [x, y]));
    }
    let op = Product { depth: x_axes.len() as u32, ..Product::MATRICES };
    let left = program.permute(x, rows.into_iter().chain(x_axes))?;
    let right = program.permute(y, y_axes.into_iter().chain(columns))?;
    Ok(vec![product(program, [&left, &right], op, None)?])
}

fn axis_lists(ints: &[i64]) -> Option<[&[i64]; 2]> {
    let (&count, rest) = ints.split_first()?;
    let (first, rest) = rest.split_at_checked(usize::try_from(count).ok()?)?;
    let second = rest.strip_prefix(&[count])?;
    (second.len() == first.len()).then_some([first, second])
}

fn affine(call: &Call<'_>, program: &mut Program<'_>) -> Result<Tensor, OpError> {
    let [x, weights, bias] = call.exactly()?;
    let w =
        if call.args.int_or(0, 0) == 1 { transposed(program, weights)? } else { weights.clone() };
    match (x.dims(), w.dims(), bias.dims()) {
        ([_, depth], [height, width], [len] | [1, len]) if depth == height && width == len => {
            product(program, [x, &w], Product::MATRICES, Some(bias))
        }
        _ => Err(OpError::shapes("x [b, in], weights [in, out] and bias [out]", [x, &w, bias])),
    }
}

pub(super) fn xw_plus_b(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    Ok(vec![affine(call, program)?])
}

pub(super) fn relu_layer(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let (mut sums, own) = (affine(call, program)?, call.inputs[0].dtype());
    if is_integer(own) {
        // The sums wrap first, or narrowing could take them below the cutoff again.
        sums = program.cast(&sums, own)?;
    }
    let cutoff = constant(program, call.args.float_or(0, 0.), sums.dtype())?;
    Ok(vec![raised_to(program, &sums, &cutoff)?])
}
