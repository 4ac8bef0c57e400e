//! Placing slices by index.

use super::{
    Dims, Frame, Negatives, OpFault, Operand, Operation,
    gather::Indices,
    operand::{count, push, shared_dtype},
    operation::parameters,
};
use crate::{
    DType,
    kernels::{
        Number,
        runs::{copy, divide, part_mut, rows},
    },
};

parameters! {
    /// What a scatter makes of an element and an update to it.
    pub enum Combine {
        /// The update.
        Replace = 0,
        /// Their sum.
        Add = 1,
        /// Their product.
        Multiply = 2,
        /// The greater, or NaN if either is.
        Maximum = 3,
        /// The lesser, or NaN if either is.
        Minimum = 4,
    }
}

parameters! {
    /// A copy of the first input with some slices changed. The last axis of the second holds
    /// indices into its leading axes, and the third has a slice for each such tuple. They are
    /// applied in order.
    pub struct ScatterNd {
        /// How a slice is changed.
        pub combine: Combine,
        /// What a negative index means.
        pub negatives: Negatives,
    }
}

impl Combine {
    #[inline(always)]
    pub(super) fn apply<T: Number>(self, old: T, update: T) -> T {
        match self {
            Self::Replace => update,
            Self::Add => old.plus(update),
            Self::Multiply => old.times(update),
            Self::Maximum => old.larger(update),
            Self::Minimum => old.smaller(update),
        }
    }
}

/// The dims that count the tuples, those that a tuple indexes, and those of a slice.
fn parts<'a>(inputs: &[Operand<'a>]) -> Result<[&'a [i64]; 3], OpFault> {
    const MISFIT: OpFault = OpFault::Shapes("indices whose last dim is at most the rank");
    let [x, tuples, _] = inputs else { return Err(OpFault::Malformed) };
    let (&length, batch) = tuples.dims.split_last().ok_or(MISFIT)?;
    let length = usize::try_from(length).map_err(|_| MISFIT)?;
    let (indexed, slice) = x.dims.split_at_checked(length).ok_or(MISFIT)?;
    Ok([batch, indexed, slice])
}

impl Operation for ScatterNd {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let &[x, tuples, updates] = inputs else { return Err(OpFault::Malformed) };
        let [batch, indexed, slice] = parts(inputs)?;
        Indices::of(&tuples)?;
        if !updates.dims.iter().eq(batch.iter().chain(slice)) {
            return Err(OpFault::Shapes("one update for each addressed slice"));
        } else if indexed.contains(&0) && !batch.contains(&0) {
            return Err(OpFault::Shapes("no indices for a dim of 0"));
        }
        push(dims, x.dims)?;
        shared_dtype(&[x, updates])
    }

    fn can_fail(&self, _: DType) -> bool {
        true
    }
}

impl ScatterNd {
    fn scatter<T: bytemuck::Pod>(
        &self,
        frame: Frame<'_, '_>,
        change: impl Fn(&mut [T], &[T]),
    ) -> Result<(), OpFault> {
        let [_, indexed, _] = parts(frame.inputs)?;
        let tuples = Indices::of(frame.inputs.get(1).ok_or(OpFault::Malformed)?)?;
        let (x, updates) = (frame.input(0)?, frame.input(2)?);
        let (y, (slice_len, _)) = (frame.output::<T>()?, divide(x.len(), count(indexed)));
        copy(y, x);
        for (nth, update) in rows(updates, slice_len).enumerate() {
            let mut slice = 0;
            for (place, &dim) in (nth * indexed.len()..).zip(indexed) {
                slice = slice * dim as usize + self.negatives.resolve(tuples.get(place)?, dim)?;
            }
            change(part_mut(y, slice * slice_len, slice_len), update);
        }
        Ok(())
    }

    pub(super) fn replace(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        self.scatter::<u8>(frame, copy)
    }

    pub(super) fn run<T: Number>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        self.scatter::<T>(frame, |slice, updates| {
            for (old, &update) in slice.iter_mut().zip(updates) {
                *old = self.combine.apply(*old, update);
            }
        })
    }
}
