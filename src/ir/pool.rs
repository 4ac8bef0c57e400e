//! The largest and the mean of each window.

use super::{
    Dims, Frame, OpFault, Operand, Operation, Sliding, operation::parameters, sliding::Side,
};
use crate::{
    DType,
    kernels::{Float, Number, pooling::Pooling, sweep::Sweep},
};

parameters! {
    /// What a [`Pool`] makes of a window.
    pub enum PoolKind {
        /// The greatest tap that is inside the input, or NaN if one is.
        Max = 0,
        /// The mean of the taps that are inside.
        Mean = 1,
        /// The mean of all the taps, with zeros for those outside.
        MeanWithPadding = 2,
        /// The same, but taps that overhang the given pads do not count.
        MeanWithinPads = 3,
    }
}

parameters! {
    /// One number from each window and channel of `[batch, spatial.., channels]`.
    pub struct Pool {
        /// Where the windows go.
        pub sliding: Sliding,
        /// What is made of each.
        pub kind: PoolKind,
    }
}

impl Pool {
    /// The loops for an input that passed the shape rule.
    pub(crate) fn loops(&self, inputs: &[Operand<'_>]) -> Result<Pooling, OpFault> {
        let &[Operand { dims: dims @ &[.., channels], .. }] = inputs else {
            return Err(OpFault::Malformed);
        };
        Ok(Pooling { sweep: self.sliding.fit(dims)?, channels: channels as usize })
    }

    /// The same windows over just the cells that count towards a mean.
    pub(crate) fn counted(&self, mut sweep: Sweep) -> Sweep {
        let slides = self.sliding.axes.iter().take(self.sliding.rank as usize).rev();
        for (axis, slide) in sweep.0.iter_mut().rev().zip(slides) {
            (axis.cells, axis.pad) = match self.kind {
                PoolKind::MeanWithPadding => (axis.span(), 0),
                PoolKind::MeanWithinPads => (axis.pad + axis.cells + slide.after as isize, 0),
                _ => (axis.cells, axis.pad),
            };
        }
        sweep
    }

    pub(super) fn run_max<T: Number>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        self.loops(frame.inputs)?.largest::<T>(frame.input(0)?, 0, frame.output()?);
        Ok(())
    }

    pub(super) fn run_mean<T: Float>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let loops = self.loops(frame.inputs)?;
        loops.mean::<T>(frame.input(0)?, &self.counted(loops.sweep), 0, frame.output()?);
        Ok(())
    }
}

impl Operation for Pool {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [x] = inputs else { return Err(OpFault::Malformed) };
        let channels = x.dims.last().copied().unwrap_or_default();
        self.sliding.infer((x.dims, Side::Cells), channels, dims).map(|_| x.dtype)
    }
}
