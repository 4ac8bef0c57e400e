//! Ops that scale elements by a measure of their neighbours.

use super::{
    Dims, Element, Frame, OpFault, Operand, Operation,
    elementwise::like_input,
    operand::{count, push, shared_dtype},
    operation::parameters,
};
use crate::{
    DType,
    kernels::{
        Float,
        normalization::{Response, Scores},
    },
};

parameters! {
    /// What a [`Normalize`] does to a row. Where the divisor is 0, so is the result.
    pub enum Normalization {
        /// `(x - mean) / √(variance + ε)`.
        Standard = 0,
        /// `x / √(mean of x² + ε)`.
        RootMeanSquare = 1,
        /// `x / max(√(sum of x²), ε)`.
        Length = 2,
    }
}

parameters! {
    /// Normalises each row of a float input, however large, small or far from zero its elements
    /// are. A gain to multiply by and then a bias to add may follow, each as long as a row.
    ///
    /// Instance and group normalisation are this on rows that a [`Reshape`](super::Reshape) makes.
    pub struct Normalize {
        /// The `ε` of its formula.
        pub epsilon: f64,
        /// The formula.
        pub kind: Normalization,
        /// How many of the last axes make up a row.
        pub rank: u32,
    }
}

parameters! {
    /// Divides each element of a float input by `(bias + alpha·s)^beta`, where `s` is the sum of the
    /// squares near it on the last axis.
    pub struct LocalResponseNorm {
        /// See the formula.
        pub bias: f64,
        /// See the formula.
        pub alpha: f64,
        /// See the formula.
        pub beta: f64,
        /// How many elements on each side are near.
        pub radius: u64,
    }
}

impl Normalize {
    /// The length of a row.
    pub(crate) fn width(&self, dims: &[i64]) -> Result<usize, OpFault> {
        let row = dims.get(dims.len().wrapping_sub(self.rank as usize)..);
        row.map(count).ok_or(OpFault::Shapes("an input with all the axes of a row"))
    }
}

/// The kernel that applies `kernel` to the rows.
pub(super) fn normalize<T: Float>(
    kernel: fn(Scores<'_, T>, &mut [T], &[T]),
) -> impl Fn(&Normalize, Frame<'_, '_>) -> Result<(), OpFault> {
    move |op, frame| {
        let (x, gain, bias) = (frame.input(0)?, frame.input(1)?, frame.input(2)?);
        let (width, epsilon) = (op.width(frame.dims())?, op.epsilon.cast());
        frame.output().map(|y| kernel(Scores { width, epsilon, gain, bias }, y, x))
    }
}

impl Operation for Normalize {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [x, affine @ ..] = inputs else { return Err(OpFault::Malformed) };
        let width = self.width(x.dims)?;
        if affine.len() > 2 || affine.iter().any(|it| it.len() != width) {
            return Err(OpFault::Shapes("a gain and a bias as long as a row"));
        }
        push(dims, x.dims)?;
        shared_dtype(inputs)
    }
}

impl LocalResponseNorm {
    pub(super) fn run<T: Float>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let (x, (y, scratch)) = (frame.input(0)?, frame.output_and_scratch::<T, T>()?);
        let radius = self.radius.min(scratch.len() as u64 / 2) as usize;
        let (bias, alpha, beta) = (self.bias.cast(), self.alpha.cast(), self.beta.cast());
        Response { radius, bias, alpha, beta }.apply(y, x, scratch);
        Ok(())
    }
}

impl Operation for LocalResponseNorm {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        like_input(inputs, dims)
    }

    fn scratch(&self, inputs: &[Operand<'_>]) -> Result<usize, OpFault> {
        let [x] = inputs else { return Err(OpFault::Malformed) };
        let width = x.dims.last().map_or(1, |&width| width as usize);
        width.checked_mul(2 * x.dtype.size()).ok_or(OpFault::TooLarge)
    }
}
