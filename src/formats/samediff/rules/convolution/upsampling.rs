//! Repeating each cell of an image.

use alloc::vec;

use super::{
    Outputs,
    geometry::{Channels, positive},
};
use crate::{
    ir::Repeat,
    ops::{Call, Program, typed::list},
};

pub(super) fn upsampling(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x] = call.exactly()?;
    let (down, across) = (call.args.int(0)?, call.args.int(1)?);
    let (down, across) = (positive("a factor", down)?, positive("a factor", across)?);
    let channels = if call.args.int_or(2, 0) == 0 { Channels::Last } else { Channels::First };
    let x = channels.to_last(program, x, 2)?;
    let y = program.emit(Repeat::Elements, &[&x, &list(&[1, down.into(), across.into(), 1])?])?;
    Ok(vec![channels.restore(program, &y)?])
}
