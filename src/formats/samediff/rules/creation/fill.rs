//! Arrays of one value, which are broadcast views of it.

use alloc::{vec, vec::Vec};

use crate::{
    DType, NdArray,
    formats::samediff::rules::shaping::filler,
    ir::Broadcast,
    ops::{Args, Call, OpError, Program, Tensor},
};

pub(super) fn constant_as(
    call: &Call<'_>,
    program: &mut Program<'_>,
    value: u8,
) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    let dtype = call.args.dtype_or(x.dtype());
    Ok(vec![program.broadcast_like(&NdArray::scalar(value)?.cast(dtype)?.into(), x)?])
}

pub(super) fn dtype(value: Option<DType>, args: &Args) -> DType {
    let of_argument = if args.floats.is_empty() { DType::I32 } else { DType::F32 };
    args.dtypes.first().copied().or(value).unwrap_or(of_argument)
}

pub(super) fn fill(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([shape], value) = call.between(2)?;
    let dtype = dtype(value.first().map(Tensor::dtype), call.args);
    let value = match (value, &call.args.floats[..]) {
        ([value], _) => value.clone(),
        (_, &[value, ..]) => Tensor::scalar(value)?,
        _ => Tensor::scalar(call.args.int(0)?)?,
    };
    let (value, dims) = (filler(program, &value, dtype)?, program.as_list(shape)?);
    Ok(vec![program.emit(Broadcast, &[&value, &dims])?])
}
