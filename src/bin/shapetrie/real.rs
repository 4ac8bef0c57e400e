//! `run --real`: real numbers for the inputs and results of a quantised model.

use anyhow::{Result, ensure};
use shapetrie::{DType, NdArray, ir::Quantization};

const FLOATS: [DType; 4] = [DType::F16, DType::BF16, DType::F32, DType::F64];

/// Quantises each float array whose variable has a scale. Whole numbers could as well be levels, so
/// that must have been asked for.
pub fn quantize(
    inputs: &mut [(String, NdArray)],
    is_asked: bool,
    variable: impl Fn(&str) -> Option<(DType, Quantization)>,
) -> Result<()> {
    for (name, array) in inputs.iter_mut().filter(|(_, array)| FLOATS.contains(&array.dtype())) {
        let Some((dtype, to)) = variable(name) else { continue };
        ensure!(
            is_asked && dtype == DType::I8,
            "input {name:?} is {}, but the model takes {dtype} levels of scale {} and zero point {}{}",
            array.dtype(),
            to.scale,
            to.zero_point,
            if dtype == DType::I8 { "; --real quantises it" } else { "" },
        );
        let reals = array.cast(DType::F32)?.to_vec::<f32>()?;
        ensure!(
            !reals.iter().any(|real| real.is_nan()),
            "input {name:?} has a NaN, which has no level"
        );
        *array = NdArray::from_fn(array.dims(), |place| to.quantize(reals[place]))?;
    }
    Ok(())
}

/// Replaces each result that has a scale with the numbers that it stands for.
pub fn dequantize(
    results: &mut [(String, NdArray)],
    quantization: impl Fn(&str) -> Option<Quantization>,
) -> Result<()> {
    for (name, array) in results {
        let Some(from) = quantization(name) else { continue };
        let levels = array.cast(DType::I32)?.to_vec::<i32>()?;
        *array = NdArray::from_fn(array.dims(), |place| from.dequantize(levels[place]))?;
    }
    Ok(())
}
