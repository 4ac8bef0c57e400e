//! Shapes derived from other shapes. In each, `words` may be the same memory as `shape`.

use super::{
    boundary::{In, Out, call},
    shapes::{give_shape, order_of, st_dtype, st_order},
    status::st_status,
};
use crate::{DType, Flags};

/// The same layout and flags with another dtype.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_cast(
    shape: In<i64>,
    dtype: st_dtype,
    words: Out<i64>,
    capacity: usize,
) -> st_status {
    give_shape(words, capacity, || Ok(shape.shape()?.with_dtype(DType::from_code(dtype)?)))
}

/// The same shape with the flags `clear` cleared, and then the flags `set` set.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_with_flags(
    shape: In<i64>,
    clear: i64,
    set: i64,
    words: Out<i64>,
    capacity: usize,
) -> st_status {
    let (clear, set) = (Flags::from_options(clear), Flags::from_options(set));
    give_shape(words, capacity, || Ok(shape.shape()?.without_flags(clear).with_flags(set)))
}

/// The shape of a fresh array with the same dims.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_to_dense(
    shape: In<i64>,
    dtype: st_dtype,
    order: st_order,
    words: Out<i64>,
    capacity: usize,
) -> st_status {
    give_shape(words, capacity, || {
        Ok(shape.shape()?.to_dense(DType::from_code(dtype)?, order_of(order)?))
    })
}

/// Raises a shape to `rank` with unit axes of stride 0. `axes` lists, ascending, where its own axes
/// go; with none they go last.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_broadcast(
    shape: In<i64>,
    rank: usize,
    axes: In<i64>,
    axis_count: usize,
    words: Out<i64>,
    capacity: usize,
) -> st_status {
    give_shape(words, capacity, || {
        Ok(shape.shape()?.broadcast_to_rank(rank, axes.list(axis_count)?)?)
    })
}

/// Removes the unit axes that a reduction left behind.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_remove_unit_axes(
    shape: In<i64>,
    axes: In<i64>,
    axis_count: usize,
    words: Out<i64>,
    capacity: usize,
) -> st_status {
    give_shape(words, capacity, || Ok(shape.shape()?.remove_unit_axes(axes.list(axis_count)?)?))
}

/// The shape made of the listed axes, in the listed sequence.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_sub_array(
    shape: In<i64>,
    axes: In<i64>,
    axis_count: usize,
    words: Out<i64>,
    capacity: usize,
) -> st_status {
    give_shape(words, capacity, || Ok(shape.shape()?.sub_array(axes.list(axis_count)?)?))
}

/// The shape of the sub-arrays (TADs) that span `axes`.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_tad(
    shape: In<i64>,
    axes: In<i64>,
    axis_count: usize,
    words: Out<i64>,
    capacity: usize,
) -> st_status {
    call(|| {
        let tad = shape.shape()?.tad(axes.list(axis_count)?)?;
        words.write_shape(capacity, tad.shape())
    })
}

/// Lists the element offset of each of those sub-arrays.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_tad_offsets(
    shape: In<i64>,
    axes: In<i64>,
    axis_count: usize,
    offsets: Out<i64>,
    capacity: usize,
    count: Out<usize>,
) -> st_status {
    call(|| {
        let tad = shape.shape()?.tad(axes.list(axis_count)?)?;
        let len = usize::try_from(tad.count()).unwrap_or(usize::MAX);
        offsets.write_list(capacity, &count, len, tad.offsets())
    })
}
