//! The arguments that convolutions and pools share.

use crate::{
    ir::{Padding, Slide, Sliding},
    ops::{Args, OpError, Program, Tensor},
};

/// Which axis of an op's input and result holds the channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Channels {
    /// The one after the batch.
    First,
    Last,
}

impl Channels {
    /// From a flag that is 0, or absent, for [`First`](Self::First).
    pub fn from_arg(args: &Args, index: usize) -> Self {
        if args.int_or(index, 0) == 0 { Self::First } else { Self::Last }
    }

    fn axis(self, rank: usize) -> usize {
        if self == Self::First { 1 } else { rank - 1 }
    }

    /// An input as `[batch, spatial.., channels]`.
    pub fn to_last(
        self,
        program: &mut Program<'_>,
        x: &Tensor,
        spatial: usize,
    ) -> Result<Tensor, OpError> {
        if x.rank() != spatial + 2 {
            let expected = ["an input of rank 3", "an input of rank 4", "an input of rank 5"];
            return Err(OpError::shapes(expected[spatial - 1], [x]));
        }
        program.move_axis(x, self.axis(x.rank()), x.rank() - 1)
    }

    /// Undoes [`to_last`](Self::to_last).
    pub fn restore(self, program: &mut Program<'_>, y: &Tensor) -> Result<Tensor, OpError> {
        program.move_axis(y, y.rank() - 1, self.axis(y.rank()))
    }
}

/// Reads sizes, strides, pads and dilations, one list after another, and then the mode. Any weights
/// begin with the spatial axes.
pub(super) fn sliding(
    args: &Args,
    rank: usize,
    weights: Option<&Tensor>,
) -> Result<Sliding, OpError> {
    let padding = match args.int(4 * rank)? {
        0 => Padding::GivenWithOverhang,
        1 => Padding::Centred,
        2 if rank == 1 => Padding::Causal,
        mode => return Err(OpError::argument("the mode", mode, "0, 1 or, in one dimension, 2")),
    };
    let mut axes = [Slide::SINGLE; 3];
    for (index, slide) in axes[..rank].iter_mut().enumerate() {
        let [taps, stride, pad, dilation] = [0, 1, 2, 3].map(|it| args.ints[it * rank + index]);
        let taps = match weights.map(|weights| weights.dims()[index]) {
            Some(own) if taps <= 0 || taps == own => own,
            Some(_) => return Err(OpError::argument("a kernel size", taps, "that of the weights")),
            None => taps,
        };
        let pad = match i32::try_from(pad) {
            _ if padding != Padding::GivenWithOverhang => 0,
            Ok(pad @ 0..) => pad as u32,
            _ => return Err(OpError::argument("a pad", pad, "from 0 to 2^31 - 1")),
        };
        *slide = Slide {
            taps: positive("a kernel size", taps)?,
            stride: positive("a stride", stride)?,
            dilation: positive("a dilation", dilation)?,
            before: pad,
            after: pad,
        };
    }
    Ok(Sliding { rank: rank as u32, padding, axes })
}

/// A size within libnd4j's limit.
pub(super) fn positive(name: &'static str, value: i64) -> Result<u32, OpError> {
    match i32::try_from(value) {
        Ok(value @ 1..) => Ok(value as u32),
        _ => Err(OpError::argument(name, value, "from 1 to 2^31 - 1")),
    }
}

/// Whether a running `f32` sum over the window could drift by more than one part in 100,000.
pub(super) fn is_long(sliding: &Sliding) -> bool {
    sliding.axes.iter().fold(1_u32, |taps, slide| taps.saturating_mul(slide.taps)) > 1024
}
