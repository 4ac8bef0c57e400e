//! Layers with packed weights.
//!
//! Each takes an int8 input and three of int32: the weights, as `[filters, words]`; the biases, less
//! what the input's zero point adds to each sum; and the [`Rescale`](crate::ir::Rescale)s, as
//! `[filters, 2]` or `[1, 2]`.

use super::{expect, expect_words, plane};
use crate::{
    DType,
    ir::{
        Dims, Frame, Levels, OpFault, Operand, Operation, Sliding, operand::push,
        operation::parameters, sliding::Side,
    },
    kernels::{
        int8::{self, Convolution, Filters},
        runs::divide,
    },
};

parameters! {
    /// The kinds of [`QuantizedConv`].
    pub enum ConvForm {
        /// Each filter spans the taps and a group's channels.
        Plain = 0,
        /// The same filters, but each place of the input is a window, as in a transposed convolution.
        Transposed = 1,
        /// Each channel has one filter and one factor. The weights are `[channels / 4, taps]`.
        Depthwise = 2,
    }
}

parameters! {
    /// An int8 convolution of `[batch, spatial.., channels]`, along one or two axes.
    ///
    /// The other inputs are int32: packed weights, biases that allow for the input's zero point, and
    /// the [`Rescale`](crate::ir::Rescale) of each filter or of all.
    pub struct QuantizedConv {
        /// Where the weights go.
        pub sliding: Sliding,
        /// How they are used.
        pub form: ConvForm,
        /// The channels that the weights were packed for.
        pub channels: u32,
        /// The number of equal parts that both the channels and the filters are cut into.
        pub groups: u32,
        /// The input's zero point, which is what the padding holds.
        pub zero_point: i32,
        /// Those of the result.
        pub levels: Levels,
    }
}

parameters! {
    /// An int8 dense layer along the last axis. The other inputs are as for [`QuantizedConv`].
    pub struct QuantizedDense {
        /// The length of each filter.
        pub depth: u32,
        /// Those of the result.
        pub levels: Levels,
    }
}

/// The pattern of a [`QuantizedConv`] in which each line of a patch is one stretch of the input.
macro_rules! compact_conv {
    () => {
        QuantizedConv {
            form: ConvForm::Plain,
            groups: 1,
            sliding: Sliding {
                axes: [Slide { dilation: 1, .. }, Slide { dilation: 1, .. }, _],
                ..
            },
            ..
        }
    };
}
pub(in crate::ir) use compact_conv;

type Loops = fn(&Convolution, &Filters, &[i8], &mut [i8], &mut [i32]) -> Option<()>;

const OTHER_CHANNELS: OpFault = OpFault::Shapes("weights for the input's channels");

/// Checks all but the weights, and gives the input's dims, the weights and the number of filters.
fn operands<'a, 'b>(
    inputs: &'a [Operand<'b>],
    channels: u32,
) -> Result<(&'b [i64], &'a Operand<'b>, usize), OpFault> {
    let [x, weights, bias, rescales] = inputs else { return Err(OpFault::Malformed) };
    expect(x.dtype, DType::I8)?;
    let filters = bias.len();
    expect_words(bias, filters, 1)?;
    expect_words(rescales, if rescales.len() == 2 { 1 } else { filters }, 2)?;
    let fits = x.dims.last() == Some(&channels.into()) && channels > 0;
    if fits { Ok((x.dims, weights, filters)) } else { Err(OTHER_CHANNELS) }
}

pub(super) fn filters<'a>(frame: &Frame<'_, 'a>, levels: Levels) -> Result<Filters<'a>, OpFault> {
    Ok(Filters {
        weights: frame.input(1)?,
        bias: frame.input(2)?,
        rescales: frame.input(3)?,
        levels,
    })
}

fn bytes(words: usize) -> Result<usize, OpFault> {
    words.checked_mul(4).ok_or(OpFault::TooLarge)
}

impl QuantizedConv {
    fn side(&self) -> Side {
        if self.form == ConvForm::Transposed { Side::Windows } else { Side::Cells }
    }

    /// The taps in a window, and the weights in a filter.
    fn sizes(&self) -> Result<(usize, usize), OpFault> {
        let mut axes = self.sliding.axes.iter().take(self.sliding.rank as usize);
        let taps = axes.try_fold(1_u32, |taps, axis| taps.checked_mul(axis.taps));
        let (width, _) = divide(self.channels as usize, self.groups as usize);
        let sizes = taps.and_then(|taps| Some((taps as usize, width.checked_mul(taps as usize)?)));
        sizes.ok_or(OpFault::TooLarge)
    }

    #[inline(never)]
    pub(super) fn geometry(&self, inputs: &[Operand<'_>]) -> Result<Convolution, OpFault> {
        let [x, ..] = inputs else { return Err(OpFault::Malformed) };
        Ok(Convolution {
            axes: plane(self.sliding.fit_side(x.dims, self.side())?, self.sliding.rank)?,
            channels: self.channels as usize,
            groups: self.groups as usize,
            transposed: self.form == ConvForm::Transposed,
            zero_point: self.zero_point as i8,
        })
    }

    /// Runs with the portable kernel even where there is a tuned one, to check that against.
    ///
    /// # Errors
    /// If the frame is not what the shape rule asked for.
    pub fn run_portable(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let kernel = match self.form {
            ConvForm::Depthwise => int8::depthwise::<false>,
            _ => int8::convolve::<false, false>,
        };
        self.run(kernel, frame)
    }

    #[inline(always)]
    pub(in crate::ir) fn run(&self, kernel: Loops, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let shape = self.geometry(frame.inputs)?;
        let (x, filters) = (frame.input(0)?, filters(&frame, self.levels)?);
        let (y, scratch) = frame.output_and_scratch()?;
        kernel(&shape, &filters, x, y, scratch).ok_or(OpFault::Malformed)
    }
}

impl Operation for QuantizedConv {
    #[inline(never)]
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let (x, weights, filters) = operands(inputs, self.channels)?;
        let is_even = |count: usize| divide(count, self.groups as usize).1 == 0;
        if self.groups == 0 || !is_even(self.channels as usize) || !is_even(filters) {
            return Err(OTHER_CHANNELS);
        }
        let (taps, depth) = self.sizes()?;
        match self.form {
            ConvForm::Depthwise if filters != self.channels as usize => {
                return Err(OTHER_CHANNELS);
            }
            ConvForm::Depthwise => expect_words(weights, filters.div_ceil(4), taps)?,
            _ => expect_words(weights, filters, depth.div_ceil(4))?,
        }
        plane(self.sliding.infer((x, self.side()), filters as i64, dims)?, self.sliding.rank)?;
        Ok(DType::I8)
    }

    fn scratch(&self, _: &[Operand<'_>]) -> Result<usize, OpFault> {
        let (taps, depth) = self.sizes()?;
        bytes(match self.form {
            ConvForm::Depthwise => int8::depthwise_scratch(taps, self.channels as usize),
            _ => int8::convolve_scratch(depth),
        })
    }
}

impl QuantizedDense {
    /// As [`QuantizedConv::run_portable`].
    ///
    /// # Errors
    /// If the frame is not what the shape rule asked for.
    pub fn run_portable(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        self.run::<false>(frame)
    }

    pub(in crate::ir) fn run<const TUNED: bool>(
        &self,
        frame: Frame<'_, '_>,
    ) -> Result<(), OpFault> {
        let (x, filters) = (frame.input(0)?, filters(&frame, self.levels)?);
        let (y, scratch) = frame.output_and_scratch()?;
        int8::dense::<TUNED>(self.depth as usize, &filters, x, y, scratch).ok_or(OpFault::Malformed)
    }
}

impl Operation for QuantizedDense {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let ([rows @ .., _], weights, filters) = operands(inputs, self.depth)? else {
            return Err(OTHER_CHANNELS);
        };
        expect_words(weights, filters, self.depth.div_ceil(4) as usize)?;
        push(dims, rows)?;
        push(dims, &[filters as i64]).map(|()| DType::I8)
    }

    fn scratch(&self, _: &[Operand<'_>]) -> Result<usize, OpFault> {
        bytes(int8::dense_scratch(self.depth as usize))
    }
}
