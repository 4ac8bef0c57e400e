//! What a typed op reads and writes.

use bytemuck::Pod;

use super::{Element, OpFault};
use crate::{DType, ShapeError, shape::MAX_RANK};

/// The dims that a shape rule gives.
pub type Dims = heapless::Vec<i64, MAX_RANK>;

/// The most inputs that a portable kernel is given.
pub const MAX_INPUTS: usize = 16;

/// The most results that a typed op has.
pub const MAX_OUTPUTS: usize = 3;

/// A dense, row-major input.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    /// The type of the elements.
    pub dtype: DType,
    /// The length of each axis.
    pub dims: &'a [i64],
    /// The elements, aligned for their type, or nothing while they are not known.
    pub bytes: &'a [u8],
}

/// A dense, row-major result.
#[derive(Debug)]
pub struct Destination<'a> {
    /// What the shape rule gave.
    pub dims: &'a [i64],
    /// Room for exactly its elements, aligned for their type.
    pub bytes: &'a mut [u8],
}

/// The memory of one run of a kernel.
#[derive(Debug)]
pub struct Frame<'f, 'a> {
    /// The inputs.
    pub inputs: &'f [Operand<'a>],
    /// The results.
    pub outputs: &'f mut [Destination<'a>],
    /// As many bytes as the op asked for, aligned to 8.
    pub scratch: &'f mut [u8],
}

impl<'a> Operand<'a> {
    /// An input whose elements are known.
    pub fn of<T: Element>(dims: &'a [i64], elements: &'a [T]) -> Self {
        let bytes = bytemuck::try_cast_slice(elements).unwrap_or_default();
        Self { dtype: T::DTYPE, dims, bytes }
    }

    /// The number of elements.
    pub(crate) fn len(&self) -> usize {
        count(self.dims)
    }

    /// The elements. Bools are read as `u8`.
    #[inline(always)]
    pub(crate) fn elements<T: Pod>(&self) -> Result<&'a [T], OpFault> {
        match self.bytes {
            [] => Ok(&[]),
            bytes => bytemuck::try_cast_slice(bytes).map_err(|_| OpFault::Malformed),
        }
    }

    /// The elements of a list that a shape rule reads.
    pub(crate) fn ints(&self) -> Result<&'a [i64], OpFault> {
        if self.dtype != DType::I64 {
            return Err(OpFault::DType { expected: "a list of int64", found: self.dtype });
        }
        let ints = self.elements()?;
        if ints.len() == self.len() { Ok(ints) } else { Err(OpFault::Unknown) }
    }

    /// The dim of an axis.
    pub(crate) fn dim(&self, axis: u32) -> Result<i64, OpFault> {
        let outside = ShapeError::AxisOutOfRange { axis: axis.into(), rank: self.dims.len() };
        self.dims.get(axis as usize).copied().ok_or(outside.into())
    }
}

impl<'a> Destination<'a> {
    /// A result that is to be written into `elements`.
    pub fn of<T: Element + Pod>(dims: &'a [i64], elements: &'a mut [T]) -> Self {
        Self { dims, bytes: bytemuck::try_cast_slice_mut(elements).unwrap_or_default() }
    }
}

impl<'f, 'a> Frame<'f, 'a> {
    /// The elements of an input, or none if it is absent.
    pub(crate) fn input<T: Pod>(&self, index: usize) -> Result<&'a [T], OpFault> {
        self.inputs.get(index).map_or(Ok(&[]), Operand::elements)
    }

    /// The dims of the first result.
    pub(crate) fn dims(&self) -> &'a [i64] {
        self.outputs.first().map_or(&[], |output| output.dims)
    }

    /// The elements of the first result. Bools are written as `u8`.
    pub(crate) fn output<T: Pod>(self) -> Result<&'f mut [T], OpFault> {
        self.output_and_scratch::<T, u8>().map(|(output, _)| output)
    }

    /// Those, and the scratch.
    pub(crate) fn output_and_scratch<T: Pod, S: Pod>(
        self,
    ) -> Result<(&'f mut [T], &'f mut [S]), OpFault> {
        let [output, ..] = self.outputs else { return Err(OpFault::Malformed) };
        Ok((elements_mut(output.bytes)?, elements_mut(self.scratch)?))
    }
}

/// Bytes as elements to write.
#[inline(always)]
pub(crate) fn elements_mut<T: Pod>(bytes: &mut [u8]) -> Result<&mut [T], OpFault> {
    match bytes {
        [] => Ok(&mut []),
        bytes => bytemuck::try_cast_slice_mut(bytes).map_err(|_| OpFault::Malformed),
    }
}

/// The product of some dims of a valid shape. It wraps only beside a dim of 0, or beyond memory.
pub(crate) fn count(dims: &[i64]) -> usize {
    dims.iter().fold(1, |count, &dim| count.wrapping_mul(dim as usize))
}

/// Appends to the dims of a result.
pub(crate) fn push(dims: &mut Dims, more: &[i64]) -> Result<(), OpFault> {
    let too_many = ShapeError::RankTooLarge { rank: dims.len() + more.len(), max: MAX_RANK };
    more.iter().try_for_each(|&dim| dims.push(dim).map_err(|_| too_many.into()))
}

/// The dtype that all these inputs must share.
pub(crate) fn shared_dtype(inputs: &[Operand<'_>]) -> Result<DType, OpFault> {
    let [first, others @ ..] = inputs else { return Err(OpFault::Malformed) };
    match others.iter().find(|other| other.dtype != first.dtype) {
        Some(other) => Err(OpFault::DType { expected: "inputs of one dtype", found: other.dtype }),
        None => Ok(first.dtype),
    }
}

/// The dim that two stretch to under NumPy's rules.
pub(crate) fn stretched(left: i64, right: i64) -> Option<i64> {
    if left == 1 { Some(right) } else { (right == 1 || right == left).then_some(left) }
}
