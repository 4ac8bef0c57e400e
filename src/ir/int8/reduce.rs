//! Sums and means of quantised values.

use super::expect;
use crate::{
    DType,
    ir::{
        Dims, Frame, Levels, OpFault, Operand, Operation, Rescale, operand::push,
        operation::parameters, reduce::walks,
    },
    kernels::int8::fixed,
};

parameters! {
    /// The sum or the mean of an int8 input over some axes, which are left with a dim of 1.
    pub struct QuantizedSum {
        /// Bit `n` is set to reduce axis `n`.
        pub axes: u32,
        /// 1 for the mean, and 0 for the sum.
        pub is_mean: u32,
        /// The input's.
        pub zero_point: i32,
        /// From the input's scale to the result's.
        pub rescale: Rescale,
        /// Those of the result.
        pub levels: Levels,
    }
}

impl QuantizedSum {
    fn reduces(&self, axis: usize) -> bool {
        self.axes.wrapping_shr(axis as u32) & 1 == 1
    }

    pub(in crate::ir) fn run(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let ([kept, reduced], x) = (walks(frame.inputs, self.axes)?, frame.input::<i8>(0)?);
        let terms = u32::try_from(reduced.len()).map_err(|_| OpFault::TooLarge)?;

        // The division by the count goes into the factor, which keeps as many bits as it can.
        let (mut mantissa, mut exponent) = self.rescale.parts();
        if self.is_mean != 0 && terms > 0 {
            let bits = (terms.ilog2() as i32).min(exponent.saturating_add(31)).max(0);
            mantissa = ((u64::from(mantissa as u32) << bits) / u64::from(terms)) as i32;
            exponent -= bits;
        }
        let start = self.zero_point.wrapping_mul(terms as i32).wrapping_neg();
        for (index, out) in frame.output::<i8>()?.iter_mut().enumerate() {
            let (first, mut sum) = (kept.at([0], index), start);
            for line in 0..reduced.lines() {
                let [mut at] = reduced.line(first, line);
                for _ in 0..reduced.inner.len {
                    sum = sum.wrapping_add((*x.get(at).ok_or(OpFault::Malformed)?).into());
                    at += reduced.inner.steps[0];
                }
            }
            *out = self.levels.at(fixed::scale(sum, mantissa, exponent));
        }
        Ok(())
    }
}

impl Operation for QuantizedSum {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [x] = inputs else { return Err(OpFault::Malformed) };
        if let Some(last) = self.axes.checked_ilog2() {
            x.dim(last)?;
        }
        for (axis, &dim) in x.dims.iter().enumerate() {
            push(dims, &[if self.reduces(axis) { 1 } else { dim }])?;
        }
        expect(x.dtype, DType::I8).map(|()| DType::I8)
    }
}
