//! A convolution and the sum that follows it, as one op.

use super::{
    ConvForm, QuantizedBinary, QuantizedConv,
    layers::{compact_conv, filters},
};
use crate::{
    DType,
    ir::{
        Combination, Dims, Frame, OpFault, Operand, Operation, Slide, Sliding,
        operation::parameters,
    },
    kernels::{int8, runs::copy},
};

parameters! {
    /// The sum of a [`QuantizedConv`]'s result and a fifth input that has its dims.
    ///
    /// That input may be left out of a run whose output holds it already. A residual block then
    /// keeps two tensors alive, not three.
    pub struct QuantizedResidual {
        /// It must be plain, with one group and no dilation.
        pub conv: QuantizedConv,
        /// An addition, whose first term is the convolution's result.
        pub sum: QuantizedBinary,
    }
}

impl QuantizedResidual {
    /// The op that gives what `sum` does when its input `side` is the result of `conv`, if any.
    pub fn of(conv: QuantizedConv, mut sum: QuantizedBinary, side: usize) -> Option<Self> {
        if side == 1 {
            sum.zero_points.reverse();
            sum.terms.reverse();
        }
        Some(Self { conv, sum }).filter(Self::is_valid)
    }

    fn is_valid(&self) -> bool {
        matches!(self.conv, compact_conv!()) && self.sum.combination == Combination::Add
    }

    pub(in crate::ir) fn run(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let (shape, filters) =
            (self.conv.geometry(frame.inputs)?, filters(&frame, self.conv.levels)?);
        let (x, term) = (frame.input(0)?, frame.input(4)?);
        let (y, scratch) = frame.output_and_scratch()?;
        copy(y, term);
        let add = |own, term| self.sum.sum::<1>(own, term);
        int8::convolve_onto(&shape, &filters, x, (y, add), scratch).ok_or(OpFault::Malformed)
    }
}

impl Operation for QuantizedResidual {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let Some((term, layer)) = inputs.split_last().filter(|_| self.is_valid()) else {
            return Err(OpFault::Malformed);
        };
        let dtype = self.conv.infer(layer, 0, dims)?;
        let fits = term.dtype == dtype && term.dims.iter().eq(dims.iter());
        if fits { Ok(dtype) } else { Err(OpFault::Shapes("a term like the convolution's result")) }
    }

    fn scratch(&self, inputs: &[Operand<'_>]) -> Result<usize, OpFault> {
        let results = inputs.get(2).map_or(0, Operand::len).saturating_mul(int8::ROWS_AT_ONCE);
        self.conv.scratch(inputs)?.checked_add(results).ok_or(OpFault::TooLarge)
    }
}
