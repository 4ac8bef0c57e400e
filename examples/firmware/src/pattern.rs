//! Numbered shapes, so that whoever holds a number can check a handle.

use shapetrie::{DType, shape::SmallShapeBuf};

/// A different shape for each key below 2^20, of rank `1 + key % 4`. From rank 2 on, both halves
/// of some words depend on the key, so a torn word on a 32-bit target would show.
pub fn shape(key: u32) -> SmallShapeBuf {
    let dtype = [DType::F32, DType::I8, DType::BF16][key as usize % 3];
    let wide = i64::from(key % 251) << 32 | i64::from(key + 1);
    let dims = [i64::from(key / 4 + 1), wide, 3, 2];
    SmallShapeBuf::new(dtype, &dims[..=key as usize % 4]).expect("the dims are valid")
}

/// A different shape of rank 4 for each index, with dims such as a network has.
pub fn activations(index: u32) -> SmallShapeBuf {
    let dims = [1 + index % 4, 20 + index / 4 % 64, 10, 1 + index / 256].map(i64::from);
    SmallShapeBuf::new(DType::I8, &dims).expect("the dims are valid")
}

/// A different shape of rank 4, with words beyond 32 bits, for each index below 2^18.
pub fn wide(index: u32) -> SmallShapeBuf {
    shape(4 * index + 3)
}

/// Repeatable choices, from a linear congruential generator.
pub struct Dice(pub u32);

impl Dice {
    /// A number below `sides`, which is at most 2^16.
    pub fn roll(&mut self, sides: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((self.0 >> 16) * sides) >> 16
    }
}
