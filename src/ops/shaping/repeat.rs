//! `tile` and `broadcast_to`.

use alloc::{vec, vec::Vec};

use super::operands::{input_or, zeros};
use crate::{
    array::Slice,
    ops::{Call, OpError, Program, Tensor},
};

pub(super) fn tile(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], repeats) = call.between(2)?;
    let listed = &call.args.ints;
    let repeats = input_or(if listed.len() == x.rank() { &[] } else { repeats }, listed)?;
    let pairs = x.dims().iter().copied().zip(repeats.iter().copied());
    let tiled = pairs.clone().map(|(dim, times)| dim.checked_mul(times).filter(|_| times >= 0));
    let Some(dims) = tiled.collect::<Option<Vec<_>>>().filter(|_| repeats.len() == x.rank()) else {
        let value = format_args!("{repeats:?} for {:?}", x.dims());
        return Err(OpError::argument("the list of repeats", value, "a count for each axis"));
    };
    if dims.contains(&0) {
        return Ok(vec![zeros(x.dtype(), &dims)?]);
    }
    // Each repeat is a broadcast axis before its own. Dims of 1 are left out to keep the rank low.
    let (mut slices, mut spread) = (Vec::new(), Vec::new());
    for (dim, times) in pairs {
        slices.extend((times > 1).then_some(Slice::NewAxis));
        slices.push(if dim > 1 { Slice::ALL } else { Slice::Index(0) });
        spread.extend([times, dim].into_iter().filter(|&dim| dim > 1));
    }
    Ok(vec![program.reshape(&x.slice(&slices)?.broadcast(&spread)?, &dims)?])
}

pub(super) fn broadcast_to(call: &Call<'_>, _: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x, shape] = call.exactly()?;
    Ok(vec![x.broadcast(&shape.ints()?)?])
}
