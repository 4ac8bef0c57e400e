//! Softmax and its logarithm.

use super::{
    Dims, Frame, OpFault, Operand, Operation, elementwise::like_input, operation::parameters,
};
use crate::{
    DType,
    kernels::{
        Float,
        softmax::{log_softmax, softmax},
    },
};

parameters! {
    /// The softmax along the last axis of a float input. A scalar counts as a row of one.
    pub enum Softmax {
        /// The shares themselves.
        Plain = 0,
        /// Their natural logarithms.
        Logarithm = 1,
    }
}

impl Softmax {
    pub(super) fn run<T: Float, const IS_LOGARITHM: bool>(
        &self,
        frame: Frame<'_, '_>,
    ) -> Result<(), OpFault> {
        let width = frame.dims().last().map_or(1, |&width| width as usize);
        let (x, y) = (frame.input::<T>(0)?, frame.output()?);
        match IS_LOGARITHM {
            true => log_softmax(y, x, width),
            false => softmax(y, x, width),
        }
        Ok(())
    }
}

impl Operation for Softmax {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        like_input(inputs, dims)
    }
}
