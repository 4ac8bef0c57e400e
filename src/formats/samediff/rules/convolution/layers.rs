//! The kinds of convolution.

use alloc::vec;

use super::{
    Outputs,
    geometry::{Channels, is_long, sliding},
};
use crate::{
    DType, NdArray,
    formats::samediff::rules::{
        elementwise::{add, constant, divide, subtract},
        indices::take,
        linear::{emit_linear, product},
    },
    ir::{
        Border, Clamp, Conv, Crop, DepthwiseConv, Pad, Padding, Product, ShapeOf, Slide, Sliding,
        TransposedConv,
    },
    kernels::sweep::Axis,
    ops::{
        Args, Call, OpError, Program, Tensor,
        typed::{Perform, list},
        working::is_float,
    },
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

/// TensorFlow's form is given the dims of its result, which a stride leaves open. It spreads every
/// window in full, and cuts those dims out of that.
pub(super) fn deconvolution_to_dims(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [dims, weights, x] = call.exactly()?;
    let inner = Call { inputs: &[x.clone(), weights.clone()], ..*call };
    let mut layer = Layer::new(&inner, program, 2)?.widened(program)?;
    if dims.dims() != [4] {
        return Err(OpError::shapes("the four dims of the result", [dims]));
    }
    let mut dims = program.as_list(dims)?;
    if layer.channels == Channels::First {
        dims = take(program, [&dims, &list(&[0, 2, 3, 1])?], 0, 0)?;
    }
    check_result_dims(&layer, &dims)?;
    let Sliding { padding, axes, .. } = layer.sliding;
    layer.weights = program.move_axis(&layer.weights, 3, 0)?;
    let unpadded = axes.map(|slide| Slide { before: 0, after: 0, ..slide });
    let sliding = Sliding { rank: 2, padding: Padding::Given, axes: unpadded };
    let mut y = layer.apply(program, TransposedConv { sliding, clamp: Clamp::NONE }, None)?;

    // The result may reach beyond the windows, by less than a stride.
    let [down, across, _] = axes.map(|slide| match padding {
        Padding::Centred => i64::from(slide.stride.saturating_sub(slide.taps)),
        _ => i64::from(slide.stride - 1),
    });
    let mut starts =
        list(&[0, down + i64::from(axes[0].before), across + i64::from(axes[1].before), 0])?;
    if padding == Padding::Centred {
        let full = program.emit(ShapeOf, &[&y])?;
        let excess = subtract(program, &full, &dims)?;
        let half = divide(program, &excess, &Tensor::scalar(2_i64)?)?;
        starts = add(program, &starts, &half)?;
    }
    if down + across > 0 {
        let widths =
            NdArray::from_slice(&[4, 2], &[0, 0, down, down, across, across, 0, 0])?.into();
        let zero = constant(program, 0., y.dtype())?;
        y = program.emit(Pad { border: Border::Constant }, &[&y, &zero, &widths])?;
    }
    let y = program.emit(Crop, &[&y, &starts, &dims])?;
    layer.outputs(program, &y)
}

/// Checks that the convolution leads from these dims to the input's, if they are known.
fn check_result_dims(layer: &Layer<'_>, dims: &Tensor) -> Result<(), OpError> {
    let dims = match dims.ints() {
        Err(OpError::DataDependent) => return Ok(()),
        dims => dims?,
    };
    let leads_to_input = |[_, down, across]: [Axis; 3]| {
        layer.x.dims()[..3] == [dims[0], down.windows as i64, across.windows as i64]
    };
    let fits = dims.iter().all(|&dim| dim >= 0)
        && dims[3] == layer.weights.dims()[2]
        && layer.sliding.fit(&dims).is_ok_and(|sweep| leads_to_input(sweep.0));
    let expected = "dims that the convolution takes to the input's";
    fits.then_some(()).ok_or_else(|| OpError::argument("the result's shape", dims, expected))
}
