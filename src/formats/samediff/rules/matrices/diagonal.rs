//! Making, reading and replacing diagonals.

use alloc::vec;

use super::dims_of;
use crate::{
    formats::samediff::rules::{
        Outputs,
        shaping::{axis_of, single_int},
    },
    ir::{Band, Broadcast, Concat, Select, ShapeOf, StridedSlice},
    ops::{Call, OpError, Program, Tensor, typed::list},
};

pub(super) fn band(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let (x, counts) = match call.between(3)? {
        ([x], []) => (x, [call.args.int(0)?, call.args.int(1)?]),
        ([x], [below, above]) => (x, [single_int(below)?, single_int(above)?]),
        _ => return Err(OpError::InputCount { min: 3, max: 3, found: 2 }),
    };
    dims_of(x)?;
    let [below, above] = counts.map(|count| if count < 0 { i64::MAX } else { count });
    Ok(vec![program.emit(Band, &[x, &list(&[-below, above])?])?])
}

fn main_diagonal_alone(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
    program.emit(Band, &[x, &list(&[0, 0])?])
}

/// A square matrix for each row.
fn from_rows(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
    let (last, _) = axis_of(x, -1)?;
    let dims = program.emit(ShapeOf, &[x])?;
    let width = program.narrow(&dims, 0, (-1, None))?;
    let dims = program.emit(Concat { axis: 0 }, &[&dims, &width])?;
    let rows = program.expand(x, last..last + 1)?;
    let repeated = program.emit(Broadcast, &[&rows, &dims])?;
    main_diagonal_alone(program, &repeated)
}

/// A row for each matrix.
fn to_rows(program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
    let (batch, [height, width]) = dims_of(x)?;
    let flat = program.reshape_after(x, batch.len(), &[height.saturating_mul(width)])?;
    let entries = |whole: i64, own: i64| list(&[&vec![whole; batch.len()][..], &[own]].concat());
    let step = width.saturating_add(1);
    let (starts, steps) = (entries(0, 0)?, entries(1, step)?);
    let ends = entries(i64::MAX, height.min(width).saturating_mul(step))?;
    program.emit(StridedSlice::default(), &[&flat, &starts, &ends, &steps])
}

pub(super) fn spread(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x] = call.exactly()?;
    Ok(vec![from_rows(program, x)?])
}

pub(super) fn extract(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x] = call.exactly()?;
    Ok(vec![to_rows(program, x)?])
}

pub(super) fn replace(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, diagonals] = call.exactly()?;
    let (batch, [height, width]) = dims_of(x)?;
    if diagonals.dims() != [batch, &[height.min(width)]].concat() {
        return Err(OpError::shapes("a diagonal for each matrix", call.inputs));
    }
    let longer = batch.len() + usize::from(height <= width);
    let diagonals = program.cast(diagonals, x.dtype())?;
    let diagonals = program.expand(&diagonals, longer..longer + 1)?;
    let everywhere = program.broadcast_like(&Tensor::scalar(true)?, x)?;
    let is_on_diagonal = main_diagonal_alone(program, &everywhere)?;
    Ok(vec![program.emit(Select, &[&diagonals, x, &is_on_diagonal])?])
}

/// All the elements make one diagonal, and the result has the input's dims twice.
pub(super) fn spread_whole(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x] = call.exactly()?;
    let row = program.reshape(x, &[x.len() as i64])?;
    let matrix = from_rows(program, &row)?;
    Ok(vec![program.reshape(&matrix, &x.dims().repeat(2))?])
}

pub(super) fn extract_whole(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x] = call.exactly()?;
    let (dims, again) = x.dims().split_at(x.rank() / 2);
    if dims != again {
        return Err(OpError::shapes("the same dims twice", [x]));
    }
    let matrix = program.reshape(x, &[x.len().isqrt() as i64; 2])?;
    let row = to_rows(program, &matrix)?;
    Ok(vec![program.reshape(&row, dims)?])
}
