//! Moving blocks of cells between the spatial axes and the channels.

use alloc::vec;

use super::{
    Outputs,
    geometry::{Channels, positive},
};
use crate::{
    ir::{BlockLayout, DepthToSpace, SpaceToDepth},
    ops::{Call, Program, typed::Perform},
};

pub(super) fn depth_to_space(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    move_blocks(call, program, |size| DepthToSpace { size, layout: BlockLayout::CellByCell })
}

pub(super) fn space_to_depth(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    move_blocks(call, program, |size| SpaceToDepth { size })
}

fn move_blocks<O: Perform>(
    call: &Call<'_>,
    program: &mut Program<'_>,
    op: fn(u32) -> O,
) -> Outputs {
    let ([input], size) = (call.exactly()?, positive("the side of a block", call.args.int(0)?)?);
    let channels = Channels::from_arg(call.args, 1);
    let x = channels.to_last(program, input, 2)?;
    let y = program.emit(op(size), &[&x]).map_err(|error| error.about([input]))?;
    Ok(vec![channels.restore(program, &y)?])
}
