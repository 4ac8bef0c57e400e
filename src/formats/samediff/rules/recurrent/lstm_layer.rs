//! `lstmLayer`: its layouts, directions and optional inputs.

use alloc::vec::Vec;

use super::{
    Outputs,
    activation::Activation,
    check_dims, dtype_of,
    lstm_pass::{Cell, Pass},
};
use crate::{
    formats::samediff::rules::{
        elementwise::add,
        shaping::{concat, stack},
    },
    ops::{Args, Call, OpError, Program, Tensor},
};

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
    Summed,
    Joined,
    Stacked,
}

/// The permutations from the op's layout to `[time, batch, features]`, and back.
type Layout = [[i64; 3]; 2];

fn arrangement(args: &Args) -> Result<(Layout, Direction), OpError> {
    use Direction::*;
    let (layout, code) = (args.int(0)?, args.int(1)?);
    let direction = usize::try_from(code).ok();
    let direction =
        direction.and_then(|it| [Forward, Backward, Summed, Joined, Stacked].get(it).copied());
    let direction =
        direction.ok_or_else(|| OpError::argument("the direction", code, "from 0 to 4"))?;
    let layout = match (layout, direction == Stacked) {
        (0, false) | (3, true) => [[0, 1, 2]; 2],
        (1, false) => [[1, 0, 2]; 2],
        (2, false) => [[2, 0, 1], [1, 2, 0]],
        _ => {
            return Err(OpError::argument(
                "the layout",
                layout,
                "3 in direction 4, else 0, 1 or 2",
            ));
        }
    };
    Ok((layout, direction))
}

fn cell(args: &Args) -> Result<Cell, OpError> {
    let clip = match args.float_or(0, 0.) {
        0. => f64::INFINITY,
        clip if clip > 0. => clip,
        clip => return Err(OpError::argument("the cell clip", clip, "0 or more")),
    };
    let mut next = 1;
    let mut activation = |index| Activation::from_code(args.int(index)?, args, &mut next);
    Ok(Cell { gate: activation(2)?, candidate: activation(3)?, output: activation(4)?, clip })
}

pub(super) fn lstm_layer(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let flag = |index| call.args.bool_or(index, false);
    let (count, found) = (3 + (0..5).filter(|&index| flag(index)).count(), call.inputs.len());
    if found != count {
        return Err(OpError::InputCount { min: count, max: count, found });
    } else if !(5..8).any(flag) {
        return Err(OpError::argument("the choice of outputs", [false; 3], "at least one"));
    }
    let ([input, input_weights, recurrent_weights], rest) = call.between(8)?;
    let mut rest = rest.iter();
    let [bias, lengths, h, c, peepholes] =
        [0, 1, 2, 3, 4].map(|index| if flag(index) { rest.next() } else { None });
    let (([to_time_major, back], direction), cell) = (arrangement(call.args)?, cell(call.args)?);
    let dtype = dtype_of(input, input_weights)?;

    let (&[_, _, _], &[.., units, _]) = (input.dims(), recurrent_weights.dims()) else {
        return Err(OpError::shapes(
            "x of rank 3 and recurrent weights",
            [input, recurrent_weights],
        ));
    };
    let x = &input.permute(&to_time_major)?;
    let (batch, features, gates) = (x.dims()[1], x.dims()[2], units.saturating_mul(4));
    let is_both = !matches!(direction, Direction::Forward | Direction::Backward);
    let expected: [(_, &[i64], _); 6] = [
        (Some(recurrent_weights), &[2, units, gates], "recurrent weights [(2), n, 4n]"),
        (Some(input_weights), &[2, features, gates], "input weights [(2), in, 4n]"),
        (bias, &[2, gates], "a bias [(2), 4n]"),
        (h, &[2, batch, units], "a first h [(2), b, n]"),
        (c, &[2, batch, units], "a first c [(2), b, n]"),
        (peepholes, &[2, units.saturating_mul(3)], "peepholes [(2), 3n]"),
    ];
    for (tensor, dims, what) in expected {
        tensor.map_or(Ok(()), |it| check_dims(it, &dims[usize::from(!is_both)..], what))?;
    }
    lengths.map_or(Ok(()), |lengths| check_dims(lengths, &[batch], "lengths [b]"))?;

    let mut run = |is_backward: bool| {
        let own = |it: &Tensor| match is_both {
            true => it.slice_axis(0, i64::from(is_backward)),
            false => Ok(it.clone()),
        };
        let optional = |it: Option<&Tensor>| it.map(own).transpose();
        let pass = Pass {
            x,
            input_weights: own(input_weights)?,
            recurrent_weights: own(recurrent_weights)?,
            bias: optional(bias)?,
            lengths,
            states: [optional(h)?, optional(c)?],
            peepholes: optional(peepholes)?,
            is_backward,
            is_end_aligned: direction == Direction::Backward,
        };
        with_float!(dtype, T => pass.run::<T>(program, cell))
    };
    let first = run(direction == Direction::Backward)?;
    let second = is_both.then(|| run(true)).transpose()?;

    let mut outputs = Vec::new();
    for index in (0..3).filter(|index| flag(5 + index)) {
        let both = second.as_ref().map(|second| [first[index].clone(), second[index].clone()]);
        outputs.push(match (index, both, direction) {
            (0, None, _) => first[0].permute(&back)?,
            (0, Some([a, b]), Direction::Summed) => add(program, &a, &b)?.permute(&back)?,
            (0, Some(both), Direction::Stacked) => stack(program, &both, 1)?,
            (0, Some(both), _) => concat(program, &both, 2)?.permute(&back)?,
            (_, Some(both), _) => stack(program, &both, 0)?,
            (_, None, _) => first[index].clone(),
        });
    }
    Ok(outputs)
}
