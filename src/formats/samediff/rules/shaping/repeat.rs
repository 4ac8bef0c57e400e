//! `tile` and `broadcast_to`.

use alloc::{vec, vec::Vec};

use super::operands::list_or;
use crate::{
    ir::{Broadcast, Repeat},
    ops::{Call, OpError, Program, Tensor},
};

pub(super) fn tile(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let (([x], repeats), listed) = (call.between(2)?, &call.args.ints);
    let repeats = list_or(program, if listed.len() == x.rank() { &[] } else { repeats }, listed)?;
    Ok(vec![program.emit(Repeat::Whole, &[x, &repeats])?])
}

pub(super) fn broadcast_to(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let [x, dims] = call.exactly()?;
    let dims = program.as_list(dims)?;
    Ok(vec![program.emit(Broadcast, &[x, &dims])?])
}
