//! Between real numbers and the int8 levels of a quantised model.

use super::{
    boundary::{In, Out, Outcome, call, fail},
    status::{ST_BAD_PARAMS, st_status},
};
use crate::ir::Quantization;

fn quantization(scale: f32, zero_point: i32) -> Outcome<Quantization> {
    if scale > 0. && scale.is_finite() && i8::try_from(zero_point).is_ok() {
        return Ok(Quantization { scale, zero_point });
    }
    Err(fail(ST_BAD_PARAMS, "the scale must be positive, and the zero point an int8"))
}

/// Writes the nearest int8 level of each of `count` numbers, as TensorFlow Lite rounds. Numbers
/// beyond the levels give the nearest end. The two lists must not overlap.
#[unsafe(no_mangle)]
pub extern "C" fn st_quantize(
    scale: f32,
    zero_point: i32,
    reals: In<f32>,
    levels: Out<i8>,
    count: usize,
) -> st_status {
    call(|| {
        let to = quantization(scale, zero_point)?;
        levels.write_all(count, count, reals.list(count)?.iter().map(|&real| to.quantize(real)))
    })
}

/// Writes `scale * (level - zero_point)` for each of `count` levels. The two lists must not overlap.
#[unsafe(no_mangle)]
pub extern "C" fn st_dequantize(
    scale: f32,
    zero_point: i32,
    levels: In<i8>,
    reals: Out<f32>,
    count: usize,
) -> st_status {
    call(|| {
        let (from, levels) = (quantization(scale, zero_point)?, levels.list(count)?);
        reals.write_all(count, count, levels.iter().map(|&level| from.dequantize(level.into())))
    })
}
