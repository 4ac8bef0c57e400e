//! The kinds of convolution.

use alloc::vec;

use super::{
    Outputs,
    geometry::{Channels, is_long, sliding},
};
use crate::{
    DType,
    formats::samediff::rules::linear::{emit_linear, product},
    ir::{Clamp, Conv, DepthwiseConv, Product, Sliding, TransposedConv},
    ops::{Args, Call, OpError, Program, Tensor, typed::Perform, working::is_float},
};

/// An input and the weights that slide over it.
struct Layer<'a> {
    call: &'a Call<'a>,
    /// `[batch, spatial.., channels]`.
    x: Tensor,
    /// In layout 0: the spatial axes, and then two of channels.
    weights: Tensor,
    sliding: Sliding,
    channels: Channels,
}

impl<'a> Layer<'a> {
    /// For a call whose first two inputs are there.
    fn new(call: &'a Call<'a>, program: &mut Program<'_>, spatial: usize) -> Result<Self, OpError> {
        let channels = Channels::from_arg(call.args, 4 * spatial + 1);
        let x = channels.to_last(program, &call.inputs[0], spatial)?;
        let weights = in_layout_0(program, &call.inputs[1], call.args, spatial)?;
        Ok(Self {
            call,
            sliding: sliding(call.args, spatial, Some(&weights))?,
            x,
            weights,
            channels,
        })
    }

    /// For the ops that keep one running sum over a window: a long one is taken in `f64`.
    fn widened(mut self, program: &mut Program<'_>) -> Result<Self, OpError> {
        if is_long(&self.sliding) && is_float(self.x.dtype()) {
            self.x = program.cast(&self.x, DType::F64)?;
        }
        Ok(self)
    }

    /// The result with its channels last.
    fn apply(
        &self,
        program: &mut Program<'_>,
        op: impl Perform,
        bias: Option<&Tensor>,
    ) -> Result<Tensor, OpError> {
        check_bias(bias)?;
        let sums = emit_linear(program, op, [&self.x, &self.weights], bias);
        sums.map_err(|error| error.about(self.call.inputs))
    }

    fn depthwise(&self) -> DepthwiseConv {
        DepthwiseConv { sliding: self.sliding, clamp: Clamp::NONE }
    }

    fn outputs(&self, program: &mut Program<'_>, y: &Tensor) -> Outputs {
        Ok(vec![self.channels.restore(program, y)?])
    }
}

/// Layouts 1 and 2 are `[b, a, spatial..]` and `[b, spatial.., a]`, where 0 is `[spatial.., a, b]`.
fn in_layout_0(
    program: &mut Program<'_>,
    weights: &Tensor,
    args: &Args,
    spatial: usize,
) -> Result<Tensor, OpError> {
    let rank = spatial + 2;
    match args.int_or(4 * spatial + 2, 0) {
        0..=2 if weights.rank() != rank => {
            Err(OpError::shapes("weights of the input's rank", [weights]))
        }
        0 => Ok(weights.clone()),
        1 => program.permute(weights, (2..rank).chain([1, 0])),
        2 => program.move_axis(weights, 0, rank - 1),
        layout => Err(OpError::argument("the weight layout", layout, "0, 1 or 2")),
    }
}

/// Checks that a bias, if there is one, is a vector or a row.
fn check_bias(bias: Option<&Tensor>) -> Result<(), OpError> {
    match bias {
        Some(bias) if !matches!(bias.dims(), [_] | [1, _]) => {
            Err(OpError::shapes("a bias for each output channel", [bias]))
        }
        _ => Ok(()),
    }
}

pub(super) fn convolution<const SPATIAL: usize>(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Outputs {
    convolve(call, program, SPATIAL)
}

fn convolve(call: &Call<'_>, program: &mut Program<'_>, spatial: usize) -> Outputs {
    let ([_, _], bias) = call.between(3)?;
    let layer = Layer::new(call, program, spatial)?;
    let op = Conv { sliding: layer.sliding, groups: 1, clamp: Clamp::NONE };
    let y = layer.apply(program, op, bias.first())?;
    layer.outputs(program, &y)
}

pub(super) fn depthwise(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let ([_, _], bias) = call.between(3)?;
    let layer = Layer::new(call, program, 2)?.widened(program)?;
    let y = layer.apply(program, layer.depthwise(), bias.first())?;
    layer.outputs(program, &y)
}

pub(super) fn separable(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let ([_, weights], rest) = call.between(4)?;
    let (points, bias) = match rest {
        [points, bias] => (points, Some(bias)),
        [points] if points.rank() == 4 => (points, None),
        _ => return depthwise(call, program),
    };
    let layer = Layer::new(call, program, 2)?.widened(program)?;
    let filtered = layer.apply(program, layer.depthwise(), None)?;
    let mixer = in_layout_0(program, points, call.args, 2)?;
    if mixer.dims()[..3] != [1, 1, filtered.dims()[3]] {
        let expected = "1 x 1 point weights for every depthwise channel";
        return Err(OpError::shapes(expected, [weights, points]));
    }
    check_bias(bias)?;
    let mixer = program.reshape(&mixer, &mixer.dims()[2..])?;
    let y = product(program, [&filtered, &mixer], Product::MATRICES, bias)?;
    layer.outputs(program, &y)
}

pub(super) fn deconvolution(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let ([_, _], bias) = call.between(3)?;
    let mut layer = Layer::new(call, program, 2)?.widened(program)?;
    layer.weights = program.move_axis(&layer.weights, 3, 0)?;
    let op = TransposedConv { sliding: layer.sliding, clamp: Clamp::NONE };
    let y = layer.apply(program, op, bias.first())?;
    layer.outputs(program, &y)
}
