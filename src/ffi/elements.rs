//! Reading and writing the elements of arrays.

use core::ffi::c_void;

use super::{
    arrays::st_array,
    boundary::{In, Out, array, call, give},
    random::{Fill, advancing, st_distribution, st_generator},
    status::st_status,
};
use crate::{ArrayError, Order, array::Element, match_dtype};

/// Copies the elements out in row-major sequence, as a list of bytes.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_read(
    array: st_array,
    data: Out<c_void>,
    capacity: usize,
    size: Out<usize>,
) -> st_status {
    call(|| {
        let array = array::get(array)?;
        let needed = array.len() * array.dtype().size();
        let places = data.as_ptr().cast::<u8>().cast_const();
        let own = array.buffer_bytes().as_ptr_range();
        let is_apart = places >= own.end || places.wrapping_add(needed) <= own.start;
        match array.as_bytes(Order::RowMajor) {
            Ok(bytes) if is_apart => data.write_bytes(capacity, &size, needed, || Ok(bytes)),
            _ => data.write_bytes(capacity, &size, needed, || {
                Ok(array.frozen()?.buffer().slice(0..needed)?)
            }),
        }
    })
}

/// Overwrites `target` from `source`, which is broadcast and converted. They may share a buffer.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_assign(target: st_array, source: st_array) -> st_status {
    call(|| array::get(target)?.assign(&*array::get(source)?))
}

/// Sets every element to `value`, converted to the array's dtype.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_fill(target: st_array, value: f64) -> st_status {
    call(|| {
        let target = array::get(target)?;
        // SAFETY: no other array is used.
        Ok(unsafe { target.target() }?.fill(value)?)
    })
}

/// Fills an array of any layout at random, and moves the generator on.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_fill_random(
    target: st_array,
    generator: Out<st_generator>,
    distribution: In<st_distribution>,
) -> st_status {
    call(|| {
        advancing(generator, |generator| {
            let (target, fill) = (array::get(target)?, distribution.get()?.fill()?);
            // SAFETY: no other array is used.
            let (dtype, mut target) = (target.dtype(), unsafe { target.target() }?);
            Ok(match fill {
                Fill::From(distribution) => target.fill_random(generator, distribution),
                Fill::Uniform(from, to) => match_dtype!(dtype,
                    T => target.fill_uniform::<T>(generator, from.cast(), to.cast()),
                    _ => Err(ArrayError::Strings { dtype })),
            }?)
        })
    })
}

/// libnd4j's `copyBuffer`: copies `count` elements between contiguous arrays, converting them.
/// Offsets follow each array's memory order, and the ranges may overlap.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_copy_buffer(
    target: st_array,
    target_offset: usize,
    source: st_array,
    source_offset: usize,
    count: usize,
) -> st_status {
    call(|| {
        let (target, source) = (array::get(target)?, array::get(source)?);
        if ![Order::RowMajor, Order::ColumnMajor].iter().any(|&it| source.is_contiguous(it)) {
            // The copy below would hide this.
            return Err(ArrayError::NotContiguous.into());
        }
        let (source, from) =
            (target.apart(&source)?, source_offset..source_offset.saturating_add(count));
        // SAFETY: the source is apart.
        Ok(unsafe { target.target() }?.copy_buffer(&source, from, target_offset)?)
    })
}

/// libnd4j's `estimateThreshold`: how many of `count` buffer elements, from the array's first on,
/// have an absolute value of at least `threshold`. They must be floats.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_estimate_threshold(
    array: st_array,
    count: usize,
    threshold: f32,
    found: Out<usize>,
) -> st_status {
    give(found, || Ok(array::get(array)?.estimate_threshold(count, threshold)?))
}
