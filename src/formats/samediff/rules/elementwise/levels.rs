//! Rounding floats to the levels that quantisation would leave them.

use crate::{
    formats::samediff::rules::Outputs,
    kernels::{Float, functions::round},
    ops::{Call, OpError, Program, Tensor},
};

/// The ends of the range are single values, or have one for each place on the last axis.
pub(super) fn fake_quantize(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let (x, ends) = match call.between(3)? {
        ([x], []) => {
            (x, [Tensor::scalar(call.args.float(0)?)?, Tensor::scalar(call.args.float(1)?)?])
        }
        ([x], [low, high]) => (x, [low.clone(), high.clone()]),
        _ => return Err(OpError::InputCount { min: 3, max: 3, found: 2 }),
    };
    let fits = |end: &Tensor| end.len() == 1 || end.rank() == 1 && x.dims().ends_with(end.dims());
    if !ends.iter().all(fits) {
        return Err(OpError::shapes("one range, or one for each channel", call.inputs));
    }
    let bits = call.args.int_or(0, 8);
    if !(2..=16).contains(&bits) {
        return Err(OpError::argument("the number of bits", bits, "from 2 to 16"));
    }
    let levels = [call.args.bool_or(0, false).into(), f64::from((1 << bits) - 1)];
    with_float!(x.dtype(), T => add_step::<T>(program, x, &ends, levels.map(T::from_f64)))
}

fn add_step<T: Float>(
    program: &mut Program<'_>,
    x: &Tensor,
    [low, high]: &[Tensor; 2],
    [first, last]: [T; 2],
) -> Outputs {
    let mut step = program.step();
    step.cannot_fail();
    let (y, x) = (step.write::<T>(x.dims())?, step.read::<T>(x)?);
    let (low, high) = (step.read::<T>(low)?, step.read::<T>(high)?);
    step.run_all(move |io| {
        let ranges = io.read(low).iter().cycle().zip(io.read(high).iter().cycle());
        for ((y, &x), (&low, &high)) in io.write(y).iter_mut().zip(io.read(x)).zip(ranges) {
            // The range is nudged so that zero is one of the levels.
            let scale = (high - low) / (last - first);
            let zero = round((first - low / scale).clamped(first, last));
            let (low, high) = ((first - zero) * scale, (last - zero) * scale);
            let x = if x <= low { low } else { x.smaller(high) };
            *y = ((x - low) / scale + T::from_f64(0.5)).floor() * scale + low;
        }
        Ok(())
    })
}
