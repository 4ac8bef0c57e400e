//! `onehot`.

use alloc::{vec, vec::Vec};

use super::transfer::Blocks;
use crate::{
    DType,
    array::{Window, engine},
    formats::samediff::rules::shaping::{single_int, value_or},
    ops::{Args, Call, OpError, Program, Tensor},
    shape::axes::position,
};

pub(super) fn dtype(args: &Args) -> DType {
    args.dtypes.first().copied().unwrap_or(DType::F32)
}

pub(super) fn onehot(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let (([indices], optional), args) = (call.between(4)?, call.args);
    let depth = match optional {
        // ND4J's importer leaves the argument at 0 where the depth is an input.
        [depth, ..] if args.int_or(1, 0) <= 0 => single_int(depth)?,
        _ => args.int(1)?,
    };
    if depth < 0 {
        return Err(OpError::argument("the depth", depth, "at least 0"));
    }
    let (axis, dtype) = (position(args.int_or(0, -1), indices.rank() + 1)?, dtype(args));
    let on = value_or(program, optional.get(1), args.float_or(0, 1.), dtype)?;
    let off = value_or(program, optional.get(2), args.float_or(1, 0.), dtype)?;
    let (outer, inner) = indices.dims().split_at(axis);
    let whole = Window::dense(dtype, &[outer, &[depth], inner].concat())?;
    let pitch: i64 = inner.iter().product();
    let element = Window::dense(dtype, &[])?;
    let blocks = Blocks { to: element.clone(), from: element };

    let mut step = program.step();
    let indices = step.read::<i64>(indices)?;
    let (on, off) = (step.read_strided(&on), step.read_strided(&off));
    let result = step.write_as(dtype, whole.dims())?;
    let [result] = step.run(move |io| {
        let mut result = io.target(result);
        engine::copy(result.through(&whole, 0)?.into(), io.source(off))?;
        let hot = (0..).zip(io.read(indices)).filter(|(_, index)| (0..depth).contains(index));
        let place = |nth: i64, index: i64| (nth / pitch * depth + index) * pitch + nth % pitch;
        let mut shifts = hot.map(|(nth, &index)| (place(nth, index) as isize, 0));
        Ok(blocks.transfer(result, io.source(on), &mut shifts)?)
    })?;
    Ok(vec![result])
}
