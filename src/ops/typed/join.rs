//! Joining and padding, as copies into the parts of one result.

use alloc::vec::Vec;

use super::{Job, Perform};
use crate::{
    array::{Slice, Window, engine},
    ir::{Border, Concat, Pad},
    ops::{OpError, Program, Tensor},
};

impl Perform for Concat {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
        let axis = self.axis as usize;
        let filled = || job.inputs.iter().filter(|part| !part.is_empty());
        if let (Some(&only), None) = (filled().next(), filled().nth(1)) {
            return Ok(only.clone());
        }
        let whole = Window::dense(job.dtype, job.dims)?;
        let (mut pieces, mut start) = (Vec::new(), 0);
        for &part in filled() {
            let end = start + part.dims()[axis];
            pieces.push((part.clone(), whole.clone().slice_axis(axis as i64, start..end)?));
            start = end;
        }
        assemble(program, &whole, pieces)
    }
}

impl Perform for Pad {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
        let (x, (widths, _)) = (job.inputs[0], job.operands[2].ints()?.as_chunks());
        match self.border.skipped() {
            _ if x.dims() == job.dims => Ok(x.clone()),
            Some(skipped) => mirror(program, x, widths, skipped),
            None if self.border != Border::Constant => program.emit_portable(*self, job.inputs),
            None => {
                let value = program.reshape(job.inputs[1], &[])?;
                surround(program, [x, &value], widths, job.dims)
            }
        }
    }
}

/// A tensor laid out as `whole`, of pieces that are each broadcast to their window on it. The
/// windows must cover it.
fn assemble(
    program: &mut Program<'_>,
    whole: &Window,
    pieces: Vec<(Tensor, Window)>,
) -> Result<Tensor, OpError> {
    let mut step = program.step();
    step.cannot_fail();
    let result = step.write_as(whole.dtype(), whole.dims())?;
    let filled = pieces.into_iter().filter(|(_, place)| !place.is_empty());
    let moves: Vec<_> = filled.map(|(piece, place)| (step.read_strided(&piece), place)).collect();
    let [result] = step.run(move |io| {
        let mut result = io.target(result);
        for (piece, place) in &moves {
            engine::copy(result.through(place, 0)?.into(), io.source(*piece))?;
        }
        Ok(())
    })?;
    Ok(result)
}

/// Peels the borders off the result axis by axis, so that each element is written once.
fn surround(
    program: &mut Program<'_>,
    [x, value]: [&Tensor; 2],
    widths: &[[i64; 2]],
    dims: &[i64],
) -> Result<Tensor, OpError> {
    let whole = Window::dense(x.dtype(), dims)?;
    let (mut core, mut pieces) = (whole.clone(), Vec::new());
    for (axis, (&[start, _], dim)) in (0..).zip(widths.iter().zip(x.dims())) {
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
    widths: &[[i64; 2]],
    skipped: i64,
) -> Result<Tensor, OpError> {
    let mut padded = x.clone();
    for (axis, (&[before, after], &dim)) in (0..).zip(widths.iter().zip(x.dims())) {
        if before.max(after) == 0 {
            continue;
        }
        let reversed = padded.slice_axis(axis, Slice::ALL.step_by(-1))?;
        let leading = reversed.slice_axis(axis, dim - skipped - before..dim - skipped)?;
        let trailing = reversed.slice_axis(axis, skipped..skipped + after)?;
        padded = program.emit(Concat { axis: axis as u32 }, &[&leading, &padded, &trailing])?;
    }
    Ok(padded)
}
