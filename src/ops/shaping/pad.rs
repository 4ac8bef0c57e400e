//! `pad`.

use alloc::{vec, vec::Vec};

use super::{
    join::{assemble, concat},
    operands::value_or,
};
use crate::{
    array::{Slice, Window},
    ops::{Call, OpError, Program, Tensor},
};

pub(super) fn pad(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x, paddings], value) = call.between(3)?;
    if paddings.dims() != [x.rank() as i64, 2] {
        return Err(OpError::shapes("two paddings for each axis", [x, paddings]));
    }
    let paddings = paddings.ints()?;
    let (paddings, _) = paddings.as_chunks();
    let padded = |(&dim, &[before, after]): (&i64, &[i64; 2])| {
        let total = dim.checked_add(before).and_then(|total| total.checked_add(after));
        let wrong = || OpError::argument("a padding", [before, after], "two sizes from 0 up");
        total.filter(|_| before >= 0 && after >= 0).ok_or_else(wrong)
    };
    let dims: Vec<i64> = x.dims().iter().zip(paddings).map(padded).collect::<Result<_, _>>()?;
    Ok(vec![match call.args.int_or(0, 0) {
        0 => {
            let value = value_or(program, value.first(), call.args.float_or(0, 0.), x.dtype())?;
            surround(program, [x, &value], paddings, &dims)?
        }
        1 => mirror(program, x, paddings, 1)?,
        2 => mirror(program, x, paddings, 0)?,
        mode => return Err(OpError::argument("the padding mode", mode, "0, 1 or 2")),
    }])
}

/// Peels the borders off the result axis by axis, so that each element is written once.
fn surround(
    program: &mut Program<'_>,
    [x, value]: [&Tensor; 2],
    paddings: &[[i64; 2]],
    dims: &[i64],
) -> Result<Tensor, OpError> {
    if x.dims() == dims {
        return Ok(x.clone());
    }
    let whole = Window::dense(x.dtype(), dims)?;
    let (mut core, mut pieces) = (whole.clone(), Vec::new());
    for (axis, (&[start, _], dim)) in (0..).zip(paddings.iter().zip(x.dims())) {
        for border in [Slice::from(..start), Slice::from(start + dim..)] {
            pieces.push((value.clone(), core.clone().slice_axis(axis, border)?));
        }
        core = core.slice_axis(axis, start..start + dim)?;
    }
    pieces.push((x.clone(), core));
    assemble(program, &whole, pieces)
}

/// Mirrors the elements at each edge, but for the `skipped` that are nearest to it.
fn mirror(
    program: &mut Program<'_>,
    x: &Tensor,
    paddings: &[[i64; 2]],
    skipped: i64,
) -> Result<Tensor, OpError> {
    let mut padded = x.clone();
    for (axis, (&[before, after], &dim)) in (0..).zip(paddings.iter().zip(x.dims())) {
        let available = dim - skipped;
        if before.max(after) == 0 {
            continue;
        } else if before.max(after) > available {
            let value = format_args!("{:?} for a dim of {dim}", [before, after]);
            return Err(OpError::argument("a padding", value, "no more than there is to mirror"));
        }
        let reversed = padded.slice_axis(axis, Slice::ALL.step_by(-1))?;
        let leading = reversed.slice_axis(axis, available - before..available)?;
        let trailing = reversed.slice_axis(axis, skipped..skipped + after)?;
        padded = concat(program, &[leading, padded, trailing], axis)?;
    }
    Ok(padded)
}
