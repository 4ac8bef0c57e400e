//! Whether results are those expected.

use shapetrie::{DType, NdArray};

/// Says where `found` first differs from `expected`.
///
/// Integers and bools must be equal, and NaN equals NaN. Other floats may differ by `tolerance`, or
/// that of their dtype, times the sum of their magnitude and a floor. The floor allows for
/// cancellation. It is 1, or the largest magnitude in an array of smaller numbers.
pub fn outputs(
    found: &[NdArray],
    expected: &[NdArray],
    tolerance: Option<f64>,
) -> Result<(), String> {
    if found.len() != expected.len() {
        return Err(format!("{} outputs, not {}", found.len(), expected.len()));
    }
    found.iter().zip(expected).enumerate().try_for_each(|(index, (found, expected))| {
        array(found, expected, tolerance).map_err(|fault| format!("output {index} {fault}"))
    })
}

fn array(found: &NdArray, expected: &NdArray, tolerance: Option<f64>) -> Result<(), String> {
    let [found_kind, kind] = [found, expected].map(|it| format!("{} {:?}", it.dtype(), it.dims()));
    if found_kind != kind {
        return Err(format!("is {found_kind}, not {kind}"));
    }
    let usual = match expected.dtype() {
        DType::F64 => 1e-11,
        DType::F32 => 1e-5,
        DType::F16 => 2e-3,
        DType::BF16 => 1.6e-2,
        _ if found == expected => return Ok(()),
        _ => return Err(format!("is {found}, not {expected}")),
    };
    let [found, expected]: [Vec<f64>; 2] =
        [found, expected].map(|it| it.cast(DType::F64).unwrap().to_vec().unwrap());
    let largest = expected.iter().fold(0_f64, |largest, it| largest.max(it.abs()));
    let floor = if largest > 0. { largest.min(1.) } else { 1. };
    for (place, (&found, &expected)) in found.iter().zip(&expected).enumerate() {
        let allowed = tolerance.unwrap_or(usual) * (expected.abs() + floor);
        let is_near = expected.is_finite() && (found - expected).abs() <= allowed;
        if !(is_near || found == expected || found.is_nan() && expected.is_nan()) {
            return Err(format!("has {found:?} at {place}, not {expected:?}"));
        }
    }
    Ok(())
}

#[test]
fn differences_are_noticed() {
    let floats = |values: &[f32]| NdArray::from_slice(&[values.len() as i64], values).unwrap();
    let agree = |found, expected| outputs(&[found], &[expected], None).is_ok();
    assert!(agree(floats(&[1.000_001, f32::NAN]), floats(&[1., f32::NAN])));
    assert!(!agree(floats(&[1.001]), floats(&[1.])));
    assert!(!agree(floats(&[0.]), floats(&[1e-9])));
    assert!(!agree(floats(&[f32::NAN]), floats(&[1.])));
    assert!(!agree(floats(&[1.]), floats(&[f32::INFINITY])));
    assert!(!agree(floats(&[1.]), NdArray::scalar(1_f32).unwrap()));
    assert!(!agree(floats(&[1.]).cast(DType::F64).unwrap(), floats(&[1.])));
    assert!(!agree(NdArray::scalar(u64::MAX).unwrap(), NdArray::scalar(u64::MAX - 1).unwrap()));
}
