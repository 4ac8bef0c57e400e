//! Operators that give dims, or give the same elements other dims or another order.

use alloc::vec;

use super::common::{bits, channels_first, channels_last, joined, listed, places, vector, with};
use crate::{
    formats::onnx::{
        site::Site,
        step::{Outcome, Rule, single},
    },
    ir::{
        Binary, BlockLayout, Broadcast, DepthToSpace, ExpandDims, Flatten, Reduce, Reduction,
        Repeat, Reshape, Select, ShapeOf, SpaceToDepth, Squeeze,
    },
    ops::{OpError, Program, Tensor, typed::list},
    shape::axes::position,
};

pub fn identity(_: &mut Site<'_>) -> Rule {
    single(|_, call| Ok(call[0].clone()))
}

pub fn shape(site: &mut Site<'_>) -> Rule {
    let range = (site.int("start").unwrap_or(0), site.int("end"));
    single(move |program, call| {
        let dims = program.emit(ShapeOf, &[&call[0]])?;
        if range == (0, None) { Ok(dims) } else { program.narrow(&dims, 0, range) }
    })
}

pub fn size(_: &mut Site<'_>) -> Rule {
    single(|program, call| {
        let dims = program.emit(ShapeOf, &[&call[0]])?;
        program.emit(Reduce::new(Reduction::Product, 1, false), &[&dims])
    })
}

/// The list, with each entry that equals `open` replaced by the one of `own` at its place.
fn filled_from(program: &mut Program<'_>, [dims, own]: [&Tensor; 2], open: f64) -> Outcome {
    let is_open = with(program, Binary::Equal, dims, open)?;
    program.emit(Select, &[own, dims, &is_open])
}

/// Unless zeros are allowed, a dim of 0 stands for the input's at that place.
pub fn reshape(site: &mut Site<'_>) -> Rule {
    let copies_dims = !site.flag("allowzero", false);
    single(move |program, call| {
        let (x, mut dims) = (&call[0], vector(program, &call[1])?);
        crate::array::check_rank(dims.len())?;
        if copies_dims && !dims.is_empty() && dims.ints().map_or(true, |dims| dims.contains(&0)) {
            let own = [program.emit(ShapeOf, &[x])?, list(&vec![0; dims.len()])?];
            let own = joined(program, &own, 0)?;
            let own = program.narrow(&own, 0, (0, Some(dims.len() as i64)))?;
            dims = filled_from(program, [&dims, &own], 0.)?;
        }
        program.emit(Reshape, &[x, &dims])
    })
}

pub fn flatten(site: &mut Site<'_>) -> Rule {
    let axis = site.int("axis").unwrap_or(1);
    single(move |program, call| {
        let rank = call[0].rank();
        let axis = if axis == rank as i64 { rank } else { position(axis, rank)? };
        program.emit(Flatten { axis: axis as u32 }, &[&call[0]])
    })
}

pub fn squeeze(site: &mut Site<'_>) -> Rule {
    let axes = site.ints("axes");
    single(move |program, call| {
        let x = &call[0];
        let axes = match listed(&axes, call.get(1))? {
            Some(axes) if !axes.is_empty() || call.get(1).is_some() => {
                bits(places(&axes, x.rank())?)
            }
            _ => bits((0..x.rank()).filter(|&axis| x.dims()[axis] == 1)),
        };
        program.emit(Squeeze { axes }, &[x])
    })
}

pub fn unsqueeze(site: &mut Site<'_>) -> Rule {
    let axes = site.ints("axes");
    if axes.is_none() && site.inputs.get(1).is_none_or(Option::is_none) {
        site.invalid("it has no axes");
    }
    single(move |program, call| {
        let axes = listed(&axes, call.get(1))?.unwrap_or_default();
        let rank = call[0].rank() + axes.len();
        crate::array::check_rank(rank)?;
        program.emit(ExpandDims { axes: bits(places(&axes, rank)?) }, &[&call[0]])
    })
}

pub fn transpose(site: &mut Site<'_>) -> Rule {
    let order = site.ints("perm");
    single(move |program, call| {
        let x = &call[0];
        match &order {
            None => program.permute(x, (0..x.rank()).rev()),
            Some(order) if order.len() == x.rank() => program.permute(x, places(order, x.rank())?),
            Some(order) => Err(OpError::argument("perm", order, "as long as the input's rank")),
        }
    })
}

/// The input and the listed dims are broadcast with each other.
pub fn expand(_: &mut Site<'_>) -> Rule {
    single(|program, call| {
        let dims = vector(program, &call[1])?;
        let rank = dims.len().max(call[0].rank());
        crate::array::check_rank(rank)?;
        let x = program.expand(&call[0], 0..rank - call[0].rank())?;
        let dims = match rank - dims.len() {
            0 => dims,
            lacking => joined(program, &[list(&vec![1; lacking])?, dims], 0)?,
        };
        let own = program.emit(ShapeOf, &[&x])?;
        let dims = filled_from(program, [&dims, &own], 1.)?;
        program.emit(Broadcast, &[&x, &dims])
    })
}

pub fn tile(_: &mut Site<'_>) -> Rule {
    single(|program, call| {
        let repeats = vector(program, &call[1])?;
        program.emit(Repeat::Whole, &[&call[0], &repeats])
    })
}

fn blocks(site: &mut Site<'_>) -> (u32, BlockLayout) {
    site.require("blocksize");
    let layouts = [("DCR", BlockLayout::CellByCell), ("CRD", BlockLayout::ChannelByChannel)];
    (site.size("blocksize", 1).unwrap_or(1), site.choice("mode", &layouts))
}

pub fn depth_to_space(site: &mut Site<'_>) -> Rule {
    let (size, layout) = blocks(site);
    single(move |program, call| {
        let x = channels_last(program, &call[0])?;
        let y = program
            .emit(DepthToSpace { size, layout }, &[&x])
            .map_err(|it| it.about(call.given()))?;
        channels_first(program, &y)
    })
}

pub fn space_to_depth(site: &mut Site<'_>) -> Rule {
    let (size, layout) = blocks(site);
    single(move |program, call| {
        let x = channels_last(program, &call[0])?;
        let mut y =
            program.emit(SpaceToDepth { size }, &[&x]).map_err(|it| it.about(call.given()))?;
        if layout == BlockLayout::ChannelByChannel {
            let by_cell = program.reshape_after(&y, 3, &[i64::from(size).pow(2), -1])?;
            let by_channel = program.move_axis(&by_cell, 3, 4)?;
            y = program.reshape_after(&by_channel, 3, &[-1])?;
        }
        channels_first(program, &y)
    })
}
