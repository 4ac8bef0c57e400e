//! `scatter_nd_update`.

use alloc::{vec, vec::Vec};

use super::{
    address::{Addressing, first_block, tuple_dims},
    transfer::Blocks,
};
use crate::{
    array::{Window, engine},
    ops::{Call, OpError, Program, Tensor},
};

pub(super) fn scatter_nd_update(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let [x, tuples, updates] = call.exactly()?;
    let (batch, length) = tuple_dims(x, tuples)?;
    if updates.dims() != [batch, &x.dims()[length..]].concat() {
        return Err(OpError::shapes("one update for each addressed slice", call.inputs));
    }
    let whole = Window::dense(x.dtype(), x.dims())?;
    let addressing = Addressing::new(&whole, 0..length);
    if x.is_empty() || updates.is_empty() {
        addressing.check_only(program, tuples)?;
        return Ok(vec![x.clone()]);
    }
    let updates = program.dense(updates, x.dtype())?;
    let block = first_block(&whole, 0..length)?;
    let (count, pitch) = (updates.len() / block.len(), block.len() as isize);
    let blocks = Blocks { to: block.clone(), from: block };

    let mut step = program.step();
    let tuples = step.read::<i64>(tuples)?;
    let (x, updates) = (step.read_strided(x), step.read_strided(&updates));
    let result = step.write_as(whole.dtype(), whole.dims())?;
    let [result] = step.run(move |io| {
        let (tuples, mut result) = (io.read(tuples), io.target(result));
        addressing.check(tuples)?;
        engine::copy(result.through(&whole, 0)?.into(), io.source(x))?;
        let mut shifts =
            (0..count).map(|nth| (addressing.shift(tuples, nth), nth as isize * pitch));
        Ok(blocks.transfer(result, io.source(updates), &mut shifts)?)
    })?;
    Ok(vec![result])
}
