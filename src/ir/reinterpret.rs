//! The same bits in another dtype.

use super::{Dims, Frame, OpFault, Operand, Operation, operand::push, operation::parameters};
use crate::{
    DType,
    kernels::runs::{copy, divide},
};

parameters! {
    /// The bytes of the input, read as numbers of another dtype. Narrower numbers take a new last
    /// axis, and a wider number is made of the whole of the last axis.
    pub struct Reinterpret {
        /// The dtype of the result.
        pub to: DType,
    }
}

impl Operation for Reinterpret {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [x] = inputs else { return Err(OpFault::Malformed) };
        if let found @ (DType::Bool | DType::Utf8 | DType::Utf16 | DType::Utf32) = self.to {
            return Err(OpFault::DType { expected: "a numeric dtype", found });
        }
        let (from, to) = (x.dtype.size(), self.to.size());
        let pieces = divide(from.max(to), from.min(to)).0 as i64;
        match x.dims {
            all if from == to => push(dims, all)?,
            all if from > to => push(dims, all).and_then(|()| push(dims, &[pieces]))?,
            [outer @ .., last] if *last == pieces => push(dims, outer)?,
            _ => return Err(OpFault::Shapes("a last axis that holds one number of the new dtype")),
        }
        Ok(self.to)
    }
}

impl Reinterpret {
    pub(super) fn run(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let bytes = frame.input::<u8>(0)?;
        frame.output().map(|result| copy(result, bytes))
    }
}
