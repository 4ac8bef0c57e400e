//! Branches and loops.
//!
//! They run their bodies in the same program. So a plan follows the branch that shapes decide on,
//! and unrolls a loop whose count they settle. A condition on other values leaves a run unplanned.

use alloc::vec::Vec;

use super::common::{joined, scalar};
use crate::{
    DType, NdArray,
    formats::onnx::{
        site::Site,
        step::{Body, Call, Outcome, Rule, several},
        tensor::Declaration,
    },
    ir::Element,
    ops::{OpError, Program, Tensor},
};

/// The rule of a node whose problems keep it from ever running.
fn refused() -> Rule {
    several(|_, _| Ok(Vec::new()))
}

/// Makes what a body captures inputs of its node, and gives their places.
fn capture(site: &mut Site<'_>, body: &Body) -> core::ops::Range<usize> {
    let start = site.inputs.len();
    site.inputs.extend(body.captures.iter().copied().map(Some));
    start..site.inputs.len()
}

fn only<T: Element>(program: &mut Program<'_>, x: &Tensor) -> Outcome<T> {
    scalar(program, x)?.first()
}

pub fn branch(site: &mut Site<'_>) -> Rule {
    let [Some(otherwise), Some(then)] = ["else_branch", "then_branch"].map(|it| site.body(it))
    else {
        return refused();
    };
    let outputs = site.is_read.len();
    if [&otherwise, &then].iter().any(|body| body.input_count != 0 || body.outputs.len() != outputs)
    {
        site.invalid("each branch must have no inputs, and as many outputs as the node");
    }
    let branches = [otherwise, then].map(|body| (capture(site, &body), body));
    several(move |program, call| {
        let (captures, body) = &branches[usize::from(only::<bool>(program, &call[0])?)];
        body.run(program, [&[], &call.inputs[captures.clone()]], call.turn)
    })
}

pub fn repeat(site: &mut Site<'_>) -> Rule {
    let Some(body) = site.body("body") else { return refused() };
    site.inputs.resize(site.inputs.len().max(2), None);
    let given = site.inputs.len();
    if body.input_count != given || body.outputs.len() < given.max(site.is_read.len() + 2) - 1 {
        site.invalid("its body must take a count, a condition and its values, and give them back");
    }
    capture(site, &body);
    several(move |program, call| run_loop(program, call, &body))
}

fn run_loop(program: &mut Program<'_>, call: &Call<'_>, body: &Body) -> Outcome<Vec<Tensor>> {
    let (given, captures) = call.inputs.split_at(body.input_count);
    let turns = call.get(0).map_or(Ok(i64::MAX), |count| only(program, count))?;
    // The count of turns, the condition, and the values that are carried from turn to turn.
    let mut state = given.to_vec();
    state[1].get_or_insert(Tensor::scalar(true)?);
    let scanned = &body.outputs[given.len() - 1..];
    let mut scans: Vec<Vec<Tensor>> = scanned.iter().map(|_| Vec::new()).collect();
    let mut scanned_bytes = 0;
    for turn in 0..turns {
        // Without a condition of the node's own, that of the body is not looked at.
        if let (Some(_), Some(condition)) = (call.get(1), &state[1])
            && !only::<bool>(program, condition)?
        {
            break;
        }
        (call.turn)(program)?;
        state[0] = Some(Tensor::scalar(turn)?);
        let mut results = body.run(program, [&state, captures], call.turn)?.into_iter();
        state[1..].fill_with(|| results.next());
        for (scan, row) in scans.iter_mut().zip(results) {
            scanned_bytes += (row.byte_len() + Tensor::WINDOW_BYTES) as u64;
            program.check_room::<u8>(scanned_bytes)?;
            scan.push(program.expand(&row, 0..1)?);
        }
    }
    let mut outputs: Vec<Tensor> = state.into_iter().skip(2).flatten().collect();
    for (rows, (_, declared)) in scans.iter().zip(scanned) {
        outputs.push(if rows.is_empty() { no_rows(declared)? } else { joined(program, rows, 0)? });
    }
    Ok(outputs)
}

/// What a loop that never ran has gathered. Only the body's declaration can say what a row is.
fn no_rows(Declaration { dtype, dims, .. }: &Declaration) -> Result<Tensor, OpError> {
    let dims = [0].into_iter().chain(dims.iter().flatten().map(|&dim| dim.max(0)));
    Ok(NdArray::zeros(dtype.unwrap_or(DType::F32), &dims.collect::<Vec<_>>())?.into())
}
