//! Fixed-point arithmetic that rounds as TensorFlow Lite Micro does.
//!
//! A number "in Qn" is an `i32` with `n` bits before the point, besides its sign.

/// `a * b / 2^31`, with halves rounded up. It is the product of `a` in any format and `b` in Q0.
#[cfg_attr(target_os = "none", inline(never))]
pub fn product(a: i32, b: i32) -> i32 {
    ((i64::from(a) * i64::from(b) + (1 << 30)) >> 31).min(i32::MAX.into()) as i32
}

/// `x / 2^bits`, with halves rounded away from zero.
#[inline]
pub fn shift_right(x: i32, bits: u32) -> i32 {
    match bits {
        0 => x,
        _ => (x.wrapping_add(x >> 31) >> (bits - 1).min(31)).wrapping_add(1) >> 1,
    }
}

/// `x * 2^bits`, or the nearest `i32` to that. `bits` is below 31.
fn shift_left(x: i32, bits: u32) -> i32 {
    x.saturating_mul(1 << bits)
}

/// `x * mantissa * 2^(exponent - 31)`, rounded once for the product and once for the shift.
pub fn scale(x: i32, mantissa: i32, exponent: i32) -> i32 {
    match u32::try_from(exponent) {
        Ok(bits) => product(x.wrapping_shl(bits), mantissa),
        Err(_) => shift_right(product(x, mantissa), exponent.unsigned_abs()),
    }
}

/// `e^x` in Q0, for an `x` in Q`WHOLE` that is not positive. `WHOLE` is at most 5.
pub fn exp<const WHOLE: u32>(x: i32) -> i32 {
    /// `e^-1/4`, `e^-1/2` and so on to `e^-16`.
    const POWERS: [i32; 7] = [1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242];
    if x == 0 {
        return i32::MAX;
    }
    let quarter = 1 << (29 - WHOLE);
    let near = (x & (quarter - 1)) - quarter;
    let mut quarters = near.wrapping_sub(x) >> (29 - WHOLE);
    let mut result = exp_near_zero(near << WHOLE);
    for power in &POWERS {
        if quarters & 1 != 0 {
            result = product(result, *power);
        }
        quarters >>= 1;
    }
    result
}

/// `e^x` for `x` from -1/4 up to 0, both in Q0, by four terms of Taylor's series around -1/8.
fn exp_near_zero(x: i32) -> i32 {
    const AT_CENTRE: i32 = 1895147668;
    const THIRD: i32 = 715827883;
    let offset = x + (1 << 28);
    let square = product(offset, offset);
    let (cube, fourth) = (product(square, offset), product(square, square));
    let higher = shift_right(product(shift_right(fourth, 2) + cube, THIRD) + square, 1);
    AT_CENTRE.wrapping_add(product(AT_CENTRE, offset + higher))
}

/// `2 / (1 + x)` in Q2, for `x` from 0 to 1 in Q0, by three of Newton's steps.
fn twice_reciprocal(x: i32) -> i32 {
    /// The best straight line through the function is `48/17 - 32/17 * (1 + x) / 2`.
    const LINE: (i32, i32) = (1515870810, -1010580540);
    let half_sum = (x >> 1) + (1 << 30);
    let mut estimate = LINE.0 + product(half_sum, LINE.1);
    for _ in 0..3 {
        let error = (1_i32 << 29).wrapping_sub(product(half_sum, estimate));
        estimate = estimate.wrapping_add(shift_left(product(estimate, error), 2));
    }
    estimate
}

/// `1 / (1 + x)` for `x` from 0 to 1, both in Q0.
pub fn reciprocal_of_one_plus(x: i32) -> i32 {
    shift_left(twice_reciprocal(x), 1)
}

/// The logistic function in Q0, of `x` in Q4.
#[cfg(feature = "alloc")]
pub fn logistic(x: i32) -> i32 {
    let upper = reciprocal_of_one_plus(exp::<4>(x.wrapping_abs().wrapping_neg()));
    match x {
        0 => 1 << 30,
        1.. => upper,
        _ => i32::MAX - upper,
    }
}

/// The hyperbolic tangent in Q0, of `x` in Q4.
#[cfg(feature = "alloc")]
pub fn tanh(x: i32) -> i32 {
    // Reading the bits as Q5 doubles the argument.
    let decay = exp::<5>(x.wrapping_abs().wrapping_neg());
    x.signum() * shift_left(twice_reciprocal(decay) - (1 << 29), 2)
}
