//! Convolutions. Each takes `[batch, spatial.., channels]`, weights, and optionally a bias with an
//! element for each channel of the result.

use super::{
    Clamp, Dims, Frame, OpFault, Operand, Operation, Sliding,
    operand::{count, shared_dtype},
    operation::parameters,
    product::check_bias,
    sliding::Side,
};
use crate::{
    DType,
    kernels::{
        Number,
        convolution::{Depthwise, Patches, overlap},
        product::{Factor, Loops, confine, start_from},
        runs::{divide, rows},
    },
};

parameters! {
    /// A convolution of `[batch, spatial.., channels]` with weights
    /// `[taps.., channels / groups, filters]`, and optionally a bias for each filter.
    pub struct Conv {
        /// Where the weights go.
        pub sliding: Sliding,
        /// The number of equal parts that both the channels and the filters are cut into.
        pub groups: u32,
        /// What is applied after the bias.
        pub clamp: Clamp,
    }
}

parameters! {
    /// A convolution that keeps each channel to itself. Its weights are
    /// `[taps.., channels, multiplier]`, and it is otherwise as [`Conv`].
    pub struct DepthwiseConv {
        /// Where the weights go.
        pub sliding: Sliding,
        /// What is applied after the bias.
        pub clamp: Clamp,
    }
}

parameters! {
    /// The transpose of a convolution: each place of the input is a window, which spreads over the
    /// cells of the result. Its weights are `[channels, taps.., filters]`.
    pub struct TransposedConv {
        /// The convolution that leads from the result's dims to the input's.
        pub sliding: Sliding,
        /// What is applied after the bias.
        pub clamp: Clamp,
    }
}

const OTHER_CHANNELS: OpFault = OpFault::Shapes("weights for the input's channels");

/// The input's channels, and the last two dims of the weights.
fn channels(inputs: &[Operand<'_>], sliding: &Sliding) -> Result<[i64; 3], OpFault> {
    let [x, weights, ..] = inputs else { return Err(OpFault::Malformed) };
    match (x.dims, weights.dims) {
        (&[.., channels], &[ref taps @ .., inner, outer]) => {
            sliding.check_taps(taps).map(|()| [channels, inner, outer])
        }
        _ => Err(OTHER_CHANNELS),
    }
}

impl Conv {
    fn patches(&self, inputs: &[Operand<'_>]) -> Result<Patches, OpFault> {
        let [x, ..] = inputs else { return Err(OpFault::Malformed) };
        let [channels, _, filters] = channels(inputs, &self.sliding)?;
        let (sweep, groups) = (self.sliding.fit(x.dims)?, self.groups as usize);
        Ok(Patches { sweep, channels: channels as usize, filters: filters as usize, groups })
    }

    pub(super) fn run<T: Number>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let patches = self.patches(frame.inputs)?;
        let (x, weights, bias) = (frame.input(0)?, frame.input(1)?, frame.input(2)?);
        let (y, scratch) = frame.output_and_scratch::<T, T>()?;
        patches.convolve([x, weights, bias], y, scratch);
        confine(y, self.clamp.bounds());
        Ok(())
    }
}

impl Operation for Conv {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [x, _, bias @ ..] = inputs else { return Err(OpFault::Malformed) };
        let [channels, of_group, filters] = channels(inputs, &self.sliding)?;
        let is_even = self.groups != 0 && divide(filters as usize, self.groups as usize).1 == 0;
        if !is_even || of_group.checked_mul(self.groups.into()) != Some(channels) {
            return Err(OTHER_CHANNELS);
        }
        check_bias(bias, filters as usize)?;
        self.sliding.infer((x.dims, Side::Cells), filters, dims)?;
        shared_dtype(inputs)
    }

    fn scratch(&self, inputs: &[Operand<'_>]) -> Result<usize, OpFault> {
        let size = shared_dtype(inputs)?.size();
        self.patches(inputs)?
            .scratch()
            .and_then(|len| len.checked_mul(size))
            .ok_or(OpFault::TooLarge)
    }
}

impl DepthwiseConv {
    /// The loops for inputs that passed the shape rule.
    pub(crate) fn loops(&self, inputs: &[Operand<'_>]) -> Result<Depthwise, OpFault> {
        let [x, ..] = inputs else { return Err(OpFault::Malformed) };
        let [channels, _, multiplier] = channels(inputs, &self.sliding)?;
        let sweep = self.sliding.fit(x.dims)?;
        Ok(Depthwise { sweep, channels: channels as usize, multiplier: multiplier as usize })
    }

    pub(super) fn run<T: Number>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let loops = self.loops(frame.inputs)?;
        let inputs = [frame.input(0)?, frame.input(1)?, frame.input(2)?];
        let y = frame.output::<T>()?;
        loops.convolve(inputs, 0, y);
        confine(y, self.clamp.bounds());
        Ok(())
    }
}

impl Operation for DepthwiseConv {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [x, _, bias @ ..] = inputs else { return Err(OpFault::Malformed) };
        let [channels, own, multiplier] = channels(inputs, &self.sliding)?;
        let filters = own.checked_mul(multiplier).filter(|_| own == channels);
        let filters = filters.ok_or(OTHER_CHANNELS)?;
        check_bias(bias, filters as usize)?;
        self.sliding.infer((x.dims, Side::Cells), filters, dims)?;
        shared_dtype(inputs)
    }
}

impl TransposedConv {
    /// The windows in a row, their channels, and the shares that each has in the result.
    fn row_product(inputs: &[Operand<'_>]) -> Result<[usize; 3], OpFault> {
        match *inputs {
            [
                Operand { dims: &[.., width, channels], .. },
                Operand { dims: [_, shares @ ..], .. },
                ..,
            ] => Ok([width as usize, channels as usize, count(shares)]),
            _ => Err(OpFault::Malformed),
        }
    }

    pub(super) fn run<T: Number>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let ([x, ..], &[.., filters]) = (frame.inputs, frame.dims()) else {
            return Err(OpFault::Malformed);
        };
        let sweep = self.sliding.fit_side(x.dims, Side::Windows)?;
        let sizes @ [width, channels, shares] = Self::row_product(frame.inputs)?;
        let (x, weights, bias) = (frame.input(0)?, frame.input(1)?, frame.input(2)?);
        let (y, scratch) = frame.output_and_scratch::<T, T>()?;
        start_from(bias, y);
        let loops = Loops::dense(sizes);
        for (index, row) in rows(x, width.wrapping_mul(channels)).enumerate() {
            loops.multiply([Factor::dense(row), Factor::dense(weights)], &[], (scratch, shares));
            overlap(&sweep, (index, scratch), (y, filters as usize));
        }
        confine(y, self.clamp.bounds());
        Ok(())
    }
}

impl Operation for TransposedConv {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [x, weights, bias @ ..] = inputs else { return Err(OpFault::Malformed) };
        let filters = match weights.dims {
            &[channels, ref taps @ .., filters] if x.dims.last() == Some(&channels) => {
                self.sliding.check_taps(taps).map(|()| filters)?
            }
            _ => return Err(OTHER_CHANNELS),
        };
        check_bias(bias, filters as usize)?;
        self.sliding.infer((x.dims, Side::Windows), filters, dims)?;
        shared_dtype(inputs)
    }

    fn scratch(&self, inputs: &[Operand<'_>]) -> Result<usize, OpFault> {
        let ([width, _, shares], size) = (Self::row_product(inputs)?, shared_dtype(inputs)?.size());
        width.checked_mul(shares).and_then(|len| len.checked_mul(size)).ok_or(OpFault::TooLarge)
    }
}
