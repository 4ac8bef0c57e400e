//! Images at another size. Positions are worked out in `f32`, as they are upstream.

use alloc::{vec, vec::Vec};

use crate::{
    DType,
    array::room,
    formats::samediff::rules::Outputs,
    ir::{Alignment, Dims, Interpolation, Operand, Operation, Resize},
    ops::{Call, OpError, Program, Tensor, typed::list, working::common},
};

/// Reads the arguments, and has `resize` work on a batch even if the input is a single image.
fn resized(
    call: &Call<'_>,
    program: &mut Program<'_>,
    resize: impl FnOnce(&mut Program<'_>, [&Tensor; 2], Alignment) -> Result<Tensor, OpError>,
) -> Outputs {
    let ([x], size) = call.between(2)?;
    let size = match size {
        [size] => program.as_list(size)?,
        _ => list(&[call.args.int(0)?, call.args.int(1)?])?,
    };
    let alignment = match [0, 1].map(|index| call.args.bool_or(index, false)) {
        [false, false] => Alignment::FirstCells,
        [true, false] => Alignment::CornerCells,
        [false, true] => Alignment::Edges,
        both => return Err(OpError::argument("the alignment", both, "by corners or by centres")),
    };
    let batch = program.expand(x, 0..usize::from(x.rank() == 3))?;
    let y = resize(program, [&batch, &size], alignment)?;
    Ok(vec![if x.rank() == 3 { program.index(&y, 0, 0)? } else { y }])
}

pub(super) fn nearest(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    resized(call, program, |program, inputs, alignment| {
        program.emit(Resize { interpolation: Interpolation::Nearest, alignment }, &inputs)
    })
}

pub(super) fn linear(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    resized(call, program, |program, [x, size], alignment| {
        let x = program.cast(x, common(x.dtype(), DType::F32))?;
        program.emit(Resize { interpolation: Interpolation::Linear, alignment }, &[&x, size])
    })
}

pub(super) fn cubic(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    resized(call, program, |program, inputs, alignment| {
        blend_both_axes(program, inputs, alignment, Stretch::cubic)
    })
}

pub(super) fn area(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    resized(call, program, |program, inputs, alignment| match alignment {
        Alignment::Edges => blend_both_axes(program, inputs, Alignment::FirstCells, Stretch::area),
        _ => blend_both_axes(program, inputs, alignment, Stretch::area),
    })
}

/// One axis of a resize.
#[derive(Clone, Copy)]
struct Stretch {
    /// The distance in the input between two cells of the result.
    ratio: f32,
    /// The number of cells in the input.
    len: i64,
    alignment: Alignment,
}

/// Gives the cells of the input that one of the result is made of, each with its weight.
type Weigh = fn(Stretch, f32) -> Vec<(i64, f32)>;

impl Stretch {
    /// Keys's cubic, at positions that are rounded to 1/1024 of a cell.
    fn cubic(self, at: f32) -> Vec<(i64, f32)> {
        let is_centred = self.alignment == Alignment::Edges;
        let (position, slope) = match is_centred {
            true => ((at + 0.5) * self.ratio - 0.5, -0.5),
            false => (at * self.ratio, -0.75),
        };
        let before = libm::floorf(position);
        let past = libm::roundevenf((position - before) * 1024.) / 1024.;
        let weight = |distance: f32| match distance {
            ..=1. => ((slope + 2.) * distance - (slope + 3.)) * distance * distance + 1.,
            _ => (((distance - 5.) * distance + 8.) * distance - 4.) * slope,
        };
        let around =
            (-1..=2).map(|step| (before as i64 + step, weight((step as f32 - past).abs())));
        around.filter(|(cell, _)| !is_centred || (0..self.len).contains(cell)).collect()
    }

    /// How much of each cell is covered.
    fn area(self, at: f32) -> Vec<(i64, f32)> {
        let (start, end) = (at * self.ratio, (at + 1.) * self.ratio);
        let cover = |cell: i64| (cell, end.min(cell as f32 + 1.) - start.max(cell as f32));
        match start < end {
            true => (start as i64..libm::ceilf(end) as i64).map(cover).collect(),
            false => vec![(start as i64, 1.)],
        }
    }
}

fn blend_both_axes(
    program: &mut Program<'_>,
    [x, size]: [&Tensor; 2],
    alignment: Alignment,
    weigh: Weigh,
) -> Result<Tensor, OpError> {
    // The typed op has the shape rule.
    let (size, operands) = (size.ints()?, [x.unread_operand(), size.unread_operand()]);
    let operands = [operands[0], Operand::of(operands[1].dims, &size)];
    let rule = Resize { interpolation: Interpolation::Nearest, alignment };
    rule.infer_valid(&operands, 0, &mut Dims::new())?;
    let y = blend(program, x, (1, size[0]), alignment, weigh)?;
    blend(program, &y, (2, size[1]), alignment, weigh)
}

/// Gives an axis a new length. The weights for a cell are scaled to a sum of 1, and a cell beyond
/// the edge stands for the one at it.
fn blend(
    program: &mut Program<'_>,
    x: &Tensor,
    (axis, new_len): (usize, i64),
    alignment: Alignment,
    weigh: Weigh,
) -> Result<Tensor, OpError> {
    let (len, mut dims) = (x.dims()[axis], x.dims().to_vec());
    dims[axis] = new_len;
    let lost = i64::from(alignment == Alignment::CornerCells && new_len > 1);
    let stretch = Stretch { ratio: (len - lost) as f32 / (new_len - lost) as f32, len, alignment };
    program.check_room::<(usize, usize, f32)>((len + 4 * new_len) as u64)?;
    let mut taps = Vec::new();
    for to in 0..new_len as usize {
        let weights = weigh(stretch, to as f32);
        let total: f32 = weights.iter().map(|(_, weight)| weight).sum();
        for (from, weight) in weights {
            room::push(&mut taps, (to, from.clamp(0, len - 1) as usize, weight / total))?;
        }
    }
    let mut step = program.step();
    step.cannot_fail();
    let (x, y) = (step.read::<f32>(x)?, step.write::<f32>(&dims)?);
    let [y] = step.run(move |io| {
        let (cell, y) = (dims[axis + 1..].iter().product::<i64>() as usize, io.write(y));
        y.fill(0.);
        let lines = io.read(x).chunks_exact(len as usize * cell);
        for (x, y) in lines.zip(y.chunks_exact_mut(new_len as usize * cell)) {
            for &(to, from, weight) in &taps {
                let pairs = y[to * cell..][..cell].iter_mut().zip(&x[from * cell..]);
                pairs.for_each(|(y, x)| *y += weight * x);
            }
        }
        Ok(())
    })?;
    Ok(y)
}
