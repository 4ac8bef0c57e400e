//! The inputs that every kind of convolution has, in one layout.

use alloc::vec::Vec;

use super::geometry::{Channels, Geometry, Input};
use crate::ops::{Args, OpError, Tensor};

/// An input and the weights that slide over it.
pub(super) struct Layer {
    /// `[batch, spatial.., channels]`.
    pub x: Tensor,
    /// In layout 0: the spatial axes, and then two of channels.
    pub weights: Tensor,
    pub geometry: Geometry,
    pub channels: Channels,
}

impl Layer {
    pub fn new(
        args: &Args,
        [x, weights]: [&Tensor; 2],
        spatial: usize,
        input: Input,
    ) -> Result<Self, OpError> {
        let channels = Channels::from_arg(args, 4 * spatial + 1);
        let last = channels.to_last(x, spatial)?;
        let ordered = in_layout_0(weights, args, spatial)?;
        let axis = if input == Input::Cells { spatial } else { spatial + 1 };
        if ordered.dims()[axis] != last.dims()[spatial + 1] {
            return Err(OpError::shapes("weights for the input's channels", [x, weights]));
        }
        let geometry = Geometry::new(args, (&last, input), Some(&ordered))?;
        Ok(Self { x: last, weights: ordered, geometry, channels })
    }

    pub fn batch(&self) -> i64 {
        self.x.dims()[0]
    }
}

/// Layouts 1 and 2 are `[b, a, spatial..]` and `[b, spatial.., a]`, where 0 is `[spatial.., a, b]`.
pub(super) fn in_layout_0(
    weights: &Tensor,
    args: &Args,
    spatial: usize,
) -> Result<Tensor, OpError> {
    let rank = spatial as i64 + 2;
    let order: Vec<i64> = match args.int_or(4 * spatial + 2, 0) {
        0 => (0..rank).collect(),
        1 => (2..rank).chain([1, 0]).collect(),
        2 => (1..rank).chain([0]).collect(),
        layout => return Err(OpError::argument("the weight layout", layout, "0, 1 or 2")),
    };
    if weights.rank() != order.len() {
        return Err(OpError::shapes("weights of the input's rank", [weights]));
    }
    weights.permute(&order)
}

/// Checks that a bias, if there is one, is a vector or a row with an element for each channel.
pub(super) fn check_bias(bias: Option<&Tensor>, channels: i64) -> Result<(), OpError> {
    match bias {
        Some(bias) if !matches!(*bias.dims(), [len] | [1, len] if len == channels) => {
            Err(OpError::shapes("a bias for each output channel", [bias]))
        }
        _ => Ok(()),
    }
}
