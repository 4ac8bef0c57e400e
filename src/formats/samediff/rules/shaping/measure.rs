//! Ops whose results follow from dims alone, and so are known while planning.

use alloc::{vec, vec::Vec};

use super::operands::axis_of;
use crate::{
    DType, NdArray,
    array::Conversion,
    ir::{Reduce, Reduction, ShapeOf},
    ops::{Args, Call, OpError, Program, Tensor},
};

/// A count in a dtype that must hold it.
fn counted(count: i64, dtype: DType) -> Result<Tensor, OpError> {
    Ok(NdArray::scalar(count)?.convert(dtype, Conversion::Checked)?.into())
}

pub(super) fn shape_dtype(args: &Args) -> Result<DType, OpError> {
    let code = args.int_or(0, DType::I64.code().into());
    let dtype = i32::try_from(code).ok().and_then(|code| DType::from_code(code).ok());
    let dtype = dtype.ok_or_else(|| OpError::argument("the dtype", code, "the number of a dtype"));
    Ok(args.dtype_or(dtype?))
}

pub(super) fn shape_of(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    let dtype = shape_dtype(call.args)?;
    let dims = NdArray::from_slice(&[x.rank() as i64], x.dims())?.cast(dtype)?;
    if dims.cast(DType::I64)?.as_slice::<i64>()? != x.dims() {
        let value = format_args!("{dtype} for {:?}", x.dims());
        return Err(OpError::argument("the dtype", value, "one that holds every dim"));
    }
    Ok(vec![program.emit(ShapeOf, &[x])?])
}

pub(super) fn size(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    counted(x.len() as i64, call.args.dtype_or(DType::I64))?;
    let dims = program.emit(ShapeOf, &[x])?;
    Ok(vec![program.emit(Reduce::new(Reduction::Product, 1, false), &[&dims])?])
}

pub(super) fn size_at(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    let (axis, dim) = axis_of(x, call.args.int(0)?)?;
    counted(dim, call.args.dtype_or(DType::I64))?;
    let dims = program.emit(ShapeOf, &[x])?;
    Ok(vec![program.index(&dims, 0, axis as i64)?])
}

pub(super) fn rank(call: &Call<'_>, _: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x] = call.exactly()?;
    Ok(vec![counted(x.rank() as i64, call.args.dtype_or(DType::I32))?])
}
