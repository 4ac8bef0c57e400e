//! Making and reading shape words.

use core::ffi::c_char;

use super::{
    boundary::{In, Out, Outcome, SMALL_WORDS, call, give, offer},
    status::st_status,
};
use crate::{
    DType, Flags, Order, ShapeBuf,
    interner::{ShapeHasher, WordHasher},
    shape::{Defects, Descriptor, InlineShape},
};

/// The type of an array's elements, by libnd4j's `DataType` number.
pub type st_dtype = i32;
/// One byte, 0 or 1.
pub const ST_BOOL: st_dtype = 1;
/// IEEE half precision.
pub const ST_FLOAT16: st_dtype = 3;
/// `float`.
pub const ST_FLOAT32: st_dtype = 5;
/// `double`.
pub const ST_FLOAT64: st_dtype = 6;
/// `int8_t`.
pub const ST_INT8: st_dtype = 7;
/// `int16_t`.
pub const ST_INT16: st_dtype = 8;
/// `int32_t`.
pub const ST_INT32: st_dtype = 9;
/// `int64_t`.
pub const ST_INT64: st_dtype = 10;
/// `uint8_t`.
pub const ST_UINT8: st_dtype = 11;
/// `uint16_t`.
pub const ST_UINT16: st_dtype = 12;
/// `uint32_t`.
pub const ST_UINT32: st_dtype = 13;
/// `uint64_t`.
pub const ST_UINT64: st_dtype = 14;
/// The upper half of a `float`.
pub const ST_BFLOAT16: st_dtype = 17;
/// For shapes only: no array holds strings.
pub const ST_UTF8: st_dtype = 50;
/// For shapes only.
pub const ST_UTF16: st_dtype = 51;
/// For shapes only.
pub const ST_UTF32: st_dtype = 52;

/// A memory order, by libnd4j's order word.
pub type st_order = i32;
/// 'c': the last axis varies fastest.
pub const ST_ROW_MAJOR: st_order = 99;
/// 'f': the first axis varies fastest.
pub const ST_COLUMN_MAJOR: st_order = 102;

/// The highest rank.
pub const ST_MAX_RANK: usize = 32;
/// Room for the words of any shape.
pub const ST_MAX_WORDS: usize = 68;

/// The shape has no elements.
pub const ST_FLAG_EMPTY: i64 = 0x8;
/// The array shares another's buffer, or its buffer is padded.
pub const ST_FLAG_VIEW: i64 = 0x2000000;
/// A reshape could not be done without copying.
pub const ST_FLAG_NEEDS_COPY: i64 = 0x4000000;
/// All eleven flags that `st_flag_copy_offset` gives.
pub const ST_FLAG_ALL_COPY_OFFSETS: i64 = 0x3ff8000000;

const _: () = assert!(
    ST_MAX_RANK == crate::shape::MAX_RANK
        && ST_MAX_WORDS == crate::shape::word_count(ST_MAX_RANK)
        && ST_FLAG_EMPTY == Flags::EMPTY.bits()
        && ST_FLAG_VIEW == Flags::VIEW.bits()
        && ST_FLAG_NEEDS_COPY == Flags::NEEDS_COPY.bits()
        && ST_FLAG_ALL_COPY_OFFSETS == Flags::ALL_COPY_OFFSETS.bits()
);

pub(super) fn order_of(order: st_order) -> Outcome<Order> {
    Ok(Order::from_word(order.into())?)
}

/// Runs the body of a function that gives a shape.
pub(super) fn give_shape(
    words: Out<i64>,
    capacity: usize,
    body: impl FnOnce() -> Outcome<ShapeBuf>,
) -> st_status {
    call(|| words.write_shape(capacity, &body()?))
}

/// The bytes in one element.
#[unsafe(no_mangle)]
pub extern "C" fn st_dtype_size(dtype: st_dtype, size: Out<usize>) -> st_status {
    give(size, || Ok(DType::from_code(dtype)?.size()))
}

/// NumPy's name for a dtype.
#[unsafe(no_mangle)]
pub extern "C" fn st_dtype_name(
    dtype: st_dtype,
    text: Out<c_char>,
    capacity: usize,
    length: Out<usize>,
) -> st_status {
    call(|| text.write_text(capacity, &length, DType::from_code(dtype)?))
}

/// The flag that says that an op's output takes over the buffer offset of an input, from 0 to 10.
#[unsafe(no_mangle)]
pub extern "C" fn st_flag_copy_offset(input: usize, flag: Out<i64>) -> st_status {
    give(flag, || Ok(Flags::copy_offset(input)?.bits()))
}

/// A dense shape. Rank 0 is a scalar, and a zero dim makes it empty.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_dense(
    dtype: st_dtype,
    order: st_order,
    dims: In<i64>,
    rank: usize,
    words: Out<i64>,
    capacity: usize,
) -> st_status {
    give_shape(words, capacity, || {
        Ok(ShapeBuf::dense(DType::from_code(dtype)?, order_of(order)?, dims.list(rank)?)?)
    })
}

/// A shape with any `rank` strides, in elements. Its order and ews are worked out from them.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_strided(
    dtype: st_dtype,
    dims: In<i64>,
    strides: In<i64>,
    rank: usize,
    words: Out<i64>,
    capacity: usize,
) -> st_status {
    give_shape(words, capacity, || {
        Ok(ShapeBuf::strided(DType::from_code(dtype)?, dims.list(rank)?, strides.list(rank)?)?)
    })
}

/// A shape with its order and ews as given, as libnd4j's `ShapeDescriptor` makes it.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_described(
    dtype: st_dtype,
    order: st_order,
    dims: In<i64>,
    strides: In<i64>,
    rank: usize,
    ews: i64,
    words: Out<i64>,
    capacity: usize,
) -> st_status {
    give_shape(words, capacity, || {
        let (dtype, order) = (DType::from_code(dtype)?, order_of(order)?);
        Ok(Descriptor::new(dtype, order, dims.list(rank)?, strides.list(rank)?, ews)?.to_buf())
    })
}

/// The shape of `dims` inside a buffer that is longer by `paddings` along each of the `rank` axes.
/// `buffer_length`, which may be null, gets the number of elements to allocate.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_padded(
    dtype: st_dtype,
    order: st_order,
    dims: In<i64>,
    paddings: In<i64>,
    rank: usize,
    words: Out<i64>,
    capacity: usize,
    buffer_length: Out<i64>,
) -> st_status {
    offer(buffer_length, || {
        let (dtype, order) = (DType::from_code(dtype)?, order_of(order)?);
        let padded = Descriptor::padded(dtype, order, dims.list(rank)?, paddings.list(rank)?)?;
        words.write_shape(capacity, &padded)?;
        Ok(padded.alloc_len())
    })
}

/// Checks `count` words that may be damaged or cut short, and gives them as the library writes them.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_from_words(
    unchecked: In<i64>,
    count: usize,
    words: Out<i64>,
    capacity: usize,
) -> st_status {
    give_shape(words, capacity, || Ok(ShapeBuf::from_words(unchecked.list(count)?)?))
}

/// As `st_shape_from_words`, for words from another processor, each of which is read only once. It
/// also gives `ST_BAD_SHAPE` for the empty flag on dims that have elements, an ews other than 0 that
/// the strides contradict, unknown option bits, data that is strings, sparse, compressed, ragged or
/// complex, and more bytes than an `int64_t` can count.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_from_strict_words(
    unchecked: In<i64>,
    count: usize,
    words: Out<i64>,
    capacity: usize,
) -> st_status {
    fn read<const WORDS: usize>(copy: &[i64], words: &Out<i64>, capacity: usize) -> Outcome {
        words.write_shape(capacity, &InlineShape::<WORDS>::from_strict_words(copy)?)
    }

    call(|| match count {
        ..=SMALL_WORDS => unchecked
            .with_snapshot::<SMALL_WORDS>(count, |it| read::<SMALL_WORDS>(it, &words, capacity)),
        _ => unchecked
            .with_snapshot::<ST_MAX_WORDS>(count, |it| read::<ST_MAX_WORDS>(it, &words, capacity)),
    })
}

/// Some of a buffer's bytes.
#[repr(C)]
pub struct st_byte_range {
    /// The position of the first.
    pub start: usize,
    /// The position after the last.
    pub end: usize,
}

/// The bytes of a buffer that a shape's elements lie in, if the first is `offset` elements into it.
/// An empty shape gives 0 and 0. Fails with `ST_BAD_SHAPE` if an element would lie outside the
/// buffer, or if `st_shape_from_strict_words` would refuse the shape.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_byte_range(
    shape: In<i64>,
    offset: i64,
    buffer_bytes: usize,
    range: Out<st_byte_range>,
) -> st_status {
    give(range, || {
        let bytes = shape.with_shape(|shape| Ok(shape.byte_range(offset, buffer_bytes)?))?;
        Ok(st_byte_range { start: bytes.start, end: bytes.end })
    })
}

/// A shape as libnd4j's unreleased versions write it, which differs in having six words at rank 0.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_six_word_form(
    shape: In<i64>,
    words: Out<i64>,
    capacity: usize,
) -> st_status {
    call(|| {
        let shape = shape.shape()?;
        match shape.six_word_form() {
            Some(six) => words.write_all(capacity, six.len(), six),
            None => words.write_shape(capacity, &shape),
        }
    })
}

/// What a shape's words say. Its dims start at word 1, and its strides at word `1 + rank`.
#[repr(C)]
pub struct st_shape_info {
    /// The number of axes.
    pub rank: usize,
    /// The type of the elements.
    pub dtype: st_dtype,
    /// The declared order.
    pub order: st_order,
    /// The options word without its dtype.
    pub flags: i64,
    /// The one step that visits every element in that order, or 0.
    pub ews: i64,
    /// The number of elements.
    pub length: i64,
    /// The number of buffer elements from the lowest one addressed to the highest.
    pub span: i64,
    /// A hash of the words, the same on every target. Each interner keys its own.
    pub hash: u32,
    /// libnd4j's validation code: 0, or 1 for strides that do not nest plus 2 for a wrong ews.
    pub defects: u32,
    /// Whether it is one element at rank 0 or 1.
    pub is_scalar: bool,
}

/// Reads a shape.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_inspect(shape: In<i64>, info: Out<st_shape_info>) -> st_status {
    give(info, || {
        let shape = Descriptor::from(shape.shape()?);
        Ok(st_shape_info {
            rank: shape.rank(),
            dtype: shape.dtype().code(),
            order: shape.order().word() as st_order,
            flags: shape.flags().bits(),
            ews: shape.ews(),
            length: shape.len(),
            span: shape.span(),
            hash: WordHasher::hash(&shape),
            defects: shape.validate().map_or_else(Defects::code, |()| 0),
            is_scalar: shape.is_scalar(),
        })
    })
}

/// Gives -1, 0 or 1 as `left` sorts before, with or after `right` among libnd4j's descriptors.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_compare(left: In<i64>, right: In<i64>, sign: Out<i32>) -> st_status {
    give(sign, || Ok(left.shape()?.cmp(&right.shape()?) as i32))
}

/// A shape as text.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_format(
    shape: In<i64>,
    text: Out<c_char>,
    capacity: usize,
    length: Out<usize>,
) -> st_status {
    call(|| text.write_text(capacity, &length, shape.shape()?))
}

/// A validation code as text, such as "incorrect strides and ews". It is empty for 0.
#[unsafe(no_mangle)]
pub extern "C" fn st_defects_format(
    defects: u32,
    text: Out<c_char>,
    capacity: usize,
    length: Out<usize>,
) -> st_status {
    call(|| text.write_text(capacity, &length, Defects::from_code(defects)))
}
