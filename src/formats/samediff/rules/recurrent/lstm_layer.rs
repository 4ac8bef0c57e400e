//! `lstmLayer`: its layouts, directions and optional inputs.

use alloc::vec::Vec;

use super::{Outputs, check_dims, dtype_of, optional};
use crate::{
    DType,
    formats::samediff::rules::{
        elementwise::add,
        linear::product,
        shaping::{concat, stack},
    },
    ir::{Anchor, Direction, Gate, GateFunction, Lstm, Product, Recurrence},
    ops::{Args, Call, OpError, Program, Tensor},
};

/// The way through time, or what is done with the results of both ways.
#[derive(Clone, Copy, PartialEq)]
enum Passes {
    Forward,
    Backward,
    Summed,
    Joined,
    Stacked,
}

/// The permutations from the op's layout to `[time, batch, features]`, and back.
type Layout = [[usize; 3]; 2];

fn arrangement(args: &Args) -> Result<(Layout, Passes), OpError> {
    use Passes::*;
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

/// The activation with this code. Its parameters are the float arguments from `next` on, which it
/// moves past them.
fn activation(code: i64, args: &Args, next: &mut usize) -> Result<Gate, OpError> {
    use GateFunction::*;
    let mut take = || args.float(core::mem::replace(next, *next + 1));
    let (function, alpha, beta) = match code {
        0 => (Tanh, 0., 0.),
        1 => (Relu, 0., 0.),
        2 => (Sigmoid, 0., 0.),
        3 => (Affine, take()?, take()?),
        4 => (LeakyRelu, take()?, 0.),
        5 => (ThresholdedRelu, take()?, 0.),
        6 => (ScaledTanh, take()?, take()?),
        7 => (HardSigmoid, 0.2, 0.5),
        8 => (Elu, take()?, 0.),
        9 => (Softsign, 0., 0.),
        10 => (Softplus, 0., 0.),
        _ => return Err(OpError::argument("an activation", code, "from 0 to 10")),
    };
    Ok(Gate::new(function, alpha, beta))
}

/// The op for the forward direction.
fn cell(args: &Args) -> Result<Lstm, OpError> {
    let cell_clip = match args.float_or(0, 0.) {
        0. => f64::INFINITY,
        clip if clip > 0. => clip,
        clip => return Err(OpError::argument("the cell clip", clip, "0 or more")),
    };
    let mut next = 1;
    let mut take = |index| activation(args.int(index)?, args, &mut next);
    let recurrence = Recurrence { gate: take(2)?, candidate: take(3)?, ..Recurrence::USUAL };
    Ok(Lstm { recurrence, output: take(4)?, cell_clip })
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
    let x = &program.permute(input, to_time_major)?;
    let (batch, features, gates) = (x.dims()[1], x.dims()[2], units.saturating_mul(4));
    let is_both = !matches!(direction, Passes::Forward | Passes::Backward);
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
        let mut own = |it: &Tensor| match is_both {
            true => program.index(it, 0, is_backward.into()),
            false => Ok(it.clone()),
        };
        let (input_weights, weights) = (own(input_weights)?, own(recurrent_weights)?);
        let [bias, h, c, peepholes] =
            [bias, h, c, peepholes].map(|it| it.map(&mut own).transpose());
        let inflow = product(program, [x, &input_weights], Product::MATRICES, bias?.as_ref())?;
        let mut inputs = Vec::new();
        for input in [Some(inflow), Some(weights), h?, c?, peepholes?] {
            inputs.push(optional(program, input.as_ref(), dtype)?);
        }
        inputs.push(optional(program, lengths, DType::I64)?);
        let recurrence = Recurrence {
            direction: if is_backward { Direction::Backward } else { Direction::Forward },
            anchor: if is_backward && !is_both { Anchor::End } else { Anchor::Start },
            ..cell.recurrence
        };
        program.emit_all(Lstm { recurrence, ..cell }, &inputs.iter().collect::<Vec<_>>())
    };
    let first = run(direction == Passes::Backward)?;
    let second = is_both.then(|| run(true)).transpose()?;

    let mut outputs = Vec::new();
    for index in (0..3).filter(|index| flag(5 + index)) {
        let both = second.as_ref().map(|second| [first[index].clone(), second[index].clone()]);
        outputs.push(match (index, both, direction) {
            (0, None, _) => program.permute(&first[0], back)?,
            (0, Some([a, b]), Passes::Summed) => {
                add(program, &a, &b).and_then(|all| program.permute(&all, back))?
            }
            (0, Some(both), Passes::Stacked) => stack(program, &both, 1)?,
            (0, Some(both), _) => {
                concat(program, &both, 2).and_then(|all| program.permute(&all, back))?
            }
            (_, Some(both), _) => stack(program, &both, 0)?,
            (_, None, _) => first[index].clone(),
        });
    }
    Ok(outputs)
}
