//! Ops that show what is in each window.

use alloc::vec;

use super::{
    Outputs,
    geometry::{Channels, positive, sliding},
};
use crate::{
    formats::samediff::rules::{
        indices::{check_index_dtype, take},
        shaping::value_or,
    },
    ir::{Border, Pad, Padding, Slide, Sliding},
    kernels::{Number, sweep::Axis},
    ops::{Call, OpError, Program, Tensor},
};

/// The cells inside the input that the taps of a window are on.
fn cells_inside(axis: Axis, window: isize) -> impl Iterator<Item = usize> + Clone {
    let start = window * axis.stride - axis.pad;
    let first = if start < 0 { start.rem_euclid(axis.dilation) } else { start };
    let end = (start + (axis.taps - 1) * axis.dilation + 1).min(axis.cells).max(0);
    (first as usize..end as usize).step_by(axis.dilation as usize)
}

/// An index counts the elements of one image, in the input's own order of axes.
pub(super) fn max_with_indices(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let ([input], channels) = (call.exactly()?, Channels::from_arg(call.args, 10));
    let x = channels.to_last(program, input, 2)?;
    let [_, down, across] = sliding(call.args, 2, None)?.fit(x.dims())?.0;
    check_index_dtype(call.args, x.len())?;
    let found = with_number!(x.dtype(), T => search::<T>(program, &x, [down, across], channels)?);
    found.iter().map(|found| channels.restore(program, found)).collect()
}

fn search<T: Number>(
    program: &mut Program<'_>,
    x: &Tensor,
    [down, across]: [Axis; 2],
    channels: Channels,
) -> Outputs {
    let dims = [x.dims()[0], down.windows as i64, across.windows as i64, x.dims()[3]];
    let mut step = program.step();
    let (x, values, indices) = (step.read::<T>(x)?, step.write::<T>(&dims)?, step.write(&dims)?);
    step.run_all(move |io| {
        let [_, lines, width, depth] = dims.map(|dim| dim as usize);
        let area = down.cells as usize * across.cells as usize;
        for (nth, (value, index)) in io.write(values).iter_mut().zip(io.write(indices)).enumerate()
        {
            let (window, channel) = (nth / depth, nth % depth);
            let image = &io.read(x)[window / (lines * width) * area * depth..];
            let element = |cell: usize| image[cell * depth + channel];
            let columns = cells_inside(across, (window % width) as isize);
            let cells = cells_inside(down, (window / width % lines) as isize)
                .flat_map(|line| columns.clone().map(move |it| line * across.cells as usize + it));
            let is_above = |x: T, y: T| x > y || x.is_nan() && !y.is_nan();
            let best = cells
                .reduce(|best, it| if is_above(element(it), element(best)) { it } else { best });
            let empty =
                || OpError::argument("a window", format_args!("all padding"), "on the input");
            let best = best.ok_or_else(empty)?;
            *value = element(best);
            *index = match channels {
                Channels::First => channel * area + best,
                Channels::Last => best * depth + channel,
            } as i64;
        }
        Ok(())
    })
}

/// The channels of each cell of the result hold a window, cell by cell.
pub(super) fn patches(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x] = call.exactly()?;
    let x = Channels::Last.to_last(program, x, 2)?;
    let mut axes = [Slide::SINGLE; 3];
    for (index, slide) in axes[..2].iter_mut().enumerate() {
        slide.taps = positive("a kernel size", call.args.int(index)?)?;
        slide.stride = positive("a stride", call.args.int(2 + index)?)?;
        slide.dilation = positive("a dilation", call.args.int(4 + index)?)?;
    }
    let padding = if call.args.int(6)? == 0 { Padding::Given } else { Padding::Same };
    let [_, down, across] = Sliding { rank: 2, padding, axes }.fit(x.dims())?.0;
    // One more line and column of zeros stand for all the padding.
    let widths = crate::NdArray::from_slice(&[4, 2], &[0_i64, 0, 0, 1, 0, 1, 0, 0])?.into();
    let zero = value_or(program, None, 0., x.dtype())?;
    let mut y = program.emit(Pad { border: Border::Constant }, &[&x, &zero, &widths])?;
    for (place, axis) in [(2, across), (1, down)] {
        let mut step = program.step();
        let cells = step.write::<i64>(&[axis.windows as i64, axis.taps as i64])?;
        let [cells] = step.run(move |io| {
            for (nth, cell) in (0..).zip(io.write(cells)) {
                let at = nth / axis.taps * axis.stride + nth % axis.taps * axis.dilation - axis.pad;
                *cell = if (0..axis.cells).contains(&at) { at } else { axis.cells } as i64;
            }
            Ok(())
        })?;
        y = take(program, [&y, &cells], place, 0)?;
    }
    let y = program.move_axis(&y, 3, 2)?;
    let depth = y.dims()[3..].iter().fold(1, |depth: i64, &dim| depth.saturating_mul(dim));
    Ok(vec![program.reshape_after(&y, 3, &[depth])?])
}
