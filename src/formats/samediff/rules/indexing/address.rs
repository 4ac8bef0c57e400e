//! From tuples of indices to places in memory.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use crate::{
    ArrayError,
    array::{Slice, Window},
    ops::{OpError, Program, Tensor, working::is_integer},
};

/// The dim and stride of each axis that a tuple of indices picks from.
pub(super) struct Addressing(Vec<(i64, i64)>);

impl Addressing {
    pub fn new(array: &Window, axes: Range<usize>) -> Self {
        Self(array.layout().axes().take(axes.end).skip(axes.start).collect())
    }

    /// Checks tuples that lie end to end.
    pub fn check(&self, tuples: &[i64]) -> Result<(), OpError> {
        let mut pairs = tuples.iter().zip(self.0.iter().cycle());
        match pairs.find(|&(index, &(dim, _))| !(0..dim).contains(index)) {
            Some((&index, &(dim, _))) => Err(OpError::Index { index, dim }),
            None => Ok(()),
        }
    }

    /// Adds a step that only checks, for when there are no elements to move.
    pub fn check_only(self, program: &mut Program<'_>, tuples: &Tensor) -> Result<(), OpError> {
        let mut step = program.step();
        let tuples = step.read::<i64>(tuples)?;
        step.run(move |io| self.check(io.read(tuples))).map(|[]| ())
    }

    /// How far from the first element the `nth` of these checked tuples leads.
    #[inline]
    pub fn shift(&self, tuples: &[i64], nth: usize) -> isize {
        let pairs = tuples[nth * self.0.len()..].iter().zip(&self.0);
        pairs.map(|(index, (_, stride))| index * stride).sum::<i64>() as isize
    }
}

/// The block at index 0 of these axes, which the other blocks are shifts of.
pub(super) fn first_block(array: &Window, axes: Range<usize>) -> Result<Window, ArrayError> {
    let mut slices = vec![Slice::ALL; axes.start];
    slices.resize(axes.end, Slice::Index(0));
    Window::of(array.layout()).slice(&slices)
}

pub(super) fn check_integers(indices: &Tensor) -> Result<(), OpError> {
    if is_integer(indices.dtype()) || indices.is_empty() {
        return Ok(());
    }
    Err(OpError::DType { expected: "integer indices", found: indices.dtype() })
}

/// For indices whose last axis holds tuples into `x`: their other dims, and the length of a tuple.
pub(super) fn tuple_dims<'a>(
    x: &Tensor,
    indices: &'a Tensor,
) -> Result<(&'a [i64], usize), OpError> {
    check_integers(indices)?;
    match indices.dims() {
        [batch @ .., length] if *length <= x.rank() as i64 => Ok((batch, *length as usize)),
        _ => Err(OpError::shapes("indices whose last dim is at most the rank", [x, indices])),
    }
}
