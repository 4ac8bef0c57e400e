//! Operators that take parts of a tensor, or put it among other elements.

use alloc::{vec, vec::Vec};

use super::common::{
    axis_of, channels_first, channels_last, dim, has_channels_last, joined, places, scalar, spread,
    vector, with,
};
use crate::{
    formats::onnx::{
        site::Site,
        step::{Call, Outcome, Rule, several, single},
    },
    ir::{Band, Binary, Border, Crop, Pad, ShapeOf, Split, StridedSlice, Unary},
    ops::{OpError, Program, Tensor, typed::list},
};

pub fn concat(site: &mut Site<'_>) -> Rule {
    site.require("axis");
    let axis = site.int("axis").unwrap_or(0);
    single(move |program, call| {
        let mut parts: Vec<Tensor> = call.given().cloned().collect();
        // Exporters write an empty vector for nothing, whatever the rank of the others.
        if parts.iter().any(|part| part.rank() > 1) {
            parts.retain(|part| part.dims() != [0]);
        }
        let (axis, rank) = (axis_of(&parts[0], axis)?, parts[0].rank());
        if axis == 1
            && parts.iter().all(|part| part.rank() == rank)
            && parts.iter().any(has_channels_last)
        {
            let parts = parts
                .iter()
                .map(|part| channels_last(program, part))
                .collect::<Outcome<Vec<_>>>()?;
            let whole = joined(program, &parts, rank - 1).map_err(|it| it.about(call.given()))?;
            return channels_first(program, &whole);
        }
        joined(program, &parts, axis)
    })
}

/// The part of one axis between two lists of one position.
fn between(
    program: &mut Program<'_>,
    x: &Tensor,
    axis: usize,
    [start, end]: [&Tensor; 2],
) -> Outcome {
    let starts = spread(program, (start, &[axis]), axis + 1, 0)?;
    let ends = spread(program, (end, &[axis]), axis + 1, i64::MAX)?;
    program.emit(StridedSlice::default(), &[x, &starts, &ends, &list(&vec![1; axis + 1])?])
}

pub fn split(site: &mut Site<'_>) -> Rule {
    let (axis, sizes, parts) =
        (site.int("axis").unwrap_or(0), site.ints("split"), site.is_read.len());
    let may_be_uneven = match site.int("num_outputs") {
        Some(stated) if stated != parts as i64 => {
            site.invalid(format_args!("it has {parts} outputs, but num_outputs is {stated}"));
            false
        }
        stated => stated.is_some(),
    };
    several(move |program, call| {
        let (x, axis) = (&call[0], axis_of(&call[0], axis)?);
        let sizes = match (call.get(1).filter(|it| !it.is_empty()), &sizes) {
            (Some(sizes), _) => vector(program, sizes)?,
            (None, Some(sizes)) => list(sizes)?,
            (None, None) if may_be_uneven => return rounded_up(program, x, axis, parts),
            (None, None) => {
                let part = |index| Split { axis: axis as u32, parts: parts as u32, index };
                return (0..parts as u32).map(|index| program.emit(part(index), &[x])).collect();
            }
        };
        let total = |sizes: Vec<i64>| {
            sizes
                .into_iter()
                .try_fold(0_i64, |sum, size| sum.checked_add(size).filter(|_| size >= 0))
        };
        if sizes.len() != parts || sizes.ints().is_ok_and(|it| total(it) != Some(x.dims()[axis])) {
            return Err(OpError::shapes(
                "a size for each output, which add up to the axis",
                [x, &sizes],
            ));
        }
        let (mut start, mut outputs) = (list(&[0])?, Vec::new());
        for index in 0..parts as i64 {
            let size = program.narrow(&sizes, 0, (index, Some(index + 1)))?;
            let end = program.binary(Binary::Add, &start, &size)?;
            outputs.push(between(program, x, axis, [&start, &end])?);
            start = end;
        }
        Ok(outputs)
    })
}

/// Parts of one size, of which the last takes what is left.
fn rounded_up(
    program: &mut Program<'_>,
    x: &Tensor,
    axis: usize,
    parts: usize,
) -> Outcome<Vec<Tensor>> {
    let len = dim(program, x, axis)?;
    let raised = with(program, Binary::Add, &len, (parts - 1) as f64)?;
    let size = with(program, Binary::Divide, &raised, parts as f64)?;
    let bound = |index| with(program, Binary::Multiply, &size, index as f64);
    let bounds = (0..=parts).map(bound).collect::<Outcome<Vec<_>>>()?;
    bounds.array_windows().map(|[start, end]| between(program, x, axis, [start, end])).collect()
}

/// The axes that an optional input lists, or else the first `count`.
fn axes_or_first(call: &Call<'_>, input: usize, count: usize) -> Outcome<Vec<usize>> {
    crate::array::check_rank(count)?;
    let axes = call.get(input).map_or_else(|| Ok((0..count as i64).collect()), Tensor::ints)?;
    places(&axes, call[0].rank())
}

pub fn slice(_: &mut Site<'_>) -> Rule {
    single(|program, call| {
        let (x, axes) = (&call[0], axes_or_first(call, 3, call[1].len())?);
        let rank = axes.iter().max().map_or(0, |last| last + 1);
        let mut starts = spread(program, (&call[1], &axes), rank, 0)?;
        let ends = spread(program, (&call[2], &axes), rank, i64::MAX)?;
        let steps = match call.get(4) {
            Some(steps) => spread(program, (steps, &axes), rank, 1)?,
            None => list(&vec![1; rank])?,
        };
        if steps.ints().map_or(true, |steps| steps.iter().any(|&step| step < 0)) {
            // Going backwards from before the first element takes that one, where NumPy takes none.
            let dims = program.emit(ShapeOf, &[x])?;
            let dims = program.narrow(&dims, 0, (0, Some(rank as i64)))?;
            let first = program.unary(Unary::Negate, &dims)?;
            starts = program.binary(Binary::Maximum, &starts, &first)?;
        }
        program.emit(StridedSlice::default(), &[x, &starts, &ends, &steps])
    })
}

/// A negative pad cuts cells off. A border is made of the cells that are left.
pub fn pad(site: &mut Site<'_>) -> Rule {
    let borders = [
        ("constant", Border::Constant),
        ("reflect", Border::Reflect),
        ("edge", Border::Edge),
        ("wrap", Border::Wrap),
    ];
    let op = Pad { border: site.choice("mode", &borders) };
    single(move |program, call| {
        let (mut x, pads) = (call[0].clone(), vector(program, &call[1])?);
        let axes = axes_or_first(call, 3, x.rank())?;
        let value = match call.get(2).filter(|value| !value.is_empty()) {
            Some(value) => scalar(program, value)?,
            None => program.cast(&Tensor::scalar(0_f32)?, x.dtype())?,
        };
        let mut sides = Vec::new();
        for range in [(0, Some(axes.len() as i64)), (axes.len() as i64, None)] {
            let side = program.narrow(&pads, 0, range)?;
            sides.push(spread(program, (&side, &axes), x.rank(), 0)?);
        }
        let cuts = pads.ints().map_or(true, |pads| pads.iter().any(|&pad| pad < 0));
        if cuts && op.border != Border::Constant {
            x = cropped(program, &x, &sides)?;
        }
        let columns = [program.expand(&sides[0], 1..2)?, program.expand(&sides[1], 1..2)?];
        let widths = joined(program, &columns, 1)?;
        let widths = with(program, Binary::Maximum, &widths, 0.)?;
        x = if has_channels_last(&x) {
            let ranges = [(0, Some(1)), (2, None), (1, Some(2))];
            let rows = ranges.into_iter().map(|range| program.narrow(&widths, 0, range));
            let rows = rows.collect::<Outcome<Vec<_>>>()?;
            let (cells, widths) = (channels_last(program, &x)?, joined(program, &rows, 0)?);
            let padded = program.emit(op, &[&cells, &value, &widths])?;
            channels_first(program, &padded)?
        } else {
            program.emit(op, &[&x, &value, &widths])?
        };
        if cuts && op.border == Border::Constant { cropped(program, &x, &sides) } else { Ok(x) }
    })
}

/// `x` without the cells that the negative pads before and after each axis cut off.
fn cropped(program: &mut Program<'_>, x: &Tensor, sides: &[Tensor]) -> Outcome {
    let [before, after] = [0, 1].map(|side| with(program, Binary::Minimum, &sides[side], 0.));
    let (before, mut sizes) = (before?, program.emit(ShapeOf, &[x])?);
    for cut in [&before, &after?] {
        sizes = program.binary(Binary::Add, &sizes, cut)?;
    }
    // To a crop, a size of -1 would mean the rest of the axis.
    if sizes.ints().is_ok_and(|sizes| sizes.contains(&-1)) {
        return Err(OpError::shapes("pads that cut off no more than there is", [x]));
    }
    let starts = program.unary(Unary::Negate, &before)?;
    program.emit(Crop, &[x, &starts, &sizes])
}

pub fn triangle(site: &mut Site<'_>) -> Rule {
    let is_upper = site.flag("upper", true);
    single(move |program, call| {
        let diagonal = call.get(1).map_or_else(|| list(&[0]), |it| vector(program, it))?;
        let bounds =
            if is_upper { [diagonal, list(&[i64::MAX])?] } else { [list(&[i64::MIN])?, diagonal] };
        let bounds = joined(program, &bounds, 0)?;
        program.emit(Band, &[&call[0], &bounds])
    })
}
