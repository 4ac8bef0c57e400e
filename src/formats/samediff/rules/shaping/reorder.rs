//! Rotating an axis, and reversing its beginning.

use alloc::vec;

use super::operands::axis_of;
use crate::{
    formats::samediff::rules::{
        Outputs,
        indices::{as_indices, take},
    },
    ir::Concat,
    ops::{Call, OpError, Program, Tensor},
};

fn rolled(program: &mut Program<'_>, x: &Tensor, axis: i64, shift: i64) -> Result<Tensor, OpError> {
    let (axis, dim) = axis_of(x, axis)?;
    let Some(shift @ 1..) = shift.checked_rem_euclid(dim) else { return Ok(x.clone()) };
    let end = program.narrow(x, axis, (-shift, None))?;
    let start = program.narrow(x, axis, (0, Some(-shift)))?;
    program.emit(Concat { axis: axis as u32 }, &[&end, &start])
}

pub(super) fn roll(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let (x, shifts, axes) = match (call.between(3)?, &call.args.ints[..]) {
        (([x], [shifts, axes]), _) if shifts.len() == axes.len() => {
            (x, shifts.ints()?, axes.ints()?)
        }
        (([x], []), [] | [_]) => {
            let row = program.reshape(x, &[x.len() as i64])?;
            let row = rolled(program, &row, 0, call.args.int(0)?)?;
            return Ok(vec![program.reshape(&row, x.dims())?]);
        }
        (([x], []), [shift, axes @ ..]) => (x, vec![*shift; axes.len()], axes.to_vec()),
        _ => return Err(OpError::shapes("a shift for each axis", call.inputs)),
    };
    // The shifts of an axis that is listed more than once add up.
    let mut totals = vec![0_i128; x.rank()];
    for (shift, axis) in shifts.into_iter().zip(axes) {
        totals[axis_of(x, axis)?.0] += i128::from(shift);
    }
    let mut y = x.clone();
    for ((axis, total), &dim) in (0..).zip(totals).zip(x.dims()) {
        y = rolled(program, &y, axis, total.checked_rem(dim.into()).unwrap_or(0) as i64)?;
    }
    Ok(vec![y])
}

pub(super) fn reverse_sequence(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, lengths] = call.exactly()?;
    let ((time, steps), (batch, rows)) =
        (axis_of(x, call.args.int(0)?)?, axis_of(x, call.args.int_or(1, 0))?);
    if time == batch {
        return Err(OpError::argument("the batch's axis", batch, "other than the sequence's"));
    } else if lengths.dims() != [rows] {
        return Err(OpError::shapes("a length for each row of the batch", call.inputs));
    }
    let lengths = as_indices(program, lengths)?;
    let mut step = program.step();
    let (lengths, sources) = (step.read::<i64>(&lengths)?, step.write::<i64>(&[rows, steps])?);
    let [sources] = step.run(move |io| {
        for (row, &len) in io.write(sources).chunks_exact_mut(steps as usize).zip(io.read(lengths))
        {
            if !(0..=steps).contains(&len) {
                return Err(OpError::argument("a length", len, "from 0 to that of the axis"));
            }
            (0..)
                .zip(row)
                .for_each(|(at, source)| *source = if at < len { len - 1 - at } else { at });
        }
        Ok(())
    })?;
    let time = time + usize::from(time < batch);
    let x = program.move_axis(x, batch, 0)?;
    let y = take(program, [&x, &sources], time, 1)?;
    Ok(vec![program.move_axis(&y, 0, batch)?])
}
