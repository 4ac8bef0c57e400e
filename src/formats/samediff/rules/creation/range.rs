//! `range`.

use alloc::{vec, vec::Vec};

use crate::{
    DType,
    ir::{LastStep, Range},
    ops::{Args, Call, OpError, Program, Tensor, working::is_integer},
};

pub(super) fn dtype(first_input: Option<DType>, args: &Args) -> DType {
    args.dtypes.first().copied().or(first_input).unwrap_or(match &args.ints[..] {
        [] => DType::F32,
        ints if ints.iter().all(|&it| i32::try_from(it).is_ok()) => DType::I32,
        _ => DType::I64,
    })
}

pub(super) fn range(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let (([], inputs), args) = (call.between(3)?, call.args);
    let given: Result<Vec<Tensor>, OpError> = match inputs {
        [] if args.ints.is_empty() => args.floats.iter().copied().map(Tensor::scalar).collect(),
        [] => args.ints.iter().copied().map(Tensor::scalar).collect(),
        _ if inputs.iter().all(|input| is_integer(input.dtype())) => {
            inputs.iter().map(|input| program.as_list(input)).collect()
        }
        _ => inputs.iter().map(|input| program.cast(input, DType::F64)).collect(),
    };
    let mut bounds = given?;
    let Some(wide) = bounds.first().map(Tensor::dtype).filter(|_| bounds.len() <= 3) else {
        let value = format_args!("{} numbers", bounds.len());
        return Err(OpError::argument("the range", value, "a limit, with any start and delta"));
    };
    if bounds.len() == 1 {
        bounds.insert(0, program.cast(&Tensor::scalar(0_i64)?, wide)?);
    }
    if bounds.len() == 2 {
        bounds.push(program.cast(&Tensor::scalar(1_i64)?, wide)?);
    }
    let dtype = dtype(inputs.first().map(Tensor::dtype), args);
    let op = Range { dtype, last: LastStep::KeptNearerZero };
    Ok(vec![program.emit(op, &[&bounds[0], &bounds[1], &bounds[2]])?])
}
