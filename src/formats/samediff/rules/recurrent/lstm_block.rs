//! `lstmBlock`: an `lstmBlockCell` for each step of a sequence.

use alloc::{vec, vec::Vec};

use super::lstm_cell::lstm_cell;
use crate::{
    formats::samediff::rules::{
        Outputs,
        shaping::{stack, unstack},
    },
    ops::{Call, OpError, Program, Tensor},
};

/// As upstream, it runs every step, whatever length the first input gives.
pub(super) fn lstm_block(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [_, x, ..] = call.exactly::<9>()?;
    let time = match call.args.int_or(1, 0) {
        0 => 0,
        1 => 2,
        2 => 1,
        layout => return Err(OpError::argument("the layout", layout, "0, 1 or 2")),
    };
    if x.rank() != 3 || x.dims()[time] == 0 {
        return Err(OpError::shapes("a sequence of rank 3 that has steps", [x]));
    }
    let (mut inputs, mut results) = (call.inputs[1..].to_vec(), vec![Vec::<Tensor>::new(); 7]);
    for step in unstack(program, x, time as i64)? {
        inputs[0] = step;
        let outputs = lstm_cell(&Call { inputs: &inputs, ..*call }, program)?;
        (inputs[1], inputs[2]) = (outputs[1].clone(), outputs[6].clone());
        results.iter_mut().zip(outputs).for_each(|(all, output)| all.push(output));
    }
    results.iter().map(|steps| stack(program, steps, time as i64)).collect()
}
