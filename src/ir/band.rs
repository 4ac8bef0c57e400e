//! Keeping some diagonals of matrices.

use super::{Dims, Frame, OpFault, Operand, Operation, operand::push, operation::no_parameters};
use crate::{
    DType,
    kernels::runs::{copy, part, part_mut, rows, rows_mut},
};

no_parameters! {
    /// The matrices in the last two axes of the first input, with zeros outside a band. The second
    /// input is two `i64`: the least and the greatest value of column minus row that is kept.
    pub struct Band;
}

impl Operation for Band {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [x, bounds] = inputs else { return Err(OpFault::Malformed) };
        if bounds.dtype != DType::I64 {
            return Err(OpFault::DType { expected: "bounds of int64", found: bounds.dtype });
        } else if x.dims.len() < 2 || bounds.len() != 2 {
            return Err(OpFault::Shapes("matrices and two bounds"));
        }
        push(dims, x.dims).map(|()| x.dtype)
    }
}

impl Band {
    pub(super) fn run(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let ([x, _], &[.., height, width], &[least, greatest]) =
            (frame.inputs, frame.dims(), frame.input::<i64>(1)?)
        else {
            return Err(OpFault::Malformed);
        };
        let byte = |column: i64| column.max(0).min(width) as usize * x.dtype.size();
        let lines = rows_mut(frame.output::<u8>()?, byte(width)).zip(rows(x.bytes, byte(width)));
        for ((to, from), row) in lines.zip((0..height).cycle()) {
            let start = byte(row.saturating_add(least));
            let len = byte(greatest.saturating_add(row + 1)).saturating_sub(start);
            to.fill(0);
            copy(part_mut(to, start, len), part(from, start, len));
        }
        Ok(())
    }
}
