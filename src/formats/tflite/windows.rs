//! Convolutions and pools.

use alloc::{format, vec, vec::Vec};

use super::{
    activation::{finish_clamped, fused, levels_within},
    call::Call,
    filters::Layer,
    problem::{Result, invalid},
    schema::{ConvOptions, DepthwiseOptions, PoolOptions, TransposeConvOptions, options},
};
use crate::{
    DType,
    formats::packing::Layout,
    graph::VarId,
    ir::{
        Border, Clamp, Conv, ConvForm, DepthwiseConv, Pad, Padding, Pool, PoolKind, QuantizedConv,
        Reshape, Slide, Sliding, Transpose, TransposedConv,
    },
};

/// The settings of the height and then the width, each of which the file may leave out.
type Pair = [Option<i32>; 2];

fn sliding(
    padding: Option<i8>,
    taps: [usize; 2],
    strides: Pair,
    dilations: Pair,
) -> Result<Sliding> {
    let padding = match padding.unwrap_or(0) {
        0 => Padding::Same,
        1 => Padding::Given,
        other => return Err(invalid(format!("there is no padding {other}"))),
    };
    let mut axes = [Slide::SINGLE; 3];
    for (axis, slide) in axes[..2].iter_mut().enumerate() {
        let sizes = [taps[axis] as i32, strides[axis].unwrap_or(0), dilations[axis].unwrap_or(1)];
        if sizes.iter().any(|&size| size <= 0) {
            return Err(invalid("its window, strides and dilations must be positive"));
        }
        [slide.taps, slide.stride, slide.dilation] = sizes.map(i32::cast_unsigned);
    }
    Ok(Sliding { rank: 2, padding, axes })
}

/// The input, these weights, and the bias if there is one.
pub fn float_inputs(
    call: &mut Call,
    (input, bias): (usize, usize),
    weights: VarId,
) -> Result<Vec<VarId>> {
    let mut inputs = vec![call.value(input)?, weights];
    if call.optional(bias).is_some() {
        call.dtype([bias], &[DType::F32])?;
        inputs.push(call.value(bias)?);
    }
    Ok(inputs)
}

fn quantized(
    call: &Call,
    (sliding, clamp): (Sliding, Clamp),
    input: usize,
    form: ConvForm,
    groups: usize,
) -> Result<QuantizedConv> {
    let x = call.input(input)?;
    Ok(QuantizedConv {
        sliding,
        form,
        channels: x.sizes::<4>()?[3] as u32,
        groups: groups as u32,
        zero_point: x.levels()?.zero_point,
        levels: levels_within(call.output()?, clamp)?,
    })
}

pub fn conv(call: &mut Call) -> Result<()> {
    let is_int8 = call.is_int8([0, 1])?;
    let it = call.required_options::<ConvOptions>(options::CONV)?;
    let ([count, height, width, own], [.., channels]) =
        (call.input(1)?.sizes()?, call.input(0)?.sizes::<4>()?);
    let (strides, dilations) =
        ([it.stride_down(), it.stride_across()], [it.dilation_down(), it.dilation_across()]);
    let (sliding, clamp) = (
        sliding(it.padding(), [height, width], strides, dilations)?,
        fused(call, it.activation())?,
    );
    let groups = channels / own;
    if groups * own != channels || count % groups != 0 {
        return Err(invalid(format!(
            "{count} filters of {own} channels do not fit {channels} channels"
        )));
    }
    if is_int8 {
        let layer = Layer { input: 0, bias: 2, count, layout: Layout::Rows { groups } };
        let inputs = layer.inputs(call)?;
        return call
            .finish(quantized(call, (sliding, clamp), 0, ConvForm::Plain, groups)?, &inputs);
    }
    let weights = call.value(1)?;
    let weights = call.node(Transpose::new([1, 2, 3, 0]), &[weights]);
    let inputs = float_inputs(call, (0, 2), weights)?;
    call.finish(Conv { sliding, groups: groups as u32, clamp }, &inputs)
}

pub fn depthwise(call: &mut Call) -> Result<()> {
    let is_int8 = call.is_int8([0, 1])?;
    let it = call.required_options::<DepthwiseOptions>(options::DEPTHWISE)?;
    let ([one, height, width, count], [.., channels]) =
        (call.input(1)?.sizes()?, call.input(0)?.sizes::<4>()?);
    let (strides, dilations) =
        ([it.stride_down(), it.stride_across()], [it.dilation_down(), it.dilation_across()]);
    let (sliding, clamp) = (
        sliding(it.padding(), [height, width], strides, dilations)?,
        fused(call, it.activation())?,
    );
    if one != 1 || count % channels != 0 {
        return Err(invalid(format!("its weights do not fit {channels} channels")));
    }
    if is_int8 {
        // With a multiplier it is a plain convolution with a group for each channel.
        let (form, layout) = match count == channels {
            true => (ConvForm::Depthwise, Layout::Depthwise),
            false => (ConvForm::Plain, Layout::Columns { groups: channels }),
        };
        let inputs = Layer { input: 0, bias: 2, count, layout }.inputs(call)?;
        return call.finish(quantized(call, (sliding, clamp), 0, form, channels)?, &inputs);
    }
    let dims = [height, width, channels, count / channels].map(|dim| dim as i64);
    let reshaped = [call.value(1)?, call.constant_list(&dims)?];
    let weights = call.node(Reshape, &reshaped);
    let inputs = float_inputs(call, (0, 2), weights)?;
    call.finish(DepthwiseConv { sliding, clamp }, &inputs)
}

/// The size of the result, which is input 0, becomes pads that hold for an input of any size.
pub fn transposed(call: &mut Call) -> Result<()> {
    let is_int8 = call.is_int8([1, 2])?;
    let it = call.required_options::<TransposeConvOptions>(options::TRANSPOSE_CONV)?;
    let (x, y, [count, height, width, channels]) =
        (call.input(2)?, call.output()?, call.input(1)?.sizes()?);
    let strides = [it.stride_down(), it.stride_across()];
    let (mut sliding, clamp) = (
        sliding(it.padding(), [height, width], strides, [None; 2])?,
        fused(call, it.activation())?,
    );
    let (from, to) = (x.sizes::<4>()?, y.sizes::<4>()?);
    if from[3] != channels {
        return Err(invalid(format!("its weights do not fit {} channels", from[3])));
    }
    let is_same = core::mem::replace(&mut sliding.padding, Padding::Given) == Padding::Same;
    for (axis, slide) in (1..3).zip(&mut sliding.axes) {
        let (windows, taps, stride) =
            (from[axis] as i64, i64::from(slide.taps), i64::from(slide.stride));
        // Where an axis is open the file does not say, and the size is the one that Keras gives.
        let cells = match y.signature[axis] {
            -1 if is_same => windows * stride,
            -1 => windows * stride + (taps - stride).max(0),
            _ => to[axis] as i64,
        };
        let covered = ((cells - 1) / stride * stride + taps - cells).max(0);
        let before = if is_same { covered / 2 } else { 0 };
        // Cells that no window reaches are reached by added taps, whose weights are 0.
        let after = (windows - 1) * stride + taps - before - cells;
        let [Ok(taps), Ok(before), Ok(after)] =
            [taps - after.min(0), before, after.max(0)].map(u16::try_from)
        else {
            return Err(invalid("the size of its result does not suit its input"));
        };
        (slide.taps, slide.before, slide.after) = (taps.into(), before.into(), after.into());
    }
    let [lines, cells] = [0, 1].map(|axis| sliding.axes[axis].taps as usize);
    let len = [count, lines, cells, channels].into_iter().fold(1, usize::saturating_mul);
    call.assembly.spend(len.saturating_mul(y.dtype.size()))?;

    if is_int8 {
        let mut weights = vec![0; len];
        for (index, line) in call.elements::<i8>(1)?.chunks(width * channels).enumerate() {
            let start = (index / height * lines + index % height) * cells * channels;
            weights[start..][..line.len()].copy_from_slice(line);
        }
        let layer = Layer { input: 2, bias: 3, count, layout: Layout::Rows { groups: 1 } };
        let stored = layer.store(call, weights)?;
        let inputs = layer.inputs_with(call, stored)?;
        return call
            .finish(quantized(call, (sliding, clamp), 2, ConvForm::Transposed, 1)?, &inputs);
    }
    let mut weights = call.value(1)?;
    if (lines, cells) != (height, width) {
        let widths = [0, 0, 0, lines - height, 0, cells - width, 0, 0].map(|width| width as i64);
        let padded = [weights, call.constant(&[], &[0_f32])?, call.constant(&[4, 2], &widths)?];
        weights = call.node(Pad { border: Border::Constant }, &padded);
    }
    let weights = call.node(Transpose::new([3, 1, 2, 0]), &[weights]);
    let inputs = float_inputs(call, (2, 3), weights)?;
    call.finish(TransposedConv { sliding, clamp }, &inputs)
}

pub fn pool(call: &mut Call, kind: PoolKind) -> Result<()> {
    call.is_int8([0])?;
    let it = call.required_options::<PoolOptions>(options::POOL)?;
    let taps = [it.height(), it.width()].map(|taps| taps.unwrap_or(0) as usize);
    let sliding = sliding(it.padding(), taps, [it.stride_down(), it.stride_across()], [None; 2])?;
    let (x, clamp) = (call.value(0)?, fused(call, it.activation())?);
    finish_clamped(call, Pool { sliding, kind }, &[x], clamp)
}
