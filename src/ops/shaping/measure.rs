//! Ops whose results follow from dims alone, and so are known while planning.

use alloc::{vec, vec::Vec};

use super::operands::axis_of;
use crate::{
    DType, NdArray,
    ops::{Args, Call, OpError, Program, Tensor},
};

pub(super) fn shape_dtype(args: &Args) -> Result<DType, OpError> {
    let code = args.int_or(0, DType::I64.code().into());
    let dtype = i32::try_from(code).ok().and_then(|code| DType::from_code(code).ok());
    dtype.ok_or_else(|| OpError::argument("the dtype", code, "the number of a dtype"))
}

pub(super) fn shape_of(call: &Call<'_>, _: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    let dtype = shape_dtype(call.args)?;
    let dims = NdArray::from_slice(&[x.rank() as i64], x.dims())?.cast(dtype)?;
    if dims.cast(DType::I64)?.as_slice::<i64>()? != x.dims() {
        let value = format_args!("{dtype} for {:?}", x.dims());
        return Err(OpError::argument("the dtype", value, "one that holds every dim"));
    }
    Ok(vec![dims.into()])
}

pub(super) fn size(call: &Call<'_>, _: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    Ok(vec![Tensor::scalar(x.len() as i64)?])
}

pub(super) fn size_at(call: &Call<'_>, _: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    let (_, dim) = axis_of(x, call.args.int(0)?)?;
    Ok(vec![Tensor::scalar(dim)?])
}

pub(super) fn rank(call: &Call<'_>, _: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    Ok(vec![Tensor::scalar(x.rank() as i32)?])
}
