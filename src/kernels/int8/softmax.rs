//! Softmax over int8 rows.

use super::{Rescale, fixed};

/// The softmax of one row, in steps of `2^-bits` from 0. `rescale` takes a difference of levels to
/// the exponent in Q5.
pub fn softmax(rescale: Rescale, row: &[i8], bits: u32) -> impl Iterator<Item = i32> {
    let top = i32::from(row.iter().copied().max().unwrap_or(0));
    // A level further than this below the top would overflow Q5, and counts for nothing.
    let radius = (31_i32 << 26).checked_shr(rescale.parts().1.max(0) as u32).unwrap_or(0);
    let exp = move |level: &i8| match i32::from(*level) - top {
        below if -below > radius => 0,
        below => fixed::exp::<5>(rescale.apply(below)),
    };
    // The sum has 19 bits after the point. Its leading bit is taken out before it is inverted.
    let sum: u64 = row.iter().map(|level| fixed::shift_right(exp(level), 12) as u64).sum();
    let zeros = sum.max(1 << 19).leading_zeros();
    let reciprocal = fixed::reciprocal_of_one_plus(((sum << zeros) >> 32) as i32 & i32::MAX);
    let shift = (44 - zeros) + 31 - bits;
    row.iter().map(move |level| fixed::shift_right(fixed::product(reciprocal, exp(level)), shift))
}
