//! The places of elements in their sorted rows.

use alloc::vec;

use crate::{
    formats::samediff::rules::{
        Outputs,
        indices::{as_indices, check_index_dtype, place, take},
        shaping::{axis_of, single_int},
    },
    ir::{Extreme, TopK},
    ops::{
        Call, OpError, Program, Tensor,
        typed::{list, working},
    },
};

/// The first `count` elements of each sorted row, and their indices.
fn first(program: &mut Program<'_>, x: &Tensor, order: Extreme, count: &Tensor) -> Outputs {
    let (x, count) = (program.cast(x, working(x.dtype()))?, program.as_list(count)?);
    program.emit_all(TopK { order }, &[&x, &count])
}

pub(super) fn top_k(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let ([x], count) = call.between(2)?;
    let count = match (count, &call.args.ints[..]) {
        ([count], _) => count.clone(),
        (_, [] | [_]) => list(&[call.args.int_or(0, 1)])?,
        // Releases of ND4J disagree on which of two is the count.
        (_, ints) => return Err(OpError::argument("the list of arguments", ints, "k alone")),
    };
    let (last, width) = axis_of(x, -1)?;
    check_index_dtype(call.args, width as usize)?;
    let sorted = first(program, x, Extreme::Largest, &count)?;
    if call.args.bools != [false] {
        return Ok(sorted);
    }
    let by_index = first(program, &sorted[1], Extreme::Smallest, &count)?;
    Ok(vec![take(program, [&sorted[0], &by_index[1]], last, last)?, by_index[0].clone()])
}

pub(super) fn nth_element(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, nth] = call.exactly()?;
    let (nth, (last, width)) = (single_int(nth)?, axis_of(x, -1)?);
    place(nth, width)?;
    let order = if call.args.int_or(0, 0) == 0 { Extreme::Smallest } else { Extreme::Largest };
    let sorted = first(program, x, order, &list(&[nth + 1])?)?;
    Ok(vec![program.index(&sorted[0], last, nth)?])
}

/// A target counts unless `k` scores are above its own, or its own is not finite.
pub(super) fn in_top_k(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let ([scores, targets], count) = call.between(3)?;
    let count = count.first().map_or_else(|| call.args.int(0), single_int)?;
    let width = match (scores.dims(), targets.dims()) {
        (&[rows, width], &[len]) if rows == len => width,
        _ => return Err(OpError::shapes("a matrix, and a target for each row", [scores, targets])),
    };
    let targets = as_indices(program, targets)?;
    let mut step = program.step();
    let verdicts = step.write::<bool>(targets.dims())?;
    let (scores, targets) = (step.read::<f64>(scores)?, step.read::<i64>(&targets)?);
    step.run_all(move |io| {
        for (row, (verdict, &target)) in
            io.write(verdicts).iter_mut().zip(io.read(targets)).enumerate()
        {
            let scores = &io.read(scores)[row * width as usize..][..width as usize];
            let own = scores[place(target, width)?];
            let above = scores.iter().filter(|&&score| score > own || score.is_nan()).count();
            *verdict = own.is_finite() && (above as i64) < count;
        }
        Ok(())
    })
}

pub(super) fn invert_permutation(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [order] = call.exactly()?;
    let &[len] = order.dims() else { return Err(OpError::shapes("a vector", [order])) };
    let order = as_indices(program, order)?;
    let mut step = program.step();
    let (order, inverse) = (step.read::<i64>(&order)?, step.write::<i64>(&[len])?);
    step.run_all(move |io| {
        let inverse = io.write(inverse);
        inverse.fill(-1);
        for (position, &index) in (0..).zip(io.read(order)) {
            if core::mem::replace(&mut inverse[place(index, len)?], position) >= 0 {
                return Err(OpError::argument("an index", index, "listed only once"));
            }
        }
        Ok(())
    })
}
