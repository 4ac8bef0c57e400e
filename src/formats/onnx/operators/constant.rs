//! Values that are stored in a node or made from a few numbers.

use alloc::vec::Vec;

use super::common::{expect_same_dtype, scalar, vector};
use crate::{
    DType, NdArray,
    formats::onnx::{
        site::Site,
        step::{Rule, single},
    },
    ir::{Broadcast, LastStep, Range},
    ops::{Tensor, working::is_float},
};

/// The value of a `Constant`. The attributes that hold strings or a sparse tensor are refused.
pub fn constant(site: &mut Site<'_>) -> Option<NdArray> {
    let values = [
        site.tensor("value").map(Ok),
        site.float("value_float").map(NdArray::scalar),
        site.int("value_int").map(NdArray::scalar),
        site.floats("value_floats").map(|all| NdArray::from_vec(&[all.len() as i64], all)),
        site.ints("value_ints").map(|all| NdArray::from_vec(&[all.len() as i64], all)),
    ];
    match <[_; 1]>::try_from(Vec::from_iter(values.into_iter().flatten())) {
        Ok([value]) => value.map_err(|error| site.invalid(error)).ok(),
        Err(_) => {
            site.invalid("it must have exactly one value");
            None
        }
    }
}

pub fn of_shape(site: &mut Site<'_>) -> Rule {
    let value = site.tensor("value");
    single(move |program, call| {
        let value = value.clone().map_or_else(|| Tensor::scalar(0_f32), |it| Ok(it.into()))?;
        let (value, dims) = (scalar(program, &value)?, vector(program, &call[0])?);
        program.emit(Broadcast, &[&value, &dims])
    })
}

pub fn range(site: &mut Site<'_>) -> Rule {
    // Floats are worked out in the widest type whatever this asks for.
    site.dtype("stash_type");
    single(|program, call| {
        expect_same_dtype(call.given())?;
        let dtype = call[0].dtype();
        let wide = if is_float(dtype) { DType::F64 } else { DType::I64 };
        let [start, limit, delta] = [0, 1, 2].map(|index| program.cast(&call[index], wide));
        program.emit(Range { dtype, last: LastStep::Kept }, &[&start?, &limit?, &delta?])
    })
}
