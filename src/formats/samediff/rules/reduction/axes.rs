//! Which axes an op reduces.

use alloc::vec::Vec;

use crate::{
    DType,
    ir::{Reduce, Reduction},
    ops::{Call, OpError, Program, Tensor},
    shape::axes::AxisSet,
};

/// What SameDiff lists in place of every axis.
const EVERY_AXIS: i64 = i32::MAX as i64;

/// The listed axes of `x`, or all of them if the list is empty or says so.
pub(crate) fn listed_or_all(x: &Tensor, axes: &[i64]) -> Result<AxisSet, OpError> {
    Ok(match (axes, x.rank()) {
        ([] | [EVERY_AXIS], rank) | ([0 | -1], rank @ 0) => {
            AxisSet::merging_repeats(&(0..rank as i64).collect::<Vec<_>>(), rank)?
        }
        (axes, rank) => AxisSet::merging_repeats(axes, rank)?,
    })
}

/// Input 0, and its axes that input 1 lists or, without one, `otherwise` does.
pub(crate) fn input_and_axes<'a>(
    call: &Call<'a>,
    otherwise: &[i64],
) -> Result<(&'a Tensor, AxisSet), OpError> {
    match call.between(2)? {
        ([x], [axes]) => Ok((x, listed_or_all(x, &axes.ints()?)?)),
        ([x], _) => Ok((x, listed_or_all(x, otherwise)?)),
    }
}

/// A tensor and how it is to be reduced.
#[derive(Clone, Copy)]
pub(crate) struct Reducing<'a> {
    pub x: &'a Tensor,
    pub axes: AxisSet,
    /// Whether the reduced axes stay, with a length of 1.
    pub keeps_axes: bool,
}

impl<'a> Reducing<'a> {
    /// What a call asks for. A legacy op whose axes input is empty reduces none.
    pub fn of(call: &Call<'a>) -> Result<Self, OpError> {
        let args = call.args;
        let (x, axes) = input_and_axes(call, if call.is_legacy { &args.axes } else { &args.ints })?;
        Ok(Self {
            x,
            axes: if is_skipped(call) { AxisSet::default() } else { axes },
            keeps_axes: args.bool_or(0, !call.is_legacy && args.float_or(0, 0.) != 0.),
        })
    }

    /// How many elements go into each result.
    pub fn count(&self) -> f64 {
        let dims = self.x.dims().iter().enumerate();
        dims.filter(|&(axis, _)| self.axes.contains(axis)).map(|(_, &dim)| dim as f64).product()
    }

    /// Reduces the tensor once it is converted to `dtype`.
    #[cfg_attr(target_os = "none", inline(always))]
    pub fn emit(
        self,
        program: &mut Program<'_>,
        kind: Reduction,
        dtype: DType,
    ) -> Result<Tensor, OpError> {
        let x = program.cast(self.x, dtype)?;
        program.emit(Reduce::new(kind, self.axes.bits(), self.keeps_axes), &[&x])
    }
}

/// Whether this is a legacy op with an empty list of axes, which gives its input back.
pub(super) fn is_skipped(call: &Call<'_>) -> bool {
    call.is_legacy && matches!(call.inputs, [_, axes] if axes.is_empty())
}
