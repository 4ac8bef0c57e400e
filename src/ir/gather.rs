//! Ops that pick or place elements by index. Indices are `i32` or `i64`.

use super::{
    Dims, Frame, OpFault, Operand, Operation,
    operand::{count, push, shared_dtype},
    operation::parameters,
};
use crate::{
    DType, ShapeError,
    kernels::runs::{copy, divide, part, part_mut, rows_mut},
};

parameters! {
    /// What an index below zero means.
    pub enum Negatives {
        /// It is out of range.
        Outside = 0,
        /// It counts from the end.
        FromEnd = 1,
    }
}

parameters! {
    /// The first input with one axis replaced by the axes of the second, which indexes it.
    pub struct Gather {
        /// That axis.
        pub axis: u32,
        /// How many leading axes the two inputs share. They are not repeated in the result.
        pub batch: u32,
        /// What an index below zero means.
        pub negatives: Negatives,
    }
}

parameters! {
    /// The slices of the first input that tuples of indices lead to. The tuples lie along the last
    /// axis of the second input.
    pub struct GatherNd {
        /// How many leading axes the two inputs share. A tuple indexes those that follow.
        pub batch: u32,
        /// What an index below zero means.
        pub negatives: Negatives,
    }
}

parameters! {
    /// Of inputs indices, `on`, `off` and a depth: a new axis of that depth, which holds `on` at
    /// each index that is in range and `off` elsewhere.
    pub struct OneHot {
        /// The place of that axis in the result.
        pub axis: u32,
        /// What an index below zero means.
        pub negatives: Negatives,
    }
}

impl Negatives {
    /// The place that an index means on an axis of this dim.
    #[inline(always)]
    pub(crate) fn resolve(self, index: i64, dim: i64) -> Result<usize, OpFault> {
        let place = if index < 0 && self == Self::FromEnd { index + dim } else { index };
        if (0..dim).contains(&place) {
            Ok(place as usize)
        } else {
            Err(OpFault::Index { index, dim })
        }
    }
}

/// The elements of an input of indices.
#[derive(Clone, Copy)]
pub(super) enum Indices<'a> {
    Narrow(&'a [i32]),
    Wide(&'a [i64]),
}

impl<'a> Indices<'a> {
    pub fn of(input: &Operand<'a>) -> Result<Self, OpFault> {
        match input.dtype {
            DType::I32 => input.elements().map(Self::Narrow),
            DType::I64 => input.elements().map(Self::Wide),
            found => Err(OpFault::DType { expected: "indices of int32 or int64", found }),
        }
    }

    #[inline(always)]
    pub fn get(self, place: usize) -> Result<i64, OpFault> {
        let index = match self {
            Self::Narrow(all) => all.get(place).map(|&index| index.into()),
            Self::Wide(all) => all.get(place).copied(),
        };
        index.ok_or(OpFault::Malformed)
    }
}

/// The dims of a gather, whose input is `[batch.., outer.., indexed.., inner..]` and whose result
/// is `[batch.., outer.., picks.., inner..]`.
pub(crate) struct Picking<'a> {
    x: Operand<'a>,
    indices: Indices<'a>,
    batch: &'a [i64],
    outer: &'a [i64],
    pub indexed: &'a [i64],
    picks: &'a [i64],
    inner: &'a [i64],
    pub negatives: Negatives,
}

/// An op that is a [`Picking`].
pub(crate) trait Pick {
    /// Checks the inputs.
    fn picking<'a>(&self, inputs: &[Operand<'a>]) -> Result<Picking<'a>, OpFault>;
}

const UNSHARED: OpFault = OpFault::Shapes("indices with the batch dims of the input");

impl Pick for Gather {
    fn picking<'a>(&self, inputs: &[Operand<'a>]) -> Result<Picking<'a>, OpFault> {
        let &[x, indices] = inputs else { return Err(OpFault::Malformed) };
        x.dim(self.axis)?;
        let (before, rest) = x.dims.split_at_checked(self.axis as usize).unwrap_or_default();
        let (indexed, inner) = rest.split_at_checked(1).unwrap_or_default();
        let (batch, outer) = before.split_at_checked(self.batch as usize).ok_or(UNSHARED)?;
        let picks = indices.dims.strip_prefix(batch).ok_or(UNSHARED)?;
        let (indices, negatives) = (Indices::of(&indices)?, self.negatives);
        Ok(Picking { x, indices, batch, outer, indexed, picks, inner, negatives })
    }
}

impl Pick for GatherNd {
    fn picking<'a>(&self, inputs: &[Operand<'a>]) -> Result<Picking<'a>, OpFault> {
        const TOO_LONG: OpFault = OpFault::Shapes("indices whose last dim is at most the rank");
        let &[x, indices] = inputs else { return Err(OpFault::Malformed) };
        let (batch, rest) = x.dims.split_at_checked(self.batch as usize).ok_or(UNSHARED)?;
        let tuples = indices.dims.strip_prefix(batch).ok_or(UNSHARED)?;
        let (&length, picks) = tuples.split_last().ok_or(TOO_LONG)?;
        let length = usize::try_from(length).map_err(|_| TOO_LONG)?;
        let (indexed, inner) = rest.split_at_checked(length).ok_or(TOO_LONG)?;
        let (indices, negatives) = (Indices::of(&indices)?, self.negatives);
        Ok(Picking { x, indices, batch, outer: &[], indexed, picks, inner, negatives })
    }
}

impl Picking<'_> {
    fn infer(&self, dims: &mut Dims) -> Result<DType, OpFault> {
        for part in [self.batch, self.outer, self.picks, self.inner] {
            push(dims, part)?;
        }
        Ok(self.x.dtype)
    }

    fn copy(&self, y: &mut [u8]) -> Result<(), OpFault> {
        let cell_len = count(self.inner) * self.x.dtype.size();
        let (picks, outer) = (count(self.picks), count(self.outer));
        for (block, cells) in rows_mut(y, picks * cell_len).enumerate() {
            let mut next = divide(block, outer).0 * picks * self.indexed.len();
            for to in rows_mut(cells, cell_len) {
                let mut cell = block;
                for &dim in self.indexed {
                    let place = self.negatives.resolve(self.indices.get(next)?, dim)?;
                    (cell, next) = (cell.wrapping_mul(dim as usize).wrapping_add(place), next + 1);
                }
                copy(to, part(self.x.bytes, cell.wrapping_mul(cell_len), cell_len));
            }
        }
        Ok(())
    }
}

/// The kernel of both gathers.
pub(super) fn gather(op: &impl Pick, frame: Frame<'_, '_>) -> Result<(), OpFault> {
    op.picking(frame.inputs)?.copy(frame.output()?)
}

impl Operation for Gather {
    fn can_fail(&self, _: DType) -> bool {
        true
    }

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        self.picking(inputs)?.infer(dims)
    }
}

impl Operation for GatherNd {
    fn can_fail(&self, _: DType) -> bool {
        true
    }

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        self.picking(inputs)?.infer(dims)
    }
}

impl OneHot {
    pub(super) fn run(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let ([indices, on, off, _], Some(&[depth, ref inner @ ..])) =
            (frame.inputs, frame.dims().get(self.axis as usize..))
        else {
            return Err(OpFault::Malformed);
        };
        let (y, size, pitch) = (frame.output::<u8>()?, on.bytes.len(), count(inner));
        match off.bytes {
            [first, rest @ ..] if rest.iter().all(|byte| byte == first) => y.fill(*first),
            bytes => rows_mut(y, size).for_each(|to| copy(to, bytes)),
        }
        let (len, indices) = (indices.len(), Indices::of(indices)?);
        for nth in 0..len {
            if let Ok(hot) = self.negatives.resolve(indices.get(nth)?, depth) {
                let (block, within) = divide(nth, pitch);
                let place = (block * depth as usize + hot) * pitch + within;
                copy(part_mut(y, place * size, size), on.bytes);
            }
        }
        Ok(())
    }
}

impl Operation for OneHot {
    const PLANNED_FROM: usize = 3;

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let &[indices, on, off, depth] = inputs else { return Err(OpFault::Malformed) };
        Indices::of(&indices)?;
        let (&[depth], 1, 1) = (depth.ints()?, on.len(), off.len()) else {
            return Err(OpFault::Shapes("a single value for each of on, off and the depth"));
        };
        if depth < 0 {
            return Err(OpFault::Argument {
                name: "the depth",
                value: depth,
                expected: "at least 0",
            });
        }
        let (axis, rank) = (self.axis.into(), indices.dims.len() + 1);
        let parts = indices.dims.split_at_checked(self.axis as usize);
        let (outer, inner) = parts.ok_or(ShapeError::AxisOutOfRange { axis, rank })?;
        [outer, &[depth], inner].into_iter().try_for_each(|part| push(dims, part))?;
        shared_dtype(&[on, off])
    }
}
