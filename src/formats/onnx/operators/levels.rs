//! Products and convolutions of 8-bit levels, on the int8 kernels.
//!
//! Those need one constant scale for each activation, and constant weights that are symmetric. They
//! rescale in fixed point, so a result may be one level from what ONNX's formula gives. Each
//! function gives `None` for operands that they cannot take.

use alloc::{vec, vec::Vec};

use super::{
    common::{channels_first, channels_last},
    linear::arranged,
    window::Window,
};
use crate::{
    DType, NdArray,
    formats::{
        onnx::step::Outcome,
        packing::{Layout, pack_filters},
    },
    ir::{
        ConvForm, Levels, Lookup, Quantization, QuantizedConv, QuantizedDense, QuantizedProduct,
        Rescale,
    },
    ops::{Program, Tensor},
};

/// The longest filter whose sums, with a bias, are sure to fit 32 bits.
const MAX_DEPTH: i64 = 1 << 15;

/// Levels with their scales and zero points.
#[derive(Clone, Copy)]
pub struct Levelled<'a> {
    pub levels: &'a Tensor,
    pub scale: &'a Tensor,
    pub zero_point: Option<&'a Tensor>,
    /// The axis that several scales go along.
    pub axis: i64,
}

/// What is done to the sums of a layer.
pub struct Requantized<'a> {
    /// Real numbers to add, or int32 that are in the steps of the sums already.
    pub bias: Option<&'a Tensor>,
    /// The least and the greatest real result.
    pub bounds: [f32; 2],
    pub scale: &'a Tensor,
    pub zero_point: Option<&'a Tensor>,
    pub dtype: DType,
}

/// What is taken from the levels of a dtype to make them int8.
fn offset(dtype: DType) -> Option<i32> {
    match dtype {
        DType::I8 => Some(0),
        DType::U8 => Some(128),
        _ => None,
    }
}

fn constants<T: crate::ir::Element>(tensor: &Tensor) -> Option<Vec<T>> {
    tensor.to_array().ok()?.cast(T::DTYPE).ok()?.to_vec().ok()
}

fn scales(tensor: &Tensor) -> Option<Vec<f32>> {
    let is_usable = |scales: &Vec<f32>| scales.iter().all(|it| it.is_normal() && *it > 0.);
    constants(tensor)
        .filter(|all| tensor.dtype() == DType::F32 && tensor.rank() <= 1 && is_usable(all))
}

/// The one scale and zero point of levels of this dtype, once they are int8.
fn per_tensor(dtype: DType, scale: &Tensor, zero_point: Option<&Tensor>) -> Option<Quantization> {
    let zero_points = zero_point
        .map_or(Some(vec![0]), |it| constants::<i32>(it).filter(|_| it.dtype() == dtype))?;
    match (&scales(scale)?[..], &zero_points[..]) {
        (&[scale], &[zero_point]) => {
            Some(Quantization { scale, zero_point: zero_point - offset(dtype)? })
        }
        _ => None,
    }
}

/// Levels of int8 as uint8 or the other way round, if they are not of this dtype already.
fn shifted(program: &mut Program<'_>, levels: &Tensor, dtype: DType) -> Outcome {
    if levels.dtype() == dtype {
        return Ok(levels.clone());
    }
    let table = NdArray::from_fn(&[256], |byte| byte as u8 ^ 0x80)?.cast(dtype)?;
    Ok(program.emit_any(Lookup.into(), &[levels, &table.into()])?.swap_remove(0))
}

/// A factor from sums to levels. One above 1 could make the kernels' arithmetic overflow.
fn rescale(step: f64, to: Quantization) -> Option<Rescale> {
    Some(step / f64::from(to.scale)).filter(|&factor| factor < 1.).map(Rescale::new)
}

impl Levelled<'_> {
    fn per_tensor(&self) -> Option<Quantization> {
        per_tensor(self.levels.dtype(), self.scale, self.zero_point)
    }

    /// The scales of constant, symmetric weights whose filters go along an axis: one, or one each.
    fn filter_scales(&self, program: &Program<'_>, axis: usize) -> Option<Vec<f32>> {
        let (levels, scales) = (self.levels, scales(self.scale)?);
        let zero_points = self.zero_point.map_or(Some(vec![0]), constants::<i32>)?;
        let is_symmetric = zero_points.iter().all(|&it| Some(it) == offset(levels.dtype()));
        let is_along = crate::shape::axes::position(self.axis, levels.rank()) == Ok(axis);
        let fits = scales.len() == 1 || is_along && scales.len() as i64 == levels.dims()[axis];
        let is_short = !levels.is_empty() && levels.len() as i64 / levels.dims()[axis] <= MAX_DEPTH;
        (program.is_constant(levels)
            && offset(levels.dtype()).is_some()
            && is_symmetric
            && fits
            && is_short)
            .then_some(scales)
    }
}

impl Requantized<'_> {
    /// There are none unless the bias and all the scales and zero points are constant.
    fn levels(
        &self,
        program: &Program<'_>,
        factors: [Levelled<'_>; 2],
    ) -> Option<(Quantization, Levels)> {
        let given = factors.into_iter().flat_map(|it| [Some(it.scale), it.zero_point]);
        let given = given.chain([Some(self.scale), self.zero_point, self.bias]);
        if !given.flatten().all(|it| program.is_constant(it)) {
            return None;
        }
        let to = per_tensor(self.dtype, self.scale, self.zero_point)?;
        let [low, high] = self.bounds.map(|bound| {
            (libm::roundevenf(bound / to.scale) + to.zero_point as f32).clamp(-128., 127.) as i32
        });
        (self.bounds[0] <= self.bounds[1])
            .then_some((to, Levels { zero_point: to.zero_point, low, high }))
    }

    /// The weights, biases and factors of a layer. `filters` is a view of the weights' levels that
    /// lies as the layout says, and has `count` filters with these scales.
    fn layer(
        &self,
        program: &mut Program<'_>,
        (filters, count, layout): (&Tensor, usize, Layout),
        scales: &[f32],
        [from, to]: [Quantization; 2],
    ) -> Outcome<Option<[Tensor; 3]>> {
        let step = |filter: usize| f64::from(from.scale) * f64::from(scales[filter % scales.len()]);
        let factors = if layout == Layout::Depthwise { count } else { scales.len() };
        let rescales: Option<Vec<Rescale>> = (0..factors).map(|it| rescale(step(it), to)).collect();
        let biases = self.bias.map_or(Some(vec![0.; count]), |bias| {
            let mut biases = constants::<f64>(bias).filter(|_| bias.dims() == [count as i64])?;
            if bias.dtype() != DType::I32 {
                (0..)
                    .zip(&mut biases)
                    .for_each(|(filter, it)| *it = libm::round(*it / step(filter)));
            }
            biases.iter().all(|bias| bias.abs() < f64::from(1 << 29)).then_some(biases)
        });
        let Some((rescales, biases)) = rescales.zip(biases) else { return Ok(None) };

        let variant = match layout {
            Layout::Rows { groups } | Layout::Columns { groups } => groups as u64,
            Layout::Depthwise => 0,
        };
        let packed = program.derive(
            ("int8 filters", variant),
            core::slice::from_ref(filters),
            &mut |_| {
                let mut weights = filters.to_array()?.cast(DType::I8)?.to_vec::<i8>()?;
                if filters.dtype() == DType::U8 {
                    weights.iter_mut().for_each(|weight| *weight ^= i8::MIN);
                }
                let (dims, words, sums) = pack_filters(weights, count, layout);
                Ok(vec![
                    NdArray::from_vec(&dims, words)?.into(),
                    NdArray::from_vec(&[count as i64], sums)?.into(),
                ])
            },
        )?;
        let sums = packed[1].to_array()?.to_vec::<i32>()?;
        let biases =
            NdArray::from_fn(&[count as i64], |it| biases[it] as i32 - sums[it] * from.zero_point)?;
        let rescales =
            NdArray::from_slice::<i32>(&[factors as i64, 2], bytemuck::cast_slice(&rescales))?;
        Ok(Some([packed[0].clone(), biases.into(), rescales.into()]))
    }

    /// The weights are `[filters, channels / groups, taps..]`.
    pub fn conv(
        &self,
        program: &mut Program<'_>,
        (window, groups): (&Window, u32),
        [x, weights]: [Levelled<'_>; 2],
    ) -> Outcome<Option<Tensor>> {
        let &[count, width, ref taps @ ..] = weights.levels.dims() else {
            return Ok(None);
        };
        let channels = u32::try_from(width.saturating_mul(groups.into()))
            .ok()
            .filter(|_| count % i64::from(groups) == 0 && taps.len() <= 2);
        let (Some(channels), Some(from), Some(scales), Some((to, levels))) = (
            channels,
            x.per_tensor(),
            weights.filter_scales(program, 0),
            self.levels(program, [x, weights]),
        ) else {
            return Ok(None);
        };
        let (form, layout, filters) = match groups > 1 && width == 1 && count == i64::from(groups) {
            true => (
                ConvForm::Depthwise,
                Layout::Depthwise,
                program.move_axis(weights.levels, 0, taps.len() + 1)?,
            ),
            false => (
                ConvForm::Plain,
                Layout::Rows { groups: groups as usize },
                channels_last(program, weights.levels)?,
            ),
        };
        let Some([filters, biases, rescales]) =
            self.layer(program, (&filters, count as usize, layout), &scales, [from, to])?
        else {
            return Ok(None);
        };
        let op = QuantizedConv {
            sliding: window.sliding(taps)?,
            form,
            channels,
            groups,
            zero_point: from.zero_point,
            levels,
        };
        let cells = channels_last(program, x.levels)?;
        let cells = shifted(program, &cells, DType::I8)?;
        let y =
            program.emit_any(op.into(), &[&cells, &filters, &biases, &rescales])?.swap_remove(0);
        let y = shifted(program, &y, self.dtype)?;
        channels_first(program, &y).map(Some)
    }

    /// A product with a matrix whose filters go along `axis`, or of two activations.
    pub fn product(
        &self,
        program: &mut Program<'_>,
        [a, b]: [Levelled<'_>; 2],
        axis: usize,
    ) -> Outcome<Option<Tensor>> {
        let (Some(from), Some((to, levels))) = (a.per_tensor(), self.levels(program, [a, b]))
        else {
            return Ok(None);
        };
        let y = if b.levels.rank() == 2
            && let Some(scales) = b.filter_scales(program, axis)
        {
            let filters = program.move_axis(b.levels, axis, 0)?;
            let (count, depth) = (filters.dims()[0] as usize, filters.dims()[1] as u32);
            let layout = Layout::Rows { groups: 1 };
            let Some([filters, biases, rescales]) =
                self.layer(program, (&filters, count, layout), &scales, [from, to])?
            else {
                return Ok(None);
            };
            let rows = shifted(program, a.levels, DType::I8)?;
            program
                .emit_any(
                    QuantizedDense { depth, levels }.into(),
                    &[&rows, &filters, &biases, &rescales],
                )?
                .swap_remove(0)
        } else {
            let other = b.per_tensor().filter(|_| axis == 1 && self.bias.is_none());
            let step = other.map(|other| f64::from(from.scale) * f64::from(other.scale));
            let (Some(other), Some(rescale)) = (other, step.and_then(|step| rescale(step, to)))
            else {
                return Ok(None);
            };
            let factors =
                [&shifted(program, a.levels, DType::I8)?, &shifted(program, b.levels, DType::I8)?];
            let ([left, right], batch) = arranged(program, factors)?;
            let op = QuantizedProduct {
                batch,
                zero_points: [from.zero_point, other.zero_point],
                rescale,
                levels,
            };
            program.emit_any(op.into(), &[&left, &right])?.swap_remove(0)
        };
        shifted(program, &y, self.dtype).map(Some)
    }
}
