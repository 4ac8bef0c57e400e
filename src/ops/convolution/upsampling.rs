//! Repeating each cell of an image.

use alloc::vec;

use super::{
    Outputs,
    geometry::{Channels, positive},
};
use crate::{
    array::Slice,
    ops::{Call, Program},
};

pub(super) fn upsampling(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x] = call.exactly()?;
    let (down, across) = (call.args.int(0)?, call.args.int(1)?);
    let (down, across) = (positive("a factor", down)?, positive("a factor", across)?);
    let channels = if call.args.int_or(2, 0) == 0 { Channels::Last } else { Channels::First };
    let x = channels.to_last(x, 2)?;
    let [batch, height, width, depth] = [0, 1, 2, 3].map(|axis| x.dims()[axis]);
    let repeated = x
        .slice(&[Slice::ALL, Slice::ALL, Slice::NewAxis, Slice::ALL, Slice::NewAxis])?
        .broadcast(&[batch, height, down, width, across, depth])?;
    let y = program.reshape(&repeated, &[batch, height * down, width * across, depth])?;
    Ok(vec![channels.restore(&y)?])
}
