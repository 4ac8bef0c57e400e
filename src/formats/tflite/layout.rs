//! Ops that move elements and leave them as they are.

use alloc::{format, vec, vec::Vec};

use super::{
    activation::{finish_clamped, fused},
    call::Call,
    problem::{Result, invalid},
    schema::{
        ConcatenationOptions, GatherOptions, ListOptions, PackOptions, ResizeBilinearOptions,
        ResizeNearestOptions, StridedSliceOptions, options,
    },
};
use crate::{
    DType,
    graph::VarId,
    ir::{
        Alignment, Binary, Border, Cast, Concat, Crop, ExpandDims, Gather, Interpolation,
        Negatives, Pad, Reshape, Resize, ShapeOf, Split, Squeeze, StridedSlice, Transpose,
    },
};

const MOVABLE: [DType; 7] =
    [DType::F32, DType::I8, DType::U8, DType::I16, DType::I32, DType::I64, DType::Bool];

/// The input whose elements are moved.
fn moved(call: &mut Call, place: usize) -> Result<VarId> {
    call.dtype([place], &MOVABLE)?;
    call.value(place)
}

/// All the inputs, which are to become parts of the one output.
fn parts(call: &mut Call) -> Result<Vec<VarId>> {
    let output = call.output()?;
    call.dtype(0..call.inputs.len().max(1), &MOVABLE)?;
    let is_int8 = output.dtype == DType::I8;
    if is_int8 && call.inputs.iter().flatten().any(|it| it.quantization != output.quantization) {
        return Err(call.with("inputs and an output of different scales"));
    }
    (0..call.inputs.len()).map(|place| call.value(place)).collect()
}

fn option_list(call: &mut Call, member: u8) -> Result<Option<Vec<i64>>> {
    let Some(list) = call.options::<ListOptions>(member)?.and_then(|it| it.list()) else {
        return Ok(None);
    };
    call.assembly.spend(list.len().saturating_mul(8))?;
    Ok(Some(list.iter().map(i64::from).collect()))
}

/// The new dims are an input or, in old files, an option. Failing both, they are those declared.
pub fn reshape(call: &mut Call) -> Result<()> {
    let (x, output) = (moved(call, 0)?, call.output()?);
    let dims = if call.optional(1).is_some_and(|dims| dims.rank() == 1) {
        call.list(1)?
    } else {
        let listed =
            option_list(call, options::RESHAPE)?.filter(|dims| dims.len() == output.rank());
        call.constant_list(listed.as_ref().unwrap_or(&output.dims))?
    };
    call.finish(Reshape, &[x, dims])
}

/// With no axes listed, it drops those that are declared with a dim of 1.
pub fn squeeze(call: &mut Call) -> Result<()> {
    let (input, x) = (call.input(0)?, moved(call, 0)?);
    let mut listed = option_list(call, options::SQUEEZE)?.unwrap_or_default();
    if listed.is_empty() {
        let units =
            |dims: &[i64]| Vec::from_iter((0..).zip(dims).filter(|it| *it.1 == 1).map(|it| it.0));
        listed = units(&input.signature);
        if input.rank() - listed.len() != call.output()?.rank() {
            listed = units(&input.dims);
        }
    }
    let mut axes = 0;
    for axis in listed {
        axes |= 1 << input.axis(axis, 0)?;
    }
    call.finish(Squeeze { axes }, &[x])
}

pub fn expand_dims(call: &mut Call) -> Result<()> {
    let (x, axis) = (moved(call, 0)?, call.axis(1, call.input(0)?, 1)?);
    call.finish(ExpandDims { axes: 1 << axis }, &[x])
}

pub fn transpose(call: &mut Call) -> Result<()> {
    let (input, x, listed) = (call.input(0)?, moved(call, 0)?, call.elements::<i64>(1)?);
    if listed.len() != input.rank() {
        return Err(invalid(format!(
            "it lists {} axes for a rank of {}",
            listed.len(),
            input.rank()
        )));
    }
    let order = listed.iter().map(|&axis| Ok(input.axis(axis, 0)? as usize));
    call.finish(Transpose::new(order.collect::<Result<Vec<_>>>()?), &[x])
}

/// PAD, and PADV2, which is given the value to pad with.
pub fn pad(call: &mut Call) -> Result<()> {
    let (x, output) = (moved(call, 0)?, call.output()?);
    let value = if call.optional(2).is_some() {
        moved(call, 2)?
    } else {
        let zero =
            call.constant(&[], &[output.quantization.first().map_or(0, |it| it.zero_point)])?;
        call.node(Cast { to: output.dtype }, &[zero])
    };
    let widths = call.list(1)?;
    call.finish(Pad { border: Border::Constant }, &[x, value, widths])
}

pub fn concatenation(call: &mut Call) -> Result<()> {
    let it = call.options::<ConcatenationOptions>(options::CONCATENATION)?;
    let (parts, clamp) = (parts(call)?, fused(call, it.and_then(|it| it.activation()))?);
    let axis = call.output()?.axis(it.and_then(|it| it.axis()).unwrap_or(0).into(), 0)?;
    finish_clamped(call, Concat { axis }, &parts, clamp)
}

fn pack_axis(call: &Call, member: u8, added: usize) -> Result<u32> {
    let axis = call.options::<PackOptions>(member)?.and_then(|it| it.axis());
    call.input(0)?.axis(axis.unwrap_or(0).into(), added)
}

pub fn pack(call: &mut Call) -> Result<()> {
    let (mut parts, axis) = (parts(call)?, pack_axis(call, options::PACK, 1)?);
    parts.iter_mut().for_each(|part| *part = call.node(ExpandDims { axes: 1 << axis }, &[*part]));
    call.finish(Concat { axis }, &parts)
}

pub fn unpack(call: &mut Call) -> Result<()> {
    let (x, axis) = (moved(call, 0)?, pack_axis(call, options::UNPACK, 0)?);
    for (index, output) in (0..).zip(call.outputs.clone()) {
        let part = call.node(Split { axis, parts: call.outputs.len() as u32, index }, &[x]);
        let part = call.node(Squeeze { axes: 1 << axis }, &[part]);
        call.set(output, part)?;
    }
    Ok(())
}

pub fn split(call: &mut Call) -> Result<()> {
    let (x, axis) = (moved(call, 1)?, call.axis(0, call.input(1)?, 0)?);
    for (index, output) in (0..).zip(call.outputs.clone()) {
        let part = call.node(Split { axis, parts: call.outputs.len() as u32, index }, &[x]);
        call.set(output, part)?;
    }
    Ok(())
}

/// SPLIT_V. One size may be -1, and the parts after it are then found from the end.
pub fn split_sizes(call: &mut Call) -> Result<()> {
    let (x, axis) = (moved(call, 0)?, call.axis(2, call.input(0)?, 0)? as usize);
    let sizes = call.elements::<i64>(1)?;
    let is_size = |size: &i64| (-1..=i32::MAX.into()).contains(size);
    let open = sizes.iter().filter(|&&size| size == -1).count();
    if sizes.len() != call.outputs.len() || !sizes.iter().all(is_size) || open > 1 {
        return Err(invalid("it must have a size for each output, of which at most one is -1"));
    }
    let (steps, mut start) = (call.constant_list(&vec![1; axis + 1])?, 0_i64);
    let (mut left, mut from_end) = (sizes.iter().map(|&size| size.max(0)).sum::<i64>(), false);
    for (&size, output) in sizes.iter().zip(call.outputs.clone()) {
        (left, from_end) = (left - size.max(0), from_end || size == -1);
        let end = match (from_end, left) {
            (false, _) => start + size,
            (true, 0) => i32::MAX.into(),
            (true, _) => -left,
        };
        let (mut starts, mut ends) = (vec![0; axis + 1], vec![i32::MAX.into(); axis + 1]);
        (starts[axis], ends[axis], start) = (start, end, end);
        let inputs = [x, call.constant_list(&starts)?, call.constant_list(&ends)?, steps];
        let part = call.node(StridedSlice::default(), &inputs);
        call.set(output, part)?;
    }
    Ok(())
}

pub fn slice(call: &mut Call) -> Result<()> {
    let inputs = [moved(call, 0)?, call.list(1)?, call.list(2)?];
    call.finish(Crop, &inputs)
}

pub fn strided_slice(call: &mut Call) -> Result<()> {
    let mut inputs = [moved(call, 0)?, call.list(1)?, call.list(2)?, call.list(3)?];
    let Some(it) = call.options::<StridedSliceOptions>(options::STRIDED_SLICE)? else {
        return call.finish(StridedSlice::default(), &inputs);
    };
    if it.ends_are_offsets().is_some_and(|flag| flag != 0) {
        inputs[2] = call.node(Binary::Add, &inputs[1..3]);
    }
    let masks = [it.ellipsis(), it.new_axes(), it.indices(), it.open_starts(), it.open_ends()];
    let [ellipsis, new_axes, indices, open_starts, open_ends] =
        masks.map(|mask| mask.unwrap_or(0).into());
    call.finish(StridedSlice { ellipsis, new_axes, indices, open_starts, open_ends }, &inputs)
}

pub fn gather(call: &mut Call) -> Result<()> {
    let it = call.options::<GatherOptions>(options::GATHER)?;
    let (x, indices) = (moved(call, 0)?, call.input(1)?);
    if !matches!(indices.dtype, DType::I32 | DType::I64) {
        return Err(call.other_types());
    }
    let axis = call.input(0)?.axis(it.and_then(|it| it.axis()).unwrap_or(0).into(), 0)?;
    // The count of shared axes may be the whole rank, or count back from it.
    let batch = it.and_then(|it| it.batch_dims()).unwrap_or(0);
    let batch = indices.axis(batch.into(), usize::from(batch >= 0))?;
    let inputs = [x, call.value(1)?];
    call.finish(Gather { axis, batch, negatives: Negatives::Outside }, &inputs)
}

pub fn shape(call: &mut Call) -> Result<()> {
    let (to, x) = (call.dtype([], &[DType::I32, DType::I64])?, call.value(0)?);
    let dims = call.node(ShapeOf, &[x]);
    call.finish(Cast { to }, &[dims])
}

pub fn resize(call: &mut Call, interpolation: Interpolation) -> Result<()> {
    call.is_int8([0])?;
    let flags = if interpolation == Interpolation::Linear {
        let it = call.options::<ResizeBilinearOptions>(options::RESIZE_BILINEAR)?;
        it.map(|it| [it.aligns_corners(), it.has_half_pixel_centres()])
    } else {
        let it = call.options::<ResizeNearestOptions>(options::RESIZE_NEAREST)?;
        it.map(|it| [it.aligns_corners(), it.has_half_pixel_centres()])
    };
    let alignment = match flags.unwrap_or_default().map(|flag| flag.is_some_and(|flag| flag != 0)) {
        [false, false] => Alignment::FirstCells,
        [true, false] => Alignment::CornerCells,
        [false, true] => Alignment::Edges,
        [true, true] => return Err(call.with("both align_corners and half_pixel_centers")),
    };
    let inputs = [call.value(0)?, call.list(1)?];
    call.finish(Resize { interpolation, alignment }, &inputs)
}
