//! Pools.

use alloc::{vec, vec::Vec};

use super::{
    common::{bits, channels_first, channels_last, floats, widened},
    window::Window,
};
use crate::{
    formats::onnx::{
        site::Site,
        step::{Outcome, Rule, like_input, several},
    },
    ir::{Padding, Pool, PoolKind, Reduce, Reduction, Sliding},
    kernels::{Number, sweep::Sweep},
    ops::{OpError, Program, Tensor},
};

fn window(site: &mut Site<'_>) -> Window {
    site.require("kernel_shape");
    let mut window = Window::of(site);
    // With `auto_pad`, the formulas for both modes come to the same number of windows.
    if site.flag("ceil_mode", false) && window.is_explicit {
        window.padding = Padding::GivenRoundingUp;
    }
    window
}

fn sliding(window: &Window) -> Outcome<Sliding> {
    window.sliding(&window.taps.iter().map(|&taps| taps.into()).collect::<Vec<_>>())
}

fn pooled(program: &mut Program<'_>, op: Pool, x: &Tensor) -> Outcome {
    let cells = channels_last(program, x)?;
    let y = program.emit(op, &[&cells]).map_err(|error| error.about([x]))?;
    channels_first(program, &y)
}

pub fn average(site: &mut Site<'_>) -> Rule {
    let window = window(site);
    // PyTorch always states pads, and does not count taps beyond them. ONNX's own tests count
    // those taps where no pads are stated.
    let kind = match site.flag("count_include_pad", false) {
        false => PoolKind::Mean,
        true if window.is_explicit && !window.pads.is_empty() => PoolKind::MeanWithinPads,
        true => PoolKind::MeanWithPadding,
    };
    like_input(move |program, call| {
        let x = floats(program, call)?;
        pooled(program, Pool { sliding: sliding(&window)?, kind }, &x)
    })
}

pub fn max(site: &mut Site<'_>) -> Rule {
    let (window, wants_places) = (window(site), site.wants(1));
    let is_column_major = site.flag("storage_order", false);
    several(move |program, call| {
        let (sliding, dtype) = (sliding(&window)?, call[0].dtype());
        // Int8 has a kernel of its own, for up to two axes.
        let is_levels = dtype == crate::DType::I8 && sliding.rank <= 2;
        let x = if is_levels { call[0].clone() } else { widened(program, &call[0])? };
        let y = pooled(program, Pool { sliding, kind: PoolKind::Max }, &x)?;
        let mut outputs = vec![program.cast(&y, dtype)?];
        if wants_places {
            let sweep = sliding.fit(channels_last(program, &x)?.dims())?;
            outputs.push(with_number!(dtype, T => places::<T>(program, (sweep, is_column_major), &x, y.dims())?));
        }
        Ok(outputs)
    })
}

/// For each window, the place in the whole input of its first greatest element.
fn places<T: Number>(
    program: &mut Program<'_>,
    (sweep, is_column_major): (Sweep, bool),
    x: &Tensor,
    dims: &[i64],
) -> Outcome {
    let mut step = program.step();
    step.cannot_fail();
    let (x, y) = (step.read::<T>(x)?, step.write::<i64>(dims)?);
    let [y] = step.run(move |io| {
        let (x, [depth, height, width]) = (io.read(x), sweep.0);
        for (plane, places) in io.write(y).chunks_exact_mut(sweep.windows()).enumerate() {
            let start = (plane * sweep.cells()) as isize;
            for (index, place) in (0..).zip(places) {
                let row = index / width.windows;
                let own = [row / height.windows, row % height.windows, index % width.windows];
                let cells = |axis: usize| {
                    let (window, axis) = (own[axis], sweep.0[axis]);
                    axis.taps_inside(window)
                        .map(move |tap| axis.origin(window) + tap * axis.dilation)
                };
                let mut best: Option<T> = None;
                *place = -1;
                for (z, y) in cells(0).flat_map(|z| cells(1).map(move |y| (z, y))) {
                    for column in cells(2) {
                        let cell = (z * height.cells + y) * width.cells + column;
                        let next = x[(start + cell) as usize];
                        if best.is_none_or(|best| next > best || next.is_nan() && !best.is_nan()) {
                            let turned = (column * height.cells + y) * depth.cells + z;
                            *place = (start + if is_column_major { turned } else { cell }) as i64;
                            best = Some(next);
                        }
                    }
                }
            }
        }
        Ok(())
    })?;
    Ok(y)
}

pub fn global(kind: Reduction) -> Rule {
    like_input(move |program, call| {
        let x = floats(program, call)?;
        if x.rank() < 2 {
            return Err(OpError::shapes("a batch and channels", [&x]));
        }
        let cells = program.move_axis(&x, 1, x.rank() - 1)?;
        let y = program.emit(Reduce::new(kind, bits(1..x.rank() - 1), true), &[&cells])?;
        channels_first(program, &y)
    })
}
