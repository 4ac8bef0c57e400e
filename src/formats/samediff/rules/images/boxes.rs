//! Ops on boxes, each of which is a top, a left, a bottom and a right.

use alloc::vec;

use crate::{
    formats::samediff::rules::{
        Outputs,
        indices::{as_indices, check_index_dtype, known, place},
        shaping::single_int,
    },
    kernels::Float,
    ops::{Call, OpError, Program, suppression::suppress, typed::list},
};

/// A box goes if its overlap is above the limit, or its score below the least.
pub(super) fn suppress_above(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    suppress_boxes(call, program, false)
}

/// It also goes if either is at its limit.
pub(super) fn suppress_from(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    suppress_boxes(call, program, true)
}

fn suppress_boxes(call: &Call<'_>, program: &mut Program<'_>, is_strict: bool) -> Outputs {
    let ([boxes, scores], optional) = call.between(5)?;
    if !matches!((boxes.dims(), scores.dims()), (&[count, 4], &[len]) if count == len) {
        return Err(OpError::shapes("boxes [n, 4] and scores [n]", [boxes, scores]));
    }
    check_index_dtype(call.args, scores.len())?;
    let most = optional.first().map_or_else(|| call.args.int(0), single_int)?;
    let limit = |index: usize, default: f64| match optional.get(index + 1) {
        Some(input) => input.first(),
        None => Ok(call.args.float_or(index, default)),
    };
    let (overlap, least) = (limit(0, 0.5)?, limit(1, f64::NEG_INFINITY)?);
    if most < 0 {
        return Err(OpError::argument("the number of boxes", most, "at least 0"));
    } else if !(0.0..=1.).contains(&overlap) {
        return Err(OpError::argument("the limit of overlap", overlap, "from 0 to 1"));
    }
    let chosen = with_float!(boxes.dtype(), T => {
        let (overlap, least) = (T::from_f64(overlap), T::from_f64(least));
        suppress::<T>(
            (known(program, boxes)?.as_chunks().0, &known(program, scores)?),
            usize::try_from(most).unwrap_or(usize::MAX),
            |score| score > least || !is_strict && score == least,
            |own| own > overlap || is_strict && own == overlap,
        )?
    });
    Ok(vec![list(&chosen)?])
}

/// The cells on either side of the `nth` of `count` points from `start` to `end`, which are shares
/// of an axis of `len` cells, and how far it is past the first. There are none outside the axis.
fn locate([start, end]: [f32; 2], (nth, count): (i64, i64), len: i64) -> Option<([usize; 2], f32)> {
    let last = (len - 1) as f32;
    let position = match count {
        1 => 0.5 * (start + end) * last,
        _ => start * last + nth as f32 * ((end - start) * last / (count - 1) as f32),
    };
    let cells = [position.floor(), position.ceil()].map(|cell| (cell as i64).min(len - 1) as usize);
    (0.0..=last).contains(&position).then(|| (cells, position - position.floor()))
}

pub(super) fn crop_and_resize(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [images, boxes, sources, size] = call.exactly()?;
    let (
        &[batch, height, width, channels],
        &[count, 4],
        &[len],
        &[lines @ 1..=i64::MAX, cells @ 1..=i64::MAX],
    ) = (images.dims(), boxes.dims(), sources.dims(), &size.ints()?[..])
    else {
        let expected = "images of rank 4, boxes [n, 4], indices [n] and two positive sizes";
        return Err(OpError::shapes(expected, call.inputs));
    };
    if count != len {
        return Err(OpError::shapes("an image's index for each box", [boxes, sources]));
    }
    let is_nearest = match call.args.int_or(0, 0) {
        method @ (0 | 1) => method == 1,
        method => return Err(OpError::argument("the method", method, "0 or 1")),
    };
    let (outside, sources) = (call.args.float_or(0, 0.), as_indices(program, sources)?);
    let mut step = program.step();
    let (images, boxes) = (step.read::<f64>(images)?, step.read::<f32>(boxes)?);
    let (sources, y) = (step.read(&sources)?, step.write(&[count, lines, cells, channels])?);
    step.run_all(move |io| {
        let mut pixels = io.write(y).chunks_exact_mut(channels as usize);
        for (&[top, left, bottom, right], &source) in
            io.read(boxes).as_chunks().0.iter().zip(io.read(sources))
        {
            let source = place(source, batch)?;
            let at = |line: usize, cell: usize| {
                let pixel = (source * height as usize + line) * width as usize + cell;
                &io.read(images)[pixel * channels as usize..]
            };
            for (nth, pixel) in (0..lines * cells).zip(&mut pixels) {
                let down = locate([top, bottom], (nth / cells, lines), height);
                let across = locate([left, right], (nth % cells, cells), width);
                let Some(((lines, down), (cells, across))) = down.zip(across) else {
                    pixel.fill(outside);
                    continue;
                };
                let between = |[a, b]: [f64; 2], share: f32| match is_nearest {
                    true if share < 0.5 => a,
                    true => b,
                    false => a + (b - a) * f64::from(share),
                };
                let around = lines.map(|line| cells.map(|cell| at(line, cell)));
                for (channel, y) in pixel.iter_mut().enumerate() {
                    *y = between(
                        around.map(|line| between(line.map(|it| it[channel]), across)),
                        down,
                    );
                }
            }
        }
        Ok(())
    })
}

/// The boxes of an image take the colours in turn. A channel that a colour lacks is 1.
pub(super) fn draw(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [images, boxes, colors] = call.exactly()?;
    let (height, width, channels, count, depth) = match (images.dims(), boxes.dims(), colors.dims())
    {
        (&[batch, height, width, channels], &[own, count, 4], &[_, depth])
            if batch == own && !colors.is_empty() =>
        {
            (height, width, channels as usize, count as usize, depth as usize)
        }
        _ => {
            let expected = "images of rank 4, boxes [batch, n, 4] and a matrix of colours";
            return Err(OpError::shapes(expected, call.inputs));
        }
    };
    let mut step = program.step();
    let (y, images) = (step.write::<f64>(images.dims())?, step.read::<f64>(images)?);
    let (boxes, colors) = (step.read::<f32>(boxes)?, step.read::<f64>(colors)?);
    step.run_all(move |io| {
        let y = io.write(y);
        y.copy_from_slice(io.read(images));
        for (nth, image) in y.chunks_exact_mut((height * width) as usize * channels).enumerate() {
            let boxes = &io.read(boxes).as_chunks::<4>().0[nth * count..][..count];
            for (sides, color) in boxes.iter().zip(io.read(colors).chunks_exact(depth).cycle()) {
                let [top, left, bottom, right] = [(0, height), (1, width), (2, height), (3, width)]
                    .map(|(side, len)| (sides[side] * (len - 1) as f32) as i64);
                let lines = top.max(0)..=bottom.min(height - 1);
                let cells = left.max(0)..=right.min(width - 1);
                let level = cells.clone().flat_map(|cell| [(top, cell), (bottom, cell)]);
                let upright = lines.clone().flat_map(|line| [(line, left), (line, right)]);
                for (line, cell) in level.chain(upright) {
                    if lines.contains(&line) && cells.contains(&cell) {
                        let pixel =
                            &mut image[(line * width + cell) as usize * channels..][..channels];
                        pixel.fill(1.);
                        pixel.iter_mut().zip(color).for_each(|(to, from)| *to = *from);
                    }
                }
            }
        }
        Ok(())
    })
}
