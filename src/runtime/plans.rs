//! The plans of an interpreter, kept as the values of shapes in an interner.

use super::{
    ImageError,
    format::{Header, MAX_CHANGING_AXES},
};
use crate::{BufferShapeMap, Config, DType, Order, Shape, interner::ValueRef, shape::word_count};

pub(super) type Plans<'a> = BufferShapeMap<'a, [u64]>;
pub(super) type Held<'a> = ValueRef<'a, [u64]>;

/// Room for the words of any [`key`].
pub(super) type KeyWords = heapless::Vec<i64, { word_count(MAX_CHANGING_AXES / 2) }>;

fn key_rank(header: &Header) -> usize {
    (header.changing_axes as usize).div_ceil(2)
}

/// The interner has one owner, who holds no plan while making another, so one spare slot and one
/// lane are enough. But where shapes change, a second of each spares a miss a third of its work.
fn config(header: &Header) -> Config {
    let spare = 1 + usize::from(header.changing_axes != 0);
    Config::new(header.plans as usize, key_rank(header))
        .with_reserve(spare)
        .with_participants(spare)
}

/// How many plans there is room for.
#[cfg(feature = "alloc")]
pub(crate) fn slots(header: &Header) -> usize {
    config(header).slots()
}

/// The part of an interpreter's memory that holds the interner and its plans.
#[inline(never)]
pub(crate) fn arena_bytes(header: &Header) -> usize {
    Plans::bytes(config(header), header.plan_cells as usize)
}

/// An empty interner in `arena`, which has that size.
pub(super) fn empty<'a>(header: &Header, arena: &'a mut [u8]) -> Result<Plans<'a>, ImageError> {
    let words = bytemuck::try_cast_slice_mut(arena).map_err(|_| ImageError::Misaligned)?;
    Plans::in_words(words, config(header), header.plan_cells as usize)
        .map_err(|_| ImageError::Damaged)
}

/// One shape that stands for the shapes of all the inputs, whose changing axes have these dims.
///
/// As dims, those of several inputs could make more elements than a shape may have, so they are its
/// strides, two to each, along axes of length 1.
pub(super) fn key<'w>(changing: &[u32], words: &'w mut KeyWords) -> &'w Shape {
    let rank = changing.len().div_ceil(2);
    let mut push = |word: i64| _ = words.push(word);
    push(rank as i64);
    (0..rank).for_each(|_| push(1));
    for pair in changing.chunks(2) {
        push(pair.iter().fold(0, |word, &dim| word << 32 | i64::from(dim)));
    }
    push(DType::U8.option_bits());
    push(1);
    push(Order::RowMajor.word());
    Shape::from_valid_words(words)
}
