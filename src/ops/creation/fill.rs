//! Arrays of one value, which are broadcast views of it.

use alloc::{vec, vec::Vec};

use crate::{
    DType, NdArray,
    ops::{Args, Call, OpError, Program, Tensor, shaping::single_value},
};

pub(super) fn constant_as(call: &Call<'_>, value: u8) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    let dtype = call.args.dtypes.first().copied().unwrap_or(x.dtype());
    Ok(vec![Tensor::from(NdArray::scalar(value)?.cast(dtype)?).broadcast(x.dims())?])
}

pub(super) fn dtype(value: Option<DType>, args: &Args) -> DType {
    value.unwrap_or(if args.floats.is_empty() { DType::I32 } else { DType::F32 })
}

pub(super) fn fill(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([shape], value) = call.between(2)?;
    let value = match (value, &call.args.floats[..]) {
        ([value], _) => single_value(program, value, value.dtype())?,
        (_, &[value, ..]) => Tensor::scalar(value as f32)?,
        _ => {
            let value = call.args.int(0)?;
            let too_wide = |_| OpError::argument("the value", value, "an int32");
            Tensor::scalar(i32::try_from(value).map_err(too_wide)?)?
        }
    };
    Ok(vec![value.broadcast(&shape.ints()?)?])
}
