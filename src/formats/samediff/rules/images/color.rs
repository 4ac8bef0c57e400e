//! Hue, saturation and contrast. A hue is a share of the way round from red.

use alloc::vec;

use crate::{
    DType,
    formats::samediff::rules::{
        Outputs,
        elementwise::{add, multiply, subtract},
        shaping::{axis_of, single_value},
    },
    ir::{Reduce, Reduction},
    kernels::{Float, Number},
    ops::{Call, OpError, Program, Tensor, working::common},
};

type Pixel = [f64; 3];

/// The hue, the least channel and the greatest.
fn analyse([red, green, blue]: Pixel) -> Pixel {
    let (least, most) = (red.smaller(green).smaller(blue), red.larger(green).larger(blue));
    let sixths = match most - least {
        0. => 0.,
        range if most == red => (green - blue) / range,
        range if most == green => 2. + (blue - red) / range,
        range => 4. + (red - green) / range,
    };
    [wrapped(sixths / 6.), least, most]
}

/// Undoes [`analyse`].
fn mix([hue, least, most]: Pixel) -> Pixel {
    let from = |sixths: f64| (6. * hue - sixths).abs();
    let shares = [from(3.) - 1., 2. - from(2.), 2. - from(4.)];
    shares.map(|share| least + (most - least) * share.clamped(0., 1.))
}

fn wrapped(hue: f64) -> f64 {
    hue - Float::floor(hue)
}

fn to_hsv(pixel: Pixel) -> Pixel {
    let [hue, least, most] = analyse(pixel);
    [hue, if most <= 0. { 0. } else { (most - least) / most }, most]
}

fn to_rgb([hue, saturation, value]: Pixel) -> Pixel {
    mix([hue, value * (1. - saturation), value])
}

/// The input, and the amount to adjust it by: input 1, or else `T0`.
fn operands<'a>(
    call: &Call<'a>,
    program: &mut Program<'_>,
) -> Result<(&'a Tensor, Tensor), OpError> {
    let ([x], amount) = call.between(2)?;
    let amount = amount.first().cloned().map_or_else(|| Tensor::scalar(call.args.float(0)?), Ok)?;
    Ok((x, single_value(program, &amount, common(x.dtype(), DType::F32))?))
}

/// Changes each pixel, whose channels are along the axis `I0=-1`.
fn change_pixels(
    call: &Call<'_>,
    program: &mut Program<'_>,
    (x, amount): (&Tensor, Tensor),
    change: fn(Pixel, f64) -> Pixel,
) -> Outputs {
    let (axis, 3) = axis_of(x, call.args.int_or(0, -1))? else {
        return Err(OpError::shapes("three channels", [x]));
    };
    let x = program.move_axis(x, axis, x.rank() - 1)?;
    let mut step = program.step();
    step.cannot_fail();
    let (y, x, amount) = (step.write(x.dims())?, step.read(&x)?, step.read(&amount)?);
    let [y] = step.run(move |io| {
        let (pixels, amount) = (io.read(x).as_chunks().0, io.read(amount)[0]);
        let results = io.write(y).as_chunks_mut().0;
        results.iter_mut().zip(pixels).for_each(|(y, &pixel)| *y = change(pixel, amount));
        Ok(())
    })?;
    Ok(vec![program.move_axis(&y, y.rank() - 1, axis)?])
}

pub(super) fn rgb_to_hsv(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x] = call.exactly()?;
    change_pixels(call, program, (x, Tensor::scalar(0_f64)?), |pixel, _| to_hsv(pixel))
}

pub(super) fn hsv_to_rgb(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x] = call.exactly()?;
    change_pixels(call, program, (x, Tensor::scalar(0_f64)?), |pixel, _| to_rgb(pixel))
}

pub(super) fn adjust_hue(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let operands = operands(call, program)?;
    change_pixels(call, program, operands, |pixel, turn| {
        let [hue, least, most] = analyse(pixel);
        mix([wrapped(hue + turn), least, most])
    })
}

pub(super) fn adjust_saturation(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let operands = operands(call, program)?;
    change_pixels(call, program, operands, |pixel, factor| {
        let [hue, saturation, value] = to_hsv(pixel);
        to_rgb([hue, (saturation * factor).clamped(0., 1.), value])
    })
}

pub(super) fn adjust_contrast(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let (x, factor) = operands(call, program)?;
    let lines = x.rank().checked_sub(3).ok_or_else(|| OpError::shapes("images", [x]))?;
    let x = program.cast(x, factor.dtype())?;
    let means = program.emit(Reduce::new(Reduction::Mean, 0b11 << lines, true), &[&x])?;
    let deviations = subtract(program, &x, &means)?;
    let scaled = multiply(program, &deviations, &factor)?;
    Ok(vec![add(program, &scaled, &means)?])
}
