//! What the ops that take or give indices share.

use alloc::vec::Vec;

use crate::{
    DType,
    array::Element,
    ir::{Gather, Negatives},
    ops::{Args, OpError, Program, Tensor, Yields, working::is_integer},
};

/// Values in the dtype of input 0, and then indices or counts in `D0=i64`.
pub(super) const VALUES_AND_INDICES: Yields =
    Yields::Computed(|inputs, args, output| match output {
        0 => inputs.first().copied(),
        _ => Some(args.dtype_or(DType::I64)),
    });

/// `D0=i32`.
pub(super) const INT32_OR_ASKED: Yields =
    Yields::Computed(|_, args, _| Some(args.dtype_or(DType::I32)));

/// Checks that a dtype which is asked for indices or counts holds those up to `most`.
pub(super) fn check_index_dtype(args: &Args, most: usize) -> Result<(), OpError> {
    match args.dtype_or(DType::I64) {
        DType::I64 => Ok(()),
        DType::I32 if i32::try_from(most).is_ok() => Ok(()),
        found => Err(OpError::DType { expected: "int64, or int32 if it holds every index", found }),
    }
}

fn check_integers(indices: &Tensor) -> Result<(), OpError> {
    match is_integer(indices.dtype()) || indices.is_empty() {
        true => Ok(()),
        false => Err(OpError::DType { expected: "integer indices", found: indices.dtype() }),
    }
}

/// Integers in one of the dtypes that typed ops take as indices.
pub(super) fn as_indices(program: &mut Program<'_>, indices: &Tensor) -> Result<Tensor, OpError> {
    check_integers(indices)?;
    program.cast(indices, if indices.dtype() == DType::I32 { DType::I32 } else { DType::I64 })
}

/// The elements of an input that settles the shape of a result, however many they are.
pub(super) fn known<T: Element>(program: &Program<'_>, x: &Tensor) -> Result<Vec<T>, OpError> {
    program.check_room::<T>(x.len() as u64)?;
    Ok(x.to_array()?.cast(T::DTYPE)?.to_vec()?)
}

/// The same for integers.
pub(super) fn known_indices(program: &Program<'_>, indices: &Tensor) -> Result<Vec<i64>, OpError> {
    check_integers(indices)?;
    known(program, indices)
}

/// An index as a place along a dim.
pub(super) fn place(index: i64, dim: i64) -> Result<usize, OpError> {
    Ok(Negatives::Outside.resolve(index, dim)?)
}

/// The slices of `x` at some indices along an axis. The two share their first `batch` axes.
pub(super) fn take(
    program: &mut Program<'_>,
    [x, indices]: [&Tensor; 2],
    axis: usize,
    batch: usize,
) -> Result<Tensor, OpError> {
    let op = Gather { axis: axis as u32, batch: batch as u32, negatives: Negatives::Outside };
    program.emit(op, &[x, indices])
}
