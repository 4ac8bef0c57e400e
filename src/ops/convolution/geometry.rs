//! Where a sliding window goes: the arguments that all these ops share.

use alloc::vec::Vec;

use crate::ops::{Args, OpError, Tensor};

/// The limit of each size, as in libnd4j. No sum of two products of such sizes overflows.
const MAX_SIZE: i64 = i32::MAX as i64;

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

    /// An input as `[batch, spatial.., channels]`.
    pub fn to_last(self, x: &Tensor, spatial: usize) -> Result<Tensor, OpError> {
        if x.rank() != spatial + 2 {
            let expected = ["an input of rank 3", "an input of rank 4", "an input of rank 5"];
            return Err(OpError::shapes(expected[spatial - 1], [x]));
        }
        self.rotate(x, <[i64]>::rotate_left)
    }

    /// Undoes [`to_last`](Self::to_last).
    pub fn restore(self, y: &Tensor) -> Result<Tensor, OpError> {
        self.rotate(y, <[i64]>::rotate_right)
    }

    fn rotate(self, tensor: &Tensor, turn: fn(&mut [i64], usize)) -> Result<Tensor, OpError> {
        let mut order: Vec<i64> = (0..tensor.rank() as i64).collect();
        turn(&mut order[1..], usize::from(self == Self::First));
        tensor.permute(&order)
    }
}

/// One spatial axis. Tap `t` of window `w` is on cell `w * stride + t * dilation - pad`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub cells: i64,
    pub windows: i64,
    pub taps: i64,
    pub stride: i64,
    pub dilation: i64,
    /// Negative if the first window starts inside.
    pub pad: i64,
}

impl Axis {
    pub const SINGLE: Self = Self { cells: 1, windows: 1, taps: 1, stride: 1, dilation: 1, pad: 0 };

    /// From the first tap of the first window to the last tap of the last.
    pub fn span(&self) -> i64 {
        (self.windows - 1) * self.stride + (self.taps - 1) * self.dilation + 1
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Padding {
    Given,
    Same,
    Causal,
}

/// Which side of a sliding window an op's input is on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Input {
    Cells,
    /// As in a transposed convolution.
    Windows,
}

/// The spatial axes of an op.
#[derive(Clone, Debug)]
pub(super) struct Geometry(pub heapless::Vec<Axis, 3>);

impl Geometry {
    /// Reads sizes, strides, pads and dilations, one list after another, and then the mode. `x` has
    /// its channels last, and `weights` begins with the spatial axes.
    pub fn new(
        args: &Args,
        (x, input): (&Tensor, Input),
        weights: Option<&Tensor>,
    ) -> Result<Self, OpError> {
        let rank = x.rank() - 2;
        let padding = match args.int(4 * rank)? {
            0 => Padding::Given,
            1 => Padding::Same,
            2 if rank == 1 => Padding::Causal,
            mode => {
                return Err(OpError::argument("the mode", mode, "0, 1 or, in one dimension, 2"));
            }
        };
        let mut axes = heapless::Vec::new();
        for index in 0..rank {
            let [taps, stride, pad, dilation] = [0, 1, 2, 3].map(|it| args.ints[it * rank + index]);
            let taps = match weights.map(|weights| weights.dims()[index]) {
                Some(own) if taps <= 0 || taps == own => own,
                Some(_) => {
                    return Err(OpError::argument("a kernel size", taps, "that of the weights"));
                }
                None => taps,
            };
            let len = non_negative("a spatial dim", x.dims()[1 + index])?;
            let axis = Axis {
                cells: len,
                windows: len,
                taps: positive("a kernel size", taps)?,
                stride: positive("a stride", stride)?,
                dilation: positive("a dilation", dilation)?,
                pad: if padding == Padding::Given { non_negative("a pad", pad)? } else { 0 },
            };
            let fitted = axis.fitted(input, padding);
            axes.extend([
                fitted.ok_or_else(|| OpError::shapes("room for the kernel and pads", [x]))?
            ]);
        }
        Ok(Self(axes))
    }

    /// `[batch, spatial.., channels]`, with this length along each axis.
    pub fn dims(&self, batch: i64, len: fn(&Axis) -> i64, channels: i64) -> Vec<i64> {
        [batch].into_iter().chain(self.0.iter().map(len)).chain([channels]).collect()
    }
}

impl Axis {
    /// Works out the side that is not the input, and the pad unless that is given.
    fn fitted(mut self, input: Input, padding: Padding) -> Option<Self> {
        let extent = (self.taps - 1) * self.dilation + 1;
        match (input, padding) {
            (Input::Cells, Padding::Given) => {
                // As in ND4J, a lone window may overhang by less than a stride.
                let overhang = if self.cells > 0 { self.stride - 1 } else { 0 };
                let slack =
                    Some(self.cells + 2 * self.pad - extent).filter(|&it| it >= -overhang)?;
                self.windows = slack / self.stride + 1;
            }
            (Input::Cells, _) => self.windows = (self.cells + self.stride - 1) / self.stride,
            (Input::Windows, Padding::Given) => self.cells = self.span() - 2 * self.pad,
            (Input::Windows, _) => self.cells = self.windows * self.stride,
        }
        match padding {
            Padding::Given => {}
            Padding::Same => self.pad = (self.span() - self.cells) / 2,
            Padding::Causal => self.pad = extent - 1,
        }
        (self.cells >= 0).then_some(self)
    }
}

pub(super) fn positive(name: &'static str, value: i64) -> Result<i64, OpError> {
    let is_valid = (1..=MAX_SIZE).contains(&value);
    is_valid.then_some(value).ok_or_else(|| OpError::argument(name, value, "from 1 to 2^31 - 1"))
}

fn non_negative(name: &'static str, value: i64) -> Result<i64, OpError> {
    let is_valid = (0..=MAX_SIZE).contains(&value);
    is_valid.then_some(value).ok_or_else(|| OpError::argument(name, value, "from 0 to 2^31 - 1"))
}
