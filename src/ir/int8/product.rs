//! Products of two quantised inputs, neither of which is packed.

use super::{expect, expect_words};
use crate::{
    DType,
    ir::{
        Clamp, Dims, Frame, Levels, OpFault, Operand, Operation, Product, Rescale,
        elementwise::broadcast_walk, operand::count, operation::parameters,
    },
    kernels::runs::{part, rows, rows_mut},
};

parameters! {
    /// A [`Product`] of int8 inputs over one axis, optionally with an int32 bias for each column.
    pub struct QuantizedProduct {
        /// The number of batch axes.
        pub batch: u32,
        /// Those of the inputs.
        pub zero_points: [i32; 2],
        /// From a sum to the result.
        pub rescale: Rescale,
        /// Those of the result.
        pub levels: Levels,
    }
}

impl QuantizedProduct {
    fn axes(&self) -> Product {
        Product { batch: self.batch, depth: 1, clamp: Clamp::NONE }
    }

    pub(in crate::ir) fn run(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let [left, right, ..] = frame.inputs else { return Err(OpFault::Malformed) };
        let ([left_batch, height, depth], [right_batch, _, width]) =
            (self.axes().of_left(left.dims), self.axes().of_right(right.dims));
        let (height, depth, width) = (count(height), count(depth), count(width));
        let batches =
            [Operand { dims: left_batch, ..*left }, Operand { dims: right_batch, ..*right }];
        let walk = broadcast_walk::<2>(&batches, part(frame.dims(), 0, self.batch as usize))?;
        let (left, right, bias) =
            (left.elements::<i8>()?, right.elements::<i8>()?, frame.input(2)?);
        let steps = |side: usize, level: i8| i32::from(level).wrapping_sub(self.zero_points[side]);

        let (y, sums) = frame.output_and_scratch::<i8, i32>()?;
        for (index, matrix) in rows_mut(y, height * width).enumerate() {
            let [own, other] = walk.at([0; 2], index);
            let right = part(right, other * depth * width, depth * width);
            for (row, out) in rows_mut(matrix, width).enumerate() {
                let mut bias = bias.iter();
                sums.fill_with(|| bias.next().copied().unwrap_or(0));
                let row = part(left, (own * height + row) * depth, depth);
                for (&x, line) in row.iter().zip(rows(right, width)) {
                    for (sum, &y) in sums.iter_mut().zip(line) {
                        *sum = sum.wrapping_add(steps(0, x).wrapping_mul(steps(1, y)));
                    }
                }
                for (out, &sum) in out.iter_mut().zip(&*sums) {
                    *out = self.levels.at(self.rescale.apply(sum));
                }
            }
        }
        Ok(())
    }

    fn columns(&self, inputs: &[Operand<'_>]) -> Result<usize, OpFault> {
        Ok(count(self.axes().of_right(inputs.get(1).ok_or(OpFault::Malformed)?.dims)[2]))
    }
}

impl Operation for QuantizedProduct {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let (factors, bias) = inputs.split_at_checked(2).ok_or(OpFault::Malformed)?;
        expect(self.axes().infer(factors, 0, dims)?, DType::I8)?;
        let columns = self.columns(inputs)?;
        bias.iter().try_for_each(|bias| expect_words(bias, columns, 1)).map(|()| DType::I8)
    }

    fn scratch(&self, inputs: &[Operand<'_>]) -> Result<usize, OpFault> {
        self.columns(inputs)?.checked_mul(4).ok_or(OpFault::TooLarge)
    }
}
