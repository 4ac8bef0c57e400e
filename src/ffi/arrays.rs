//! Making and inspecting arrays.

use core::ffi::{c_char, c_void};

use super::{
    boundary::{
        In, Loan, Out,
        array::{self, CArray},
        call, fail, give,
        interners::enter,
        objects, st_memory,
    },
    handles::{st_interner, st_shape},
    interner::interned,
    shapes::{order_of, st_dtype, st_order},
    status::{ST_BAD_LENGTH, ST_BAD_PARAMS, ST_NOT_FOUND, st_status},
};
use crate::{DType, NdArray, Order, ShapeBuf, array::Buffer};

/// Elements of one dtype, laid over a buffer by a shape that never changes. Arrays over one buffer
/// see each other's writes, and the buffer lasts until the last of them goes. Any number of threads
/// may read a buffer; while a call or the caller writes it, nothing else may use any part of it.
pub type st_array = u64;

/// A writable array of zeros with exactly this shape. One of rank 1 serves as libnd4j's data buffer.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_create(words: In<i64>, array: Out<st_array>) -> st_status {
    give(array, || array::insert(NdArray::from_shape(&words.shape()?)?))
}

/// A writable row-major array that holds a copy of `size` bytes of elements.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_from_data(
    dtype: st_dtype,
    dims: In<i64>,
    rank: usize,
    data: In<c_void>,
    size: usize,
    array: Out<st_array>,
) -> st_status {
    give(array, || {
        let shape = ShapeBuf::new(DType::from_code(dtype)?, dims.list(rank)?)?;
        let needed = i128::from(shape.len()) * shape.dtype().size() as i128;
        if needed != size as i128 {
            let message = format_args!("the elements take {needed} bytes, not {size}");
            return Err(fail(ST_BAD_LENGTH, message));
        }
        array::insert(NdArray::from_buffer(&shape, Buffer::copy_of(data.bytes(size)?)?, 0)?)
    })
}

/// An array over lent memory, with no copy, whose first element is `offset` elements in. The memory
/// is initialised and aligned for the dtype, and bools in it stay 0 or 1. The library writes to it
/// only if `is_writable`.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_wrap(
    memory: In<st_memory>,
    words: In<i64>,
    offset: usize,
    is_writable: bool,
    array: Out<st_array>,
) -> st_status {
    let loan = Loan::take(&memory);
    give(array, || {
        let buffer = loan?.into_buffer();
        objects::insert(CArray::with_access(
            NdArray::from_buffer(&words.shape()?, buffer, offset)?,
            is_writable,
        ))
    })
}

/// An array of the same dtype over the buffer of `base`, starting `offset` elements into that.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_create_over(
    base: st_array,
    words: In<i64>,
    offset: usize,
    array: Out<st_array>,
) -> st_status {
    give(array, || {
        let (base, shape) = (array::get(base)?, words.shape()?);
        if shape.dtype() != base.dtype() {
            let message = format_args!("the buffer holds {}, not {}", base.dtype(), shape.dtype());
            return Err(fail(ST_BAD_PARAMS, message));
        }
        let mut over = NdArray::from_buffer(&shape, base.buffer().clone(), offset)?;
        if let Some(device_base) = base.device_base() {
            over = over.with_device_base(device_base)?;
        }
        objects::insert(base.sibling(over))
    })
}

/// A writable, contiguous copy with each element converted to `dtype`.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_copy(
    source: st_array,
    dtype: st_dtype,
    order: st_order,
    array: Out<st_array>,
) -> st_status {
    give(array, || {
        let source = array::get(source)?;
        let shape = source.shape().to_dense(DType::from_code(dtype)?, order_of(order)?);
        let mut copy = NdArray::from_shape(&shape)?;
        copy.assign(&**source)?;
        array::insert(copy)
    })
}

/// An array's layout and memory. Each pointer is the array's, and lasts until its handle is
/// destroyed. Elements may be written through them only if `is_writable`.
#[repr(C)]
pub struct st_array_info {
    /// The shape.
    pub words: *const i64,
    /// The `rank` dims.
    pub dims: *const i64,
    /// The `rank` strides, in elements.
    pub strides: *const i64,
    /// The element whose indices are all 0.
    pub data: *mut c_void,
    /// The start of the buffer.
    pub buffer: *mut c_void,
    /// The number of words in the shape.
    pub word_count: usize,
    /// The number of axes.
    pub rank: usize,
    /// The number of elements.
    pub length: usize,
    /// Where `data` is in the buffer, in elements.
    pub offset: usize,
    /// The number of elements in the buffer.
    pub buffer_length: usize,
    /// The type of the elements.
    pub dtype: st_dtype,
    /// Whether the elements lie side by side in row-major order.
    pub is_contiguous: bool,
    /// False for broadcasts, constants, read-only loans, and results that share an input or a weight.
    pub is_writable: bool,
}

/// Describes an array.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_inspect(array: st_array, info: Out<st_array_info>) -> st_status {
    give(info, || {
        let array = array::get(array)?;
        let (buffer, size) = (array.buffer().as_raw(), array.dtype().size());
        let start = buffer.cast::<c_void>().as_ptr();
        Ok(st_array_info {
            words: array.shape().words().as_ptr(),
            dims: array.dims().as_ptr(),
            strides: array.strides().as_ptr(),
            data: start.wrapping_byte_add(array.offset() * size),
            buffer: start,
            word_count: array.shape().words().len(),
            rank: array.rank(),
            length: array.len(),
            offset: array.offset(),
            buffer_length: buffer.len() / size,
            dtype: array.dtype().code(),
            is_contiguous: array.is_contiguous(Order::RowMajor),
            is_writable: array.is_writable(),
        })
    })
}

/// The handle of an array's shape, as from `st_try_intern`. The array does not depend on it.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_intern(
    array: st_array,
    interner: st_interner,
    shape: Out<st_shape>,
) -> st_status {
    give(shape, || interned(array::get(array)?.handle(&*enter(interner)?)))
}

/// Where a device finds the start of the buffer, libnd4j's "special" buffer; or `ST_NOT_FOUND`.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_device_base(array: st_array, base: Out<u64>) -> st_status {
    let absent = || fail(ST_NOT_FOUND, "the array has no device address");
    give(base, || array::get(array)?.device_base().ok_or_else(absent))
}

/// The elements as NumPy would print them.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_format(
    array: st_array,
    text: Out<c_char>,
    capacity: usize,
    length: Out<usize>,
) -> st_status {
    call(|| text.write_text(capacity, &length, &**array::get(array)?))
}
