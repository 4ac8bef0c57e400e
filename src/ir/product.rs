//! Products of matrices and of tensors.

use super::{
    Clamp, Dims, Frame, OpFault, Operand, Operation,
    elementwise::whole,
    operand::{count, push, shared_dtype, stretched},
    operation::parameters,
};
use crate::{
    DType,
    kernels::{
        Number,
        product::{Factor, Loops, confine, multiply_plainly},
    },
};

parameters! {
    /// Sums of products over the axes that two inputs share.
    ///
    /// The inputs are `[batch.., rows.., depth..]`, `[batch.., depth.., columns..]` and optionally a
    /// bias with an element for each column. The batch dims are broadcast, and the result is
    /// `[batch.., rows.., columns..]`.
    pub struct Product {
        /// The number of batch axes.
        pub batch: u32,
        /// The number of axes that are summed over.
        pub depth: u32,
        /// What is applied after the bias.
        pub clamp: Clamp,
    }
}

impl Product {
    /// The last axis of the left input with the first of the right one.
    pub const MATRICES: Self = Self { batch: 0, depth: 1, clamp: Clamp::NONE };

    /// The batch, rows and depth among the left input's dims or strides, if it has axes enough.
    pub(crate) fn of_left(self, axes: &[i64]) -> [&[i64]; 3] {
        let (batch, rest) = axes.split_at_checked(self.batch as usize).unwrap_or_default();
        let rows = rest.len().wrapping_sub(self.depth as usize);
        let (rows, depth) = rest.split_at_checked(rows).unwrap_or_default();
        [batch, rows, depth]
    }

    /// The batch, depth and columns among the right input's, likewise.
    pub(crate) fn of_right(self, axes: &[i64]) -> [&[i64]; 3] {
        let (batch, rest) = axes.split_at_checked(self.batch as usize).unwrap_or_default();
        let (depth, columns) = rest.split_at_checked(self.depth as usize).unwrap_or_default();
        [batch, depth, columns]
    }

    pub(super) fn run<T: Number>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let [left, right, ..] = frame.inputs else { return Err(OpFault::Malformed) };
        let ([left_batch, rows, depth], [right_batch, _, columns]) =
            (self.of_left(left.dims), self.of_right(right.dims));
        let mut loops = Loops::dense([count(rows), count(depth), count(columns)]);
        for (axis, (&own, &other)) in left_batch.iter().zip(right_batch).enumerate() {
            let step = |dims: &[i64]| match dims.get(axis..) {
                Some([2..=i64::MAX, finer @ ..]) => count(finer),
                _ => 0,
            };
            loops.batch.nest(own.max(other) as usize, [step(left.dims), step(right.dims)]);
        }
        loops.batch = whole(loops.batch)?;
        let factors = [Factor::dense(left.elements()?), Factor::dense(right.elements()?)];
        let (bias, y) = (frame.input(2)?, frame.output::<T>()?);
        loops.multiply(factors, bias, (y, count(columns)));
        confine(y, self.clamp.bounds());
        Ok(())
    }
}

impl Product {
    /// The kernel for a product that has no batch, and is too small to gain from tiles.
    pub(super) fn run_small(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let (0, [left, right, ..]) = (self.batch, frame.inputs) else {
            return Err(OpFault::Malformed);
        };
        let [_, depth, columns] = self.of_right(right.dims);
        let (factors, bias) = ([left.elements()?, right.elements()?], frame.input(2)?);
        let bounds = [self.clamp.low, self.clamp.high];
        multiply_plainly(factors, [count(depth), count(columns)], (bias, bounds), frame.output()?);
        Ok(())
    }
}

/// Checks that what follows the two factors is nothing, or a bias for so many columns.
pub(super) fn check_bias(rest: &[Operand<'_>], columns: usize) -> Result<(), OpFault> {
    match rest {
        [] => Ok(()),
        [bias] if bias.len() == columns => Ok(()),
        _ => Err(OpFault::Shapes("a bias for each output channel")),
    }
}

impl Operation for Product {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [left, right, bias @ ..] = inputs else { return Err(OpFault::Malformed) };
        let ([left_batch, rows, depth], [right_batch, height, columns]) =
            (self.of_left(left.dims), self.of_right(right.dims));
        if left.dims.len().min(right.dims.len()) < self.batch.saturating_add(self.depth) as usize {
            return Err(OpFault::Shapes("vectors or matrices"));
        } else if !depth.iter().eq(height) {
            return Err(OpFault::Shapes("as many columns on the left as rows on the right"));
        }
        for (&own, &other) in left_batch.iter().zip(right_batch) {
            push(
                dims,
                &[stretched(own, other).ok_or(OpFault::Shapes("batch dims that broadcast"))?],
            )?;
        }
        push(dims, rows)?;
        push(dims, columns)?;
        check_bias(bias, count(columns))?;
        shared_dtype(inputs)
    }
}
