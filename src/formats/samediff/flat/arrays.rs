//! The payloads of `FlatArray` tables.

use alloc::{borrow::Cow, string::String, vec::Vec};

use super::schema::FlatArray;
use crate::{
    ArrayError, DType, NdArray, Order, Shape, ShapeBuf,
    array::Buffer,
    graph::{Stored, ValueFault},
    shape::{MAX_RANK, word_count},
};

const BIG_ENDIAN: i8 = 1;

/// Reads an array that lies in `file`, in place if it is aligned and in this machine's byte order.
pub fn read(array: FlatArray<'_>, file: &Buffer) -> Result<Stored, ValueFault> {
    let words = array.shape().into_iter().flatten().take(word_count(MAX_RANK) + 1);
    let stated = ShapeBuf::from_words(&words.collect::<Vec<_>>()).map_err(ArrayError::from)?;
    let payload = array.buffer().map_or(&[][..], |bytes| bytes.bytes());
    // An array can be empty without a zero dim, and then stands for a vector.
    let dims = if stated.is_empty() && !stated.dims().contains(&0) { &[0] } else { stated.dims() };
    // The payload is dense whatever the strides say, and the flags know the dtype best.
    let dtype = stated.dtype();
    let shape = ShapeBuf::dense(dtype, stated.order(), dims).map_err(ArrayError::from)?;
    match dtype {
        DType::Utf8 => return read_strings(&shape, payload).ok_or(ValueFault::Strings),
        DType::Utf16 | DType::Utf32 => return Err(ValueFault::DType(dtype.code() as i8)),
        _ if shape.is_empty() => return Ok(Stored::Array(NdArray::zeros(dtype, dims)?)),
        _ => {}
    }

    let size = dtype.size();
    let needed = (shape.len() as u64).saturating_mul(size as u64);
    if needed != payload.len() as u64 {
        return Err(ValueFault::Length { needed, found: payload.len() });
    }
    let is_swapped =
        size > 1 && (array.byte_order() == Some(BIG_ENDIAN)) != cfg!(target_endian = "big");
    let has_odd_bools = dtype == DType::Bool && payload.iter().any(|&byte| byte > 1);
    let buffer = if is_swapped || has_odd_bools || !payload.as_ptr().addr().is_multiple_of(size) {
        let mut copy = Buffer::copy_of(payload)?;
        let bytes = copy.get_mut().unwrap_or_default();
        if is_swapped {
            bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        } else if has_odd_bools {
            bytes.iter_mut().for_each(|byte| *byte = (*byte).min(1));
        }
        copy
    } else {
        let start = payload.as_ptr().addr() - file.as_ptr().addr();
        file.slice(start..start + payload.len())?
    };
    Ok(Stored::Array(NdArray::from_buffer(&shape, buffer, 0)?))
}

/// Offsets and then the text. They are little-endian and start at 0, except in files of January
/// 2019, where they are big-endian and follow their count.
fn read_strings(shape: &Shape, payload: &[u8]) -> Option<Stored> {
    let (dims, count) = (shape.dims().to_vec(), usize::try_from(shape.len()).ok()?);
    if count == 0 {
        return Some(Stored::Strings { dims, strings: Vec::new() });
    }
    let is_counted = *payload.first_chunk()? != [0; 8];
    let table = payload.get(if is_counted { 8 } else { 0 }..)?;
    let (table, text) = table.split_at_checked(count.checked_add(1)?.checked_mul(8)?)?;
    let offset = |&bytes: &[u8; 8]| {
        usize::try_from(if is_counted {
            u64::from_be_bytes(bytes)
        } else {
            u64::from_le_bytes(bytes)
        })
    };
    let string = |[start, end]: &[[u8; 8]; 2]| {
        let bytes = text.get(offset(start).ok()?..offset(end).ok()?)?;
        Some(String::from_utf8_lossy(bytes).into_owned())
    };
    let strings = table.as_chunks().0.array_windows().map(string).collect::<Option<_>>()?;
    Some(Stored::Strings { dims, strings })
}

/// What a `FlatArray` is to hold: its shape, and a little-endian, row-major payload.
pub fn encode(stored: &Stored) -> Result<(ShapeBuf, Cow<'_, [u8]>), ValueFault> {
    let (dtype, dims, payload) = match stored {
        Stored::Array(array) => {
            let mut bytes = match array.as_bytes(Order::RowMajor) {
                Ok(bytes) => Cow::Borrowed(bytes),
                Err(_) => array.to_contiguous(Order::RowMajor)?.buffer_bytes().to_vec().into(),
            };
            if cfg!(target_endian = "big") {
                bytes.to_mut().chunks_exact_mut(array.dtype().size()).for_each(<[u8]>::reverse);
            }
            let is_hollow = array.is_empty() && !array.dims().contains(&0);
            (array.dtype(), if is_hollow { &[0] } else { array.dims() }, bytes)
        }
        Stored::Strings { dims, strings } => {
            let ends = strings.iter().scan(0, |end, string| {
                *end += string.len() as u64;
                Some(*end)
            });
            let table = [0].into_iter().chain(ends).flat_map(u64::to_le_bytes);
            (
                DType::Utf8,
                &dims[..],
                table.chain(strings.iter().flat_map(|it| it.bytes())).collect(),
            )
        }
    };
    Ok((ShapeBuf::new(dtype, dims).map_err(ArrayError::from)?, payload))
}
