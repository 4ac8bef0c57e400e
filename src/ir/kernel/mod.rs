//! The portable kernels, one for each op, function and dtype, so that a program links only those
//! that it names.

mod table;

use core::fmt;

pub use table::*;

use super::{Dims, Frame, OpFault, Operand, Operation};
use crate::DType;

type Infer = fn(&[u8], &[Operand<'_>], usize, &mut Dims) -> Result<DType, OpFault>;
type Scratch = fn(&[u8], &[Operand<'_>]) -> Result<usize, OpFault>;
type Run = fn(&[u8], Frame<'_, '_>) -> Result<(), OpFault>;

/// An op's shape rule and one of its portable kernels. Each call takes the op's
/// [parameters](super::Operator::parameters), which it checks. None allocates or panics.
#[derive(Clone, Copy)]
pub struct Kernel {
    name: &'static str,
    id: u32,
    infer: Infer,
    scratch: Scratch,
    run: Run,
}

fn decode<O: Operation>(parameters: &[u8]) -> Result<O, OpFault> {
    bytemuck::checked::try_pod_read_unaligned(parameters).map_err(|_| OpFault::Malformed)
}

fn infer<O: Operation>(
    parameters: &[u8],
    inputs: &[Operand<'_>],
    output: usize,
    dims: &mut Dims,
) -> Result<DType, OpFault> {
    decode::<O>(parameters)?.infer_valid(inputs, output, dims)
}

fn scratch<O: Operation>(parameters: &[u8], inputs: &[Operand<'_>]) -> Result<usize, OpFault> {
    decode::<O>(parameters)?.scratch(inputs)
}

impl Kernel {
    const fn new<O: Operation>(name: &'static str, run: Run) -> Self {
        // The 32-bit FNV-1a hash.
        let (mut id, mut rest) = (0x811C_9DC5_u32, name.as_bytes());
        while let [byte, later @ ..] = rest {
            (id, rest) = ((id ^ *byte as u32).wrapping_mul(0x0100_0193), later);
        }
        Self { name, id, infer: infer::<O>, scratch: scratch::<O>, run }
    }

    /// The name of its static in this module.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The number by which an image refers to it: a hash of its name.
    pub const fn id(&self) -> u32 {
        self.id
    }

    /// As [`Operator::infer`](super::Operator::infer).
    ///
    /// # Errors
    /// If the op refuses the inputs.
    #[inline]
    pub fn infer(
        &self,
        parameters: &[u8],
        inputs: &[Operand<'_>],
        output: usize,
        dims: &mut Dims,
    ) -> Result<DType, OpFault> {
        (self.infer)(parameters, inputs, output, dims)
    }

    /// The bytes of scratch that a run needs, for inputs that passed the shape rule. Ask only if a
    /// result has elements; otherwise a run needs none.
    ///
    /// # Errors
    /// If they are more than this machine can address.
    #[inline]
    pub fn scratch(&self, parameters: &[u8], inputs: &[Operand<'_>]) -> Result<usize, OpFault> {
        (self.scratch)(parameters, inputs)
    }

    /// Writes every element of the results, for inputs that passed the shape rule.
    ///
    /// # Errors
    /// If an element is at fault, as an index out of range is.
    #[inline]
    pub fn run(&self, parameters: &[u8], frame: Frame<'_, '_>) -> Result<(), OpFault> {
        match frame.outputs.iter().all(|output| output.bytes.is_empty()) {
            true => Ok(()),
            false => (self.run)(parameters, frame),
        }
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn ids_are_distinct_and_stay_as_images_have_them() {
        let ids: std::collections::BTreeSet<u32> = super::ALL.iter().map(|it| it.id()).collect();
        assert_eq!(ids.len(), super::ALL.len());
        assert_eq!(super::PRODUCT_F32.id(), 0x433C_A928);
    }
}
