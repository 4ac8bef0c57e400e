//! A plan: all that the dims of the inputs settle, as plain data.
//!
//! It is cells of 8 bytes. The first holds the size of the state and workspace together, and one
//! follows for each buffer, with its [`Extent`]. The rest hold the dims of the inputs and then, step
//! by step, the dims of each output and any elements that were worked out from shapes.
//!
//! Here and in the image's tables, `None` means that the image contradicts itself. That takes far
//! less code than to pass an error up.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{
    Image,
    format::{MAX_BYTES, Span, Value},
    image::element_bytes,
    pieces::{self, Piece},
};
use crate::{
    DType,
    ir::{MAX_INPUTS, Operand},
};

/// Where a buffer is, in bytes from the start of the state.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Extent {
    pub start: u32,
    pub bytes: u32,
}

impl Extent {
    fn range(self) -> Range<usize> {
        self.start as usize..self.start.saturating_add(self.bytes) as usize
    }
}

pub(super) type Operands<'a> = heapless::Vec<Operand<'a>, MAX_INPUTS>;

/// A plan, or as much of one as has been made.
#[derive(Clone, Copy)]
pub(crate) struct Plan<'a> {
    pub image: &'a Image<'a>,
    pub extents: &'a [Extent],
    pub cells: &'a [u64],
}

/// The size of a tensor, unless it is too large. Dims of 0 are passed over in the check, so that no
/// product of some of the dims overflows either.
#[inline(never)]
pub(crate) fn byte_len(dtype: DType, dims: &[i64]) -> Option<u32> {
    inline_byte_len(dtype, dims)
}

#[inline(always)]
fn inline_byte_len(dtype: DType, dims: &[i64]) -> Option<u32> {
    let (mut bytes, mut mask) = (element_bytes(dtype)?, u32::MAX);
    for &dim in dims {
        match u32::try_from(dim).ok()? {
            0 => mask = 0,
            dim => bytes = bytes.checked_mul(dim)?,
        }
    }
    (bytes <= MAX_BYTES).then_some(bytes & mask)
}

#[inline(always)]
fn part<T>(items: &[T], start: u32, len: usize) -> Option<&[T]> {
    items.get(start as usize..)?.get(..len)
}

impl<'a> Plan<'a> {
    /// The plan in these cells, which are as many as the image says.
    #[inline]
    pub fn new(image: &'a Image<'a>, cells: &'a [u64]) -> Self {
        let cells = cells.get(1..).unwrap_or_default();
        let (extents, cells) =
            cells.split_at_checked(image.header.buffers as usize).unwrap_or_default();
        Self { image, extents: bytemuck::cast_slice(extents), cells }
    }

    /// The size of the state and workspace that the plan in these cells needs.
    pub fn needed_bytes(cells: &[u64]) -> usize {
        cells.first().map_or(0, |&bytes| bytes as usize)
    }

    #[inline(always)]
    pub fn dims(&self, value: &Value) -> Option<&'a [i64]> {
        match value.has_planned_dims {
            0 => self.image.items(Span { start: value.dims, len: value.rank.into() }),
            _ => part(bytemuck::cast_slice(self.cells), value.dims, value.rank.into()),
        }
    }

    /// Where a buffer is. It is empty if there is none such.
    pub fn buffer(&self, buffer: u32) -> Range<usize> {
        self.extents.get(buffer as usize).map_or(0..0, |extent| extent.range())
    }

    /// Where a value of the workspace or the state is, in bytes from the start of the state.
    pub fn range(&self, value: &Value) -> Range<usize> {
        match value.home {
            Value::IN_WORKSPACE => self.buffer(value.start),
            _ => Extent { start: value.start, bytes: value.bytes }.range(),
        }
    }

    /// Appends some values as kernels take them. With no `memory`, as while planning, those there
    /// have no elements. Whatever the image says, elements are as many as the dims call for.
    #[inline(never)]
    pub(super) fn operands(
        &self,
        indices: &[u32],
        memory: &[Piece<'a>],
        operands: &mut heapless::VecView<Operand<'a>>,
    ) -> Option<()> {
        for &index in indices {
            let value = self.image.value(index)?;
            let (dtype, dims) = (value.dtype()?, self.dims(value)?);
            let len = inline_byte_len(dtype, dims)? as usize;
            let bytes = match value.home {
                Value::IN_IMAGE => part(self.image.bytes(), value.start, len)?,
                Value::IN_PLAN => part(bytemuck::cast_slice(self.cells), value.start, len)?,
                _ if memory.is_empty() => &[],
                _ => pieces::read(memory, self.range(value)).filter(|bytes| bytes.len() == len)?,
            };
            operands.push(Operand { dtype, dims, bytes }).ok()?;
        }
        Some(())
    }

    /// One of those.
    #[inline(never)]
    pub(super) fn operand(&self, index: u32, memory: &[Piece<'a>]) -> Option<Operand<'a>> {
        let mut operands = heapless::Vec::<_, 1>::new();
        self.operands(&[index], memory, &mut operands)?;
        operands.first().copied()
    }
}
