//! Other arrays over the same buffer. None of these copies an element.

use super::{
    arrays::st_array,
    boundary::{In, Out, Outcome, array, give, objects},
    status::st_status,
};
use crate::{NdArray, array::Slice};

pub(super) fn give_view(
    source: st_array,
    view: Out<st_array>,
    lay: impl FnOnce(NdArray) -> Outcome<NdArray>,
) -> st_status {
    give(view, || {
        let source = array::get(source)?;
        objects::insert(source.sibling(lay(NdArray::clone(&source))?))
    })
}

/// Stands for a bound that is left out of a slice.
pub const ST_NO_BOUND: i64 = i64::MIN;

/// NumPy's `source[start:end:step]` along one axis. Negative bounds count from the end.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_slice(
    source: st_array,
    axis: i64,
    start: i64,
    end: i64,
    step: i64,
    view: Out<st_array>,
) -> st_status {
    let [start, end] = [start, end].map(|bound| (bound != ST_NO_BOUND).then_some(bound));
    give_view(source, view, |array| Ok(array.slice_axis(axis, Slice::Range { start, end, step })?))
}

/// Fixes the index along one axis, which is dropped.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_index(
    source: st_array,
    axis: i64,
    index: i64,
    view: Out<st_array>,
) -> st_status {
    give_view(source, view, |array| Ok(array.index_axis(axis, index)?))
}

/// Reorders the axes: the new axis `i` is the old `axes[i]`.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_permute(
    source: st_array,
    axes: In<i64>,
    rank: usize,
    view: Out<st_array>,
) -> st_status {
    give_view(source, view, |array| Ok(array.permute(axes.list(rank)?)?))
}

/// The same elements under other dims. Fails with `ST_BAD_SHAPE` if that would take a copy.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_reshape(
    source: st_array,
    dims: In<i64>,
    rank: usize,
    view: Out<st_array>,
) -> st_status {
    give_view(source, view, |array| Ok(array.reshape(dims.list(rank)?)?))
}

/// Repeats an array to other dims, as NumPy does.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_broadcast(
    source: st_array,
    dims: In<i64>,
    rank: usize,
    view: Out<st_array>,
) -> st_status {
    give_view(source, view, |array| Ok(array.broadcast(dims.list(rank)?)?))
}

/// The same array, noting that a device sees its buffer at `base`. Its views keep the address.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_with_device_base(
    source: st_array,
    base: u64,
    view: Out<st_array>,
) -> st_status {
    give_view(source, view, |array| Ok(array.with_device_base(base)?))
}
