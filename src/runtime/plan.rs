//! A plan: all that the dims of the inputs settle, as plain data.
//!
//! It is cells of 8 bytes. The first holds the size of the state and workspace together, and one
//! follows for each buffer, with its [`Extent`]. The rest hold the dims of the inputs and then, step
//! by step, the dims of each output and any elements that were worked out from shapes.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{
    Image, ImageError,
    format::{MAX_BYTES, Span, Step, Value},
    pieces::Pieces,
};
use crate::{
    DType,
    ir::{Kernel, MAX_INPUTS, Operand},
};

/// Where a buffer is, in bytes from the start of the state.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Extent {
    pub start: u32,
    pub bytes: u32,
}

pub(super) type Operands<'a> = heapless::Vec<Operand<'a>, MAX_INPUTS>;

/// A plan, or as much of one as has been made.
#[derive(Clone, Copy)]
pub(crate) struct Plan<'a> {
    pub image: &'a Image<'a>,
    pub extents: &'a [Extent],
    pub cells: &'a [u64],
}

/// The size of a tensor. Dims of 0 are passed over in the check, so that no product of some of the
/// dims overflows either.
pub(crate) fn byte_len(dtype: DType, dims: &[i64]) -> Result<u32, ImageError> {
    let (mut bytes, mut is_empty) = (dtype.size() as u32, false);
    for &dim in dims {
        let more = u32::try_from(dim).ok().and_then(|dim| bytes.checked_mul(dim.max(1)));
        bytes = more.filter(|&bytes| bytes <= MAX_BYTES).ok_or(ImageError::TooLarge)?;
        is_empty |= dim == 0;
    }
    Ok(if is_empty { 0 } else { bytes })
}

/// The kernel that step number `index` calls.
pub(crate) fn kernel_of<'k>(
    kernels: &[&'k Kernel],
    index: usize,
    step: &Step,
) -> Result<&'k Kernel, ImageError> {
    let found = kernels.iter().find(|kernel| kernel.id() == step.kernel);
    found.copied().ok_or(ImageError::MissingKernel { step: index, id: step.kernel })
}

fn part<T>(items: &[T], start: u32, len: usize) -> Result<&[T], ImageError> {
    items.get(start as usize..).and_then(|rest| rest.get(..len)).ok_or(ImageError::Damaged)
}

impl<'a> Plan<'a> {
    /// A whole plan, and the size of the state and workspace that it needs.
    pub fn new(image: &'a Image<'a>, cells: &'a [u64]) -> Result<(Self, usize), ImageError> {
        let [bytes, cells @ ..] = cells else { return Err(ImageError::Damaged) };
        let (extents, cells) =
            cells.split_at_checked(image.buffers.len()).ok_or(ImageError::Damaged)?;
        Ok((Self { image, extents: bytemuck::cast_slice(extents), cells }, *bytes as usize))
    }

    pub fn dims(&self, value: &Value) -> Result<&'a [i64], ImageError> {
        match value.has_planned_dims {
            0 => self.image.items(Span { start: value.dims, len: value.rank.into() }),
            _ => part(bytemuck::cast_slice(self.cells), value.dims, value.rank.into()),
        }
    }

    pub fn buffer(&self, buffer: u32) -> Result<Range<usize>, ImageError> {
        let extent = self.extents.get(buffer as usize).ok_or(ImageError::Damaged)?;
        Ok(extent.start as usize..extent.start.saturating_add(extent.bytes) as usize)
    }

    /// Where a value is, in bytes from the start of the state. It must be there or in the workspace.
    pub fn range(&self, value: &Value) -> Result<Range<usize>, ImageError> {
        match value.home {
            Value::IN_WORKSPACE => self.buffer(value.start),
            Value::IN_STATE => {
                Ok(value.start as usize..value.start.saturating_add(value.bytes) as usize)
            }
            _ => Err(ImageError::Damaged),
        }
    }

    /// A value as kernels take it. Without `memory`, as while planning, those there have no
    /// elements. Whatever the image says, elements that are given are as many as the dims call for.
    pub(super) fn operand(
        &self,
        index: u32,
        memory: Option<&'a Pieces<'_>>,
    ) -> Result<Operand<'a>, ImageError> {
        let value = self.image.value(index)?;
        let (dtype, dims) = (value.dtype()?, self.dims(value)?);
        let len = byte_len(dtype, dims)? as usize;
        let bytes = match (value.home, memory) {
            (Value::IN_IMAGE, _) => part(self.image.bytes(), value.start, value.bytes as usize)?,
            (Value::IN_PLAN, _) => {
                part(bytemuck::cast_slice(self.cells), value.start, value.bytes as usize)?
            }
            (_, Some(memory)) => memory.read(self.range(value)?)?,
            (_, None) => return Ok(Operand { dtype, dims, bytes: &[] }),
        };
        if bytes.len() == len {
            Ok(Operand { dtype, dims, bytes })
        } else {
            Err(ImageError::Damaged)
        }
    }

    /// Appends the inputs of a step.
    pub(super) fn operands(
        &self,
        step: &Step,
        memory: Option<&'a Pieces<'_>>,
        operands: &mut Operands<'a>,
    ) -> Result<(), ImageError> {
        for &index in self.image.items::<u32>(step.inputs)? {
            operands.push(self.operand(index, memory)?).map_err(|_| ImageError::Damaged)?;
        }
        Ok(())
    }
}
