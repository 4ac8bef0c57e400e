//! Convolutions and their transposes.

use alloc::{vec, vec::Vec};

use super::{
    common::{along, channels_first, channels_last, expect_same_dtype, joined, reshaped},
    linear::factor,
    window::Window,
};
use crate::{
    formats::onnx::{
        site::Site,
        step::{Outcome, Rule, like_input},
    },
    ir::{
        Binary, Border, Clamp, Conv, DepthwiseConv, Pad, Padding, Sliding, Split, TransposedConv,
    },
    ops::{OpError, Program, Tensor, typed::list},
};

pub fn conv(site: &mut Site<'_>) -> Rule {
    let (window, groups) = (Window::of(site), site.size("group", 1).unwrap_or(1));
    like_input(move |program, call| {
        expect_same_dtype(call.given())?;
        convolve(program, (&window, groups), [&call[0], &call[1]], call.get(2))
    })
}

/// The weights are `[filters, channels / groups, taps..]`.
pub fn convolve(
    program: &mut Program<'_>,
    (window, groups): (&Window, u32),
    given @ [x, weights]: [&Tensor; 2],
    bias: Option<&Tensor>,
) -> Outcome {
    let (sliding, clamp) =
        (window.sliding(weights.dims().get(2..).unwrap_or_default())?, Clamp::NONE);
    let (x, weights) = (factor(program, x)?, factor(program, weights)?);
    let (x, bias) = (channels_last(program, &x)?, bias.map(|it| factor(program, it)).transpose()?);
    let (filters, width, rank) = (weights.dims()[0], weights.dims()[1], weights.rank());
    let weights = program.permute(&weights, (2..rank).chain([1, 0]))?;
    let sums = if groups > 1 && width == 1 && filters % i64::from(groups) == 0 {
        let dims =
            [&weights.dims()[..rank - 2], &[groups.into(), filters / i64::from(groups)]].concat();
        // All the plans of a graph share the copy that has the channels last.
        let arrange = &mut |program: &mut Program<'_>| {
            let weights = reshaped(program, &weights, &dims)?;
            Ok(vec![if weights.is_known() {
                program.dense(&weights, weights.dtype())?
            } else {
                weights
            }])
        };
        let weights = program.derive(
            ("depthwise", groups.into()),
            core::slice::from_ref(&weights),
            arrange,
        )?;
        let inputs: Vec<_> = [&x, &weights[0]].into_iter().chain(&bias).collect();
        program.emit(DepthwiseConv { sliding, clamp }, &inputs)
    } else {
        let inputs: Vec<_> = [&x, &weights].into_iter().chain(&bias).collect();
        program.emit(Conv { sliding, groups, clamp }, &inputs)
    };
    channels_first(program, &sums.map_err(|error| error.about(given))?)
}

struct Transposed {
    window: Window,
    groups: u32,
    /// Cells to add after each axis.
    extra: Vec<u32>,
    /// The spatial dims of the result, from which the pads then follow.
    sizes: Vec<u32>,
}

pub fn transposed(site: &mut Site<'_>) -> Rule {
    let (window, groups) = (Window::of(site), site.size("group", 1).unwrap_or(1));
    let (extra, sizes) = (site.sizes("output_padding", 0), site.sizes("output_shape", 0));
    let layer = Transposed { window, groups, extra, sizes };
    like_input(move |program, call| {
        expect_same_dtype(call.given())?;
        let (x, weights) = (factor(program, &call[0])?, factor(program, &call[1])?);
        let bias = call.get(2).map(|bias| factor(program, bias)).transpose()?;
        let y = layer.apply(program, [&x, &weights], bias.as_ref());
        channels_first(program, &y.map_err(|error| error.about(call.given()))?)
    })
}

impl Transposed {
    /// The cells to cut from the ends of each axis, and `[rank, 2]` zeros to add where the result
    /// reaches beyond the last window.
    fn geometry(&self, x: &Tensor, taps: &[i64]) -> Outcome<(Sliding, Vec<i64>)> {
        let (mut sliding, rank) = (self.window.sliding(taps)?, taps.len());
        // Some exporters give the batch and the channels too.
        let sizes = if self.sizes.len() == rank + 2 { &self.sizes[2..] } else { &self.sizes[..] };
        if x.rank() != rank + 2
            || [&self.extra[..], sizes].iter().any(|it| !it.is_empty() && it.len() != rank)
        {
            return Err(OpError::shapes(
                "as many spatial axes as the weights and attributes have",
                [x],
            ));
        }
        let mut zeros = vec![0; 2 * x.rank()];
        for (axis, slide) in sliding.axes[..rank].iter_mut().enumerate() {
            let (stride, extra) =
                (i64::from(slide.stride), self.extra.get(axis).map_or(0, |&it| it.into()));
            let overhang =
                i64::from(slide.taps - 1) * i64::from(slide.dilation) + 1 + extra - stride;
            let total = match sizes.get(axis) {
                Some(&size) => Some(
                    x.dims()[2 + axis].saturating_mul(stride).saturating_add(overhang)
                        - i64::from(size),
                ),
                None => (sliding.padding != Padding::Given).then_some(overhang),
            };
            let (before, after) =
                total.map_or((slide.before.into(), slide.after.into()), |total| {
                    let before = (total.max(0)
                        + i64::from(sliding.padding != Padding::Same && total < i64::MAX))
                        / 2;
                    (before, total - before)
                });
            let cut = |cells: i64| u32::try_from(cells.max(0)).unwrap_or(u32::MAX);
            (slide.before, slide.after) = (cut(before), cut(after - extra));
            zeros[2 * axis + 3] = (extra - after).max(0);
        }
        Ok((Sliding { padding: Padding::Given, ..sliding }, zeros))
    }

    /// The weights are `[channels, filters / groups, taps..]`. The result has its channels last.
    fn apply(
        &self,
        program: &mut Program<'_>,
        [x, weights]: [&Tensor; 2],
        bias: Option<&Tensor>,
    ) -> Outcome {
        let (sliding, zeros) = self.geometry(x, weights.dims().get(2..).unwrap_or_default())?;
        let (x, weights) = (channels_last(program, x)?, channels_last(program, weights)?);
        let (op, last) = (TransposedConv { sliding, clamp: Clamp::NONE }, x.rank() - 1);
        let is_padded = zeros.iter().any(|&cells| cells != 0);
        if self.groups == 1 && !is_padded {
            return program.emit(op, &[&x, &weights].into_iter().chain(bias).collect::<Vec<_>>());
        } else if i64::from(self.groups) > weights.dims()[0] {
            return Err(OpError::shapes("a channel for each group", [&weights]));
        }
        program.check_room_for_tensors(self.groups.into())?;
        let mut parts = Vec::new();
        for index in 0..self.groups {
            let own = |axis: usize| Split { axis: axis as u32, parts: self.groups, index };
            let (x, weights) =
                (program.emit(own(last), &[&x])?, program.emit(own(0), &[&weights])?);
            parts.push(program.emit(op, &[&x, &weights])?);
        }
        let mut y = joined(program, &parts, last)?;
        if is_padded {
            let zero = program.cast(&Tensor::scalar(0_f32)?, y.dtype())?;
            let widths = reshaped(program, &list(&zeros)?, &[x.rank() as i64, 2])?;
            y = program.emit(Pad { border: Border::Constant }, &[&y, &zero, &widths])?;
        }
        let Some(bias) = bias else { return Ok(y) };
        let bias = along(program, bias, &y, last)?;
        program.binary(Binary::Add, &y, &bias)
    }
}
