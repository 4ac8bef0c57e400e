//! `lin_space`, and the legacy `linspace`.

use alloc::{vec, vec::Vec};

use crate::{
    DType,
    array::{ArrayError, Element, Guard, Scalar},
    formats::samediff::rules::shaping::single_value,
    ops::{Args, Call, OpError, Program, Tensor},
};

pub(super) fn dtype(first_input: Option<DType>, args: &Args) -> DType {
    args.dtypes.first().copied().or(first_input).unwrap_or(DType::F32)
}

pub(super) fn lin_space(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let args = call.args;
    let (start, stop, count) = if call.inputs.is_empty() {
        (Tensor::scalar(args.float(0)?)?, Tensor::scalar(args.float(1)?)?, args.int(0)?)
    } else {
        let [start, stop, count] = call.exactly()?;
        let mut value = |input, dtype| single_value(program, input, dtype);
        (value(start, DType::F64)?, value(stop, DType::F64)?, value(count, DType::I64)?.first()?)
    };
    if count < 0 {
        return Err(OpError::argument("the count", count, "at least 0"));
    }
    let delta = args.floats.get(2).copied().filter(|&delta| call.is_legacy && delta != 0.);

    let dtype = dtype(call.inputs.first().map(Tensor::dtype), args);
    let guard = Guard::in_range(dtype)?;

    let mut step = program.step();
    let (start, stop) = (step.read::<f64>(&start)?, step.read::<f64>(&stop)?);
    with_number!(dtype, T => {
        let result = step.write::<T>(&[count])?;
        let [result] = step.run(move |io| {
            let (start, stop, last) = (io.read(start)[0], io.read(stop)[0], count - 1);
            for nth in [0, last] {
                let value = Scalar::Double(value_at(nth, last, [start, stop], delta));
                if !guard.admits(value) {
                    return Err(ArrayError::Lossy { position: nth as usize, value, dtype }.into());
                }
            }
            for (nth, element) in (0..).zip(io.write(result)) {
                *element = value_at(nth, last, [start, stop], delta).cast();
            }
            Ok(())
        })?;
        Ok(vec![result])
    })
}

/// Both ends come out exactly.
fn value_at(nth: i64, last: i64, [start, stop]: [f64; 2], delta: Option<f64>) -> f64 {
    match delta {
        _ if nth == 0 => start,
        Some(delta) => start + nth as f64 * delta,
        None if nth == last => stop,
        None if (stop - start).is_infinite() => {
            let part = nth as f64 / last as f64;
            start * (1. - part) + stop * part
        }
        None => start + nth as f64 * ((stop - start) / last as f64),
    }
}
