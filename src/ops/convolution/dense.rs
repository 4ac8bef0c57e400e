//! Convolution as a product of the weights with a view of overlapping patches.

use alloc::{vec, vec::Vec};

use super::{
    Outputs,
    geometry::{Geometry, Input},
    weights::{Layer, check_bias},
};
use crate::{
    DType, NdArray,
    array::{Element, Slice, Window, convert},
    ops::{
        Call, OpError, Program, Tensor,
        linear::{Shared, product},
        working::common,
    },
};

pub(super) fn convolution<const SPATIAL: usize>(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Outputs {
    convolve(call, program, SPATIAL)
}

fn convolve(call: &Call<'_>, program: &mut Program<'_>, spatial: usize) -> Outputs {
    let ([x, weights], bias) = call.between(3)?;
    let layer = Layer::new(call.args, [x, weights], spatial, Input::Cells)?;
    let Layer { x, weights, geometry, channels } = &layer;
    let filters = weights.dims()[spatial + 1];
    check_bias(bias.first(), filters)?;

    let dtype =
        bias.iter().fold(common(x.dtype(), weights.dtype()), |all, it| common(all, it.dtype()));
    let patches = patches(program, x, geometry, with_number!(dtype, T => T::DTYPE))?;
    let shared = Shared { batch: 0, depth: spatial + 1 };
    Ok(vec![channels.restore(&product(program, [&patches, weights], shared, bias.first())?)?])
}

/// `[batch, windows.., taps.., channels]`. Only an input that needs padding is copied.
fn patches(
    program: &mut Program<'_>,
    x: &Tensor,
    geometry: &Geometry,
    dtype: DType,
) -> Result<Tensor, OpError> {
    let (axes, channels) = (&geometry.0, x.dims()[x.rank() - 1]);
    let mut dims = geometry.dims(x.dims()[0], |axis| axis.windows, channels);
    dims.splice(1 + axes.len()..1 + axes.len(), axes.iter().map(|axis| axis.taps));
    if dims.contains(&0) {
        return Ok(NdArray::zeros(dtype, &dims)?.into());
    }
    let x = covered(program, x, geometry, dtype)?;
    let own = x.window().strides();
    // A step that is never taken may be large enough to overflow.
    let scaled =
        |index: usize, turns: i64, by: i64| if turns > 1 { own[1 + index] * by } else { 0 };
    let windows = axes.iter().enumerate().map(|(index, it)| scaled(index, it.windows, it.stride));
    let taps = axes.iter().enumerate().map(|(index, it)| scaled(index, it.taps, it.dilation));
    let strides: Vec<i64> =
        [own[0]].into_iter().chain(windows).chain(taps).chain([own[own.len() - 1]]).collect();
    x.viewed(&|window| window.restrided(&dims, &strides))
}

/// The cells from the first tap to the last, with zeros for those outside `x`.
fn covered(
    program: &mut Program<'_>,
    x: &Tensor,
    geometry: &Geometry,
    dtype: DType,
) -> Result<Tensor, OpError> {
    let dims = geometry.dims(x.dims()[0], |axis| axis.span(), x.dims()[x.rank() - 1]);
    let whole = Window::dense(dtype, &dims)?;
    let (mut used, mut inside) = (vec![Slice::ALL], vec![Slice::ALL]);
    for axis in &geometry.0 {
        let first = (-axis.pad).clamp(0, axis.cells);
        let end = (axis.span() - axis.pad).clamp(first, axis.cells);
        used.push((first..end).into());
        inside.push((axis.pad.max(0)..axis.pad.max(0) + end - first).into());
    }
    let channel_step = x.window().strides()[x.rank() - 1];
    let is_forwards = x.window().strides().iter().all(|&stride| stride >= 0);
    let (x, inside) = (x.slice(&used)?, whole.slice(&inside)?);
    if x.dims() == dims && is_forwards && (channel_step == 1 || dims[dims.len() - 1] == 1) {
        return program.cast(&x, dtype);
    }

    let mut step = program.step();
    let (from, to) = (step.read_strided(&x), step.write_as(dtype, &dims)?);
    let [padded] = step.run(move |io| {
        let mut padded = io.target(to);
        if inside.len() != padded.layout().len() {
            padded.clear();
        }
        convert(padded.through(&inside, 0)?.into(), io.source(from))?;
        Ok(())
    })?;
    Ok(padded)
}
