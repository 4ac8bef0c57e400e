//! What the rules of several families need.
//!
//! A rule may look at ranks and dtypes. It must not put a dim into an op or a constant, since an
//! image is compiled once for all shapes: it emits arithmetic on [`ShapeOf`] instead, which runs
//! while planning.

use alloc::vec::Vec;

use crate::{
    DType,
    formats::onnx::step::{Call, Outcome},
    ir::{Binary, Clamp, Concat, Gather, Negatives, Reshape, ShapeOf},
    ops::{
        OpError, Program, Tensor,
        typed::{list, working},
        working::is_float,
    },
    shape::axes::position,
};

/// The place of an axis of `x` that counts from the end if it is negative.
pub fn axis_of(x: &Tensor, axis: i64) -> Outcome<usize> {
    Ok(position(axis, x.rank())?)
}

/// The places of some distinct axes.
pub fn places(axes: &[i64], rank: usize) -> Outcome<Vec<usize>> {
    crate::shape::axes::AxisSet::distinct(axes, rank)?;
    axes.iter().map(|&axis| Ok(position(axis, rank)?)).collect()
}

/// The set of axes in the form that typed ops take.
pub fn bits(places: impl IntoIterator<Item = usize>) -> u32 {
    places.into_iter().fold(0, |set, place| set | 1_u32.unbounded_shl(place as u32))
}

/// A list that older opsets have as an attribute and newer ones as an input.
pub fn listed(attribute: &Option<Vec<i64>>, input: Option<&Tensor>) -> Outcome<Option<Vec<i64>>> {
    Ok(input.map(Tensor::ints).transpose()?.or_else(|| attribute.clone()))
}

pub fn expect_float(x: &Tensor) -> Outcome<()> {
    let found = x.dtype();
    if is_float(found) { Ok(()) } else { Err(OpError::DType { expected: "floats", found }) }
}

pub fn expect_same_dtype<'a>(tensors: impl IntoIterator<Item = &'a Tensor>) -> Outcome<()> {
    let mut dtypes = tensors.into_iter().map(Tensor::dtype);
    let first = dtypes.next();
    let odd = dtypes.find(|&dtype| Some(dtype) != first);
    odd.map_or(Ok(()), |found| Err(OpError::DType { expected: "inputs of one dtype", found }))
}

/// The first input, which must be floats, in the dtype that they are computed in.
pub fn floats(program: &mut Program<'_>, call: &Call<'_>) -> Outcome {
    expect_float(&call[0])?;
    widened(program, &call[0])
}

/// The tensor in the dtype that it is computed in.
pub fn widened(program: &mut Program<'_>, x: &Tensor) -> Outcome {
    program.cast(x, working(x.dtype()))
}

/// The tensor as floats, which for integers are wide enough to hold most of them exactly.
pub fn real(program: &mut Program<'_>, x: &Tensor) -> Outcome {
    if is_float(x.dtype()) { widened(program, x) } else { program.cast(x, DType::F64) }
}

/// A function of `x` and a number.
pub fn with(program: &mut Program<'_>, function: Binary, x: &Tensor, number: f64) -> Outcome {
    let number = program.cast(&Tensor::scalar(number)?, working(x.dtype()))?;
    program.binary(function, x, &number)
}

/// Each element raised to `low`, and then lowered to `high`.
pub fn clamped(program: &mut Program<'_>, x: &Tensor, [low, high]: [f32; 2]) -> Outcome {
    let mut x = widened(program, x)?;
    if x.dtype() == DType::F32 && low <= high {
        return program.emit(Clamp { low, high }, &[&x]);
    } else if low != f32::NEG_INFINITY {
        x = with(program, Binary::Maximum, &x, low.into())?;
    }
    if high == f32::INFINITY { Ok(x) } else { with(program, Binary::Minimum, &x, high.into()) }
}

/// The tensor with these dims, which do not follow from any input's.
pub fn reshaped(program: &mut Program<'_>, x: &Tensor, dims: &[i64]) -> Outcome {
    if x.dims() == dims { Ok(x.clone()) } else { program.emit(Reshape, &[x, &list(dims)?]) }
}

/// An input that must have one element, at rank 0.
pub fn scalar(program: &mut Program<'_>, x: &Tensor) -> Outcome {
    if x.len() == 1 { reshaped(program, x, &[]) } else { Err(OpError::shapes("one element", [x])) }
}

/// The elements of `x` with the dims of `model`.
pub fn reshaped_like(program: &mut Program<'_>, x: &Tensor, model: &Tensor) -> Outcome {
    let dims = program.emit(ShapeOf, &[model])?;
    program.emit(Reshape, &[x, &dims])
}

/// The dim of one axis, as a list of one.
pub fn dim(program: &mut Program<'_>, x: &Tensor, axis: usize) -> Outcome {
    let dims = program.emit(ShapeOf, &[x])?;
    program.narrow(&dims, 0, (axis as i64, Some(axis as i64 + 1)))
}

pub fn joined(program: &mut Program<'_>, parts: &[Tensor], axis: usize) -> Outcome {
    match parts {
        [only] => Ok(only.clone()),
        _ => program.emit(Concat { axis: axis as u32 }, &parts.iter().collect::<Vec<_>>()),
    }
}

/// An input that lists integers, as a vector of `i64`.
pub fn vector(program: &mut Program<'_>, ints: &Tensor) -> Outcome {
    let ints = program.as_list(ints)?;
    if ints.rank() == 1 { Ok(ints) } else { program.emit(Reshape, &[&ints, &list(&[-1])?]) }
}

/// From a list with an entry for each of `axes`, one with an entry for each of `rank` axes.
pub fn spread(
    program: &mut Program<'_>,
    (entries, axes): (&Tensor, &[usize]),
    rank: usize,
    default: i64,
) -> Outcome {
    if entries.len() != axes.len() {
        return Err(OpError::shapes("an entry for each axis", [entries]));
    }
    let entries = vector(program, entries)?;
    if axes.iter().copied().eq(0..rank) {
        return Ok(entries);
    }
    let source = |axis| axes.iter().position(|&own| own == axis).unwrap_or(axes.len()) as i64;
    let sources: Vec<i64> = (0..rank).map(source).collect();
    let all = joined(program, &[entries, list(&[default])?], 0)?;
    program.emit(
        Gather { axis: 0, batch: 0, negatives: Negatives::Outside },
        &[&all, &list(&sources)?],
    )
}

/// `[batch, channels, spatial..]` as `[batch, spatial.., channels]`, which typed ops take.
pub fn channels_last(program: &mut Program<'_>, x: &Tensor) -> Outcome {
    if x.rank() < 3 {
        return Err(OpError::shapes("a batch, channels and spatial axes", [x]));
    }
    program.move_axis(x, 1, x.rank() - 1)
}

/// Undoes [`channels_last`]. On a host this is a view, so the next convolution copies nothing.
pub fn channels_first(program: &mut Program<'_>, x: &Tensor) -> Outcome {
    program.move_axis(x, x.rank() - 1, 1)
}

/// Whether `x` is a view that [`channels_first`] made. An op that keeps it so spares two copies.
pub fn has_channels_last(x: &Tensor) -> bool {
    x.rank() >= 3 && !x.is_dense() && x.window().strides()[1] == 1
}

/// A vector with an element for each place along an axis of `x`, arranged to broadcast with it.
pub fn along(program: &mut Program<'_>, vector: &Tensor, x: &Tensor, axis: usize) -> Outcome {
    if x.dims().get(axis).is_none_or(|&dim| vector.dims() != [dim]) {
        return Err(OpError::shapes("a vector with an element for each channel", [vector, x]));
    }
    program.expand(vector, 1..x.rank() - axis)
}
