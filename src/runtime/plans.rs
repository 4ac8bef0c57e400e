//! The plans of an interpreter, kept as the values of shapes in an interner.

use super::{
    Image, ImageError,
    format::{Header, MAX_CHANGING_AXES},
};
use crate::{BufferShapeMap, Config, DType, Order, Shape, interner::ValueRef, shape::word_count};

pub(super) type Plans<'a> = BufferShapeMap<'a, [u64]>;
pub(super) type Held<'a> = ValueRef<'a, [u64]>;

/// Room for the words of any [`key`].
pub(super) type KeyWords = [i64; word_count(MAX_CHANGING_AXES / 2)];

fn key_rank(header: &Header) -> usize {
    (header.changing_axes as usize).div_ceil(2)
}

/// The interner has one owner, who holds no plan while making another, so one spare slot is enough.
fn config(header: &Header) -> Config {
    Config::new(header.plans as usize, key_rank(header)).with_reserve(1).with_participants(1)
}

/// How many plans there is room for.
#[cfg(feature = "alloc")]
pub(crate) fn slots(header: &Header) -> usize {
    config(header).slots()
}

/// The part of an interpreter's memory that holds the interner and its plans.
pub(crate) fn arena_bytes(header: &Header) -> usize {
    Plans::bytes(config(header), header.plan_cells as usize)
}

/// An empty interner in `arena`, which has that size.
pub(super) fn empty<'a>(header: &Header, arena: &'a mut [u8]) -> Result<Plans<'a>, ImageError> {
    let words = bytemuck::try_cast_slice_mut(arena).map_err(|_| ImageError::Misaligned)?;
    Plans::in_words(words, config(header), header.plan_cells as usize)
        .map_err(|_| ImageError::Damaged)
}

/// One shape that stands for the shapes of all the inputs, which are in their ranges.
///
/// It holds only the dims that can change. As dims, those of several inputs could make more
/// elements than a shape may have, so they are its strides, two to each, along axes of length 1.
pub(super) fn key<'w, D: AsRef<[i64]>>(
    image: &Image<'_>,
    inputs: &[D],
    words: &'w mut KeyWords,
) -> Result<&'w Shape, ImageError> {
    let rank = key_rank(image.header);
    let Some([first, axes @ .., options, ews, order]) = words.get_mut(..word_count(rank)) else {
        return Err(ImageError::Damaged);
    };
    (*first, *options, *ews, *order) =
        (rank as i64, DType::U8.option_bits(), 1, Order::RowMajor.word());
    let (ones, strides) = axes.split_at_mut_checked(rank).ok_or(ImageError::Damaged)?;
    ones.fill(1);
    let mut halves = bytemuck::cast_slice_mut::<i64, u32>(strides).iter_mut();
    for (port, dims) in image.inputs().zip(inputs) {
        for (_, &dim) in port.ranges().iter().zip(dims.as_ref()).filter(|it| !it.0.is_fixed()) {
            *halves.next().ok_or(ImageError::Damaged)? = dim as u32;
        }
    }
    words.get(..word_count(rank)).map(Shape::from_valid_words).ok_or(ImageError::Damaged)
}
