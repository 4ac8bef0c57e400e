//! Softmax over int8 rows.

use super::{Rescale, fixed};

/// The exponential, in Q0, of a level that is so far `below` the greatest of its row.
#[inline(never)]
fn weight(rescale: Rescale, below: i32) -> i32 {
    // A level further down than this would overflow Q5, and counts for nothing.
    let radius = (31_i32 << 26).checked_shr(rescale.parts().1.max(0) as u32).unwrap_or(0);
    if below > radius { 0 } else { fixed::exp::<5>(rescale.apply(-below)) }
}

/// The softmax of one row, in steps of `2^-bits` from 0. `rescale` takes a difference of levels to
/// the exponent in Q5.
#[inline(always)]
pub fn softmax(rescale: Rescale, row: &[i8], bits: u32) -> impl Iterator<Item = i32> {
    let top = row.iter().fold(i8::MIN, |top, &level| top.max(level));
    let weights = row.iter().map(move |&level| weight(rescale, i32::from(top) - i32::from(level)));
    // The sum has 19 bits after the point. Its leading bit is taken out before it is inverted.
    let sum: u64 = weights.clone().map(|weight| fixed::shift_right(weight, 12) as u64).sum();
    let zeros = sum.max(1 << 19).leading_zeros();
    let reciprocal = fixed::reciprocal_of_one_plus(((sum << zeros) >> 32) as i32 & i32::MAX);
    let shift = (44 - zeros) + 31 - bits;
    weights.map(move |weight| fixed::shift_right(fixed::product(reciprocal, weight), shift))
}
