//! Vectors as sets.

use alloc::{vec, vec::Vec};

use crate::{
    array::room,
    formats::samediff::rules::{
        Outputs,
        indices::{check_index_dtype, known, take},
    },
    ops::{Call, OpError, Program, Tensor, typed::list, working::is_float},
};

/// For each element of a vector, bits that only equal elements share. NaN equals nothing.
fn keys(program: &Program<'_>, x: &Tensor) -> Result<Vec<Option<u64>>, OpError> {
    if x.rank() > 1 {
        return Err(OpError::shapes("a vector", [x]));
    }
    // Adding zero takes the sign off a zero.
    let of_float = |x: f64| (!x.is_nan()).then(|| (x + 0.).to_bits());
    Ok(match is_float(x.dtype()) {
        true => room::collect(known(program, x)?.into_iter().map(of_float))?,
        false => room::collect(known(program, x)?.into_iter().map(Some))?,
    })
}

fn at(program: &mut Program<'_>, x: &Tensor, places: &[i64]) -> Result<Tensor, OpError> {
    let x = program.reshape(x, &[x.len() as i64])?;
    take(program, [&x, &list(places)?], 0, 0)
}

pub(super) fn unique_with_counts(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x] = call.exactly()?;
    check_index_dtype(call.args, x.len())?;
    let keys = keys(program, x)?;
    let mut sorted = room::collect(keys.iter().copied().zip(0_usize..))?;
    sorted.sort_unstable();
    let (mut firsts, mut counts) = (Vec::new(), Vec::new());
    let mut groups: Vec<i64> = room::with_capacity(keys.len())?;
    for (place, &key) in keys.iter().enumerate() {
        let (_, first) = sorted[sorted.partition_point(|&(other, _)| other < key)];
        if key.is_none() || first == place {
            groups.push(firsts.len() as i64);
            room::push(&mut firsts, place as i64)?;
            room::push(&mut counts, 0)?;
        } else {
            groups.push(groups[first]);
        }
        counts[groups[place] as usize] += 1;
    }
    Ok(vec![at(program, x, &firsts)?, list(&groups)?, list(&counts)?])
}

pub(super) fn unique(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let mut outputs = unique_with_counts(call, program)?;
    outputs.pop();
    Ok(outputs)
}

pub(super) fn difference(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, unwanted] = call.exactly()?;
    check_index_dtype(call.args, x.len())?;
    if unwanted.dtype() != x.dtype() && !unwanted.is_empty() {
        return Err(OpError::DType { expected: "inputs of one dtype", found: unwanted.dtype() });
    }
    let mut unwanted = keys(program, unwanted)?;
    unwanted.sort_unstable();
    let is_kept = |key: &Option<u64>| key.is_none() || unwanted.binary_search(key).is_err();
    let kept = (0..).zip(keys(program, x)?).filter(|(_, key)| is_kept(key));
    let places = room::collect(kept.map(|(place, _)| place))?;
    Ok(vec![at(program, x, &places)?, list(&places)?])
}
