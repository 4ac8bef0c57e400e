//! The product of a layer's state with its recurrent weights, inside a kernel.

use crate::{
    array::Window,
    ir::Product,
    kernels::{Float, product::Factor},
    ops::{
        Io, OpError, Program, Read, Step, Tensor, Write,
        program::Strided,
        typed::{Contraction, Finish},
    },
};

/// Ready to be added to a step.
pub(super) struct Feedback {
    contraction: Contraction,
    weights: Tensor,
    dims: [i64; 2],
}

/// Part of a kernel.
pub(super) struct FeedbackKeys<T> {
    contraction: Contraction,
    weights: Read<Strided>,
    /// Scratch for one product.
    pub sums: Write<T>,
}

impl Feedback {
    /// For a dense state of `batch` rows. It and the weights must have elements.
    pub fn new<T: Float>(
        program: &mut Program<'_>,
        batch: i64,
        weights: &Tensor,
    ) -> Result<Self, OpError> {
        let (state, dims) = ([batch, weights.dims()[0]], [batch, weights.dims()[1]]);
        let state = Window::dense(T::DTYPE, &state)?;
        program.check_room::<T>((batch as u64).saturating_mul(dims[1] as u64))?;
        let (contraction, weights) = Contraction::new(program, &state, weights, Product::MATRICES)?;
        Ok(Self { contraction, weights, dims })
    }

    pub fn add_to<T: Float>(self, step: &mut Step<'_, '_>) -> Result<FeedbackKeys<T>, OpError> {
        let (weights, sums) = (step.read_strided(&self.weights), step.scratch(&self.dims)?);
        Ok(FeedbackKeys { contraction: self.contraction, weights, sums })
    }
}

impl<T: Float> FeedbackKeys<T> {
    pub fn multiply(&self, io: &Io<'_>, state: &[T], sums: &mut [T]) -> Result<(), OpError> {
        let operands = [Factor::dense(state), Factor::of(io.source(self.weights))?];
        self.contraction.run(operands, sums, &Finish::NOTHING);
        Ok(())
    }
}
