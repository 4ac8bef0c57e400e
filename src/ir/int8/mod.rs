//! Ops over quantised values, which give the same bits as TensorFlow Lite Micro's.
//!
//! Their parameters and constant inputs hold what the scales and zero points come to, so an op
//! works on levels alone. Ops that only move or compare levels are the ordinary ones.

mod elementwise;
mod layers;
mod lstm;
mod product;
mod reduce;
mod residual;

pub use elementwise::{Combination, Lookup, QuantizedBinary, QuantizedSoftmax};
pub(super) use layers::compact_conv;
pub use layers::{ConvForm, QuantizedConv, QuantizedDense};
pub use lstm::QuantizedLstm;
pub use product::QuantizedProduct;
pub use reduce::QuantizedSum;
pub use residual::QuantizedResidual;

use super::{Frame, OpFault, Operand, Pool};
use crate::{
    DType,
    kernels::{
        int8,
        sweep::{Axis, Sweep},
    },
};

/// Checks the dtype of an input.
pub(super) fn expect(found: DType, expected: DType) -> Result<(), OpFault> {
    let name = match expected {
        DType::I8 => "int8",
        DType::I16 => "int16",
        DType::I32 => "int32",
        _ => "float32",
    };
    if found == expected { Ok(()) } else { Err(OpFault::DType { expected: name, found }) }
}

/// Checks that a constant input is int32, with so many rows of so many words.
#[inline(never)]
fn expect_words(operand: &Operand<'_>, rows: usize, words: usize) -> Result<(), OpFault> {
    let fits = operand.dtype == DType::I32 && rows.checked_mul(words) == Some(operand.len());
    if fits {
        Ok(())
    } else {
        Err(OpFault::Shapes("packed weights, biases and factors that agree"))
    }
}

/// The height and width of a sweep that has no depth.
fn plane(sweep: Sweep, rank: u32) -> Result<[Axis; 2], OpFault> {
    let Sweep([_, down, across]) = sweep;
    if rank <= 2 { Ok([down, across]) } else { Err(OpFault::Shapes("at most two spatial axes")) }
}

impl Pool {
    pub(super) fn run_int8<const IS_MEAN: bool>(
        &self,
        frame: Frame<'_, '_>,
    ) -> Result<(), OpFault> {
        let pooling = self.loops(frame.inputs)?;
        let shape = (&plane(pooling.sweep, self.sliding.rank)?, pooling.channels);
        let pool = if IS_MEAN { int8::average_pool } else { int8::max_pool };
        pool(shape, frame.input(0)?, frame.output()?).ok_or(OpFault::Malformed)
    }
}
