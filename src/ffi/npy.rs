//! npy images in memory, with no heap.

use core::ffi::c_void;

use super::{
    boundary::{In, Out, give},
    shapes::ST_MAX_WORDS,
    status::st_status,
};
use crate::npy::{ByteOrder, Header, Image};

/// What the start of an npy image says.
#[repr(C)]
pub struct st_npy_header {
    /// The words of the shape, with the image's dtype and order.
    pub words: [i64; ST_MAX_WORDS],
    /// The number of bytes that the values take.
    pub data_size: u64,
    /// Where the values start, in bytes from the start of the image.
    pub data_offset: usize,
    /// Whether the values are in this machine's byte order.
    pub is_native: bool,
}

/// Parses the header at the start of `size` bytes, of format 1.0 to 3.0. The values need not be
/// there. Fails with `ST_BAD_LENGTH` if the bytes stop inside the header.
#[unsafe(no_mangle)]
pub extern "C" fn st_npy_parse_header(
    image: In<c_void>,
    size: usize,
    header: Out<st_npy_header>,
) -> st_status {
    give(header, || {
        let header = Header::parse(image.bytes(size)?)?;
        let mut words = [0; ST_MAX_WORDS];
        words.iter_mut().zip(header.shape().words()).for_each(|(place, &word)| *place = word);
        Ok(st_npy_header {
            words,
            data_size: header.data_len(),
            data_offset: header.data_offset(),
            is_native: header.byte_order() == ByteOrder::NATIVE,
        })
    })
}

/// Points at the values inside an image, having checked that all are there. The pointer is into
/// `image`, and lasts as long as that does.
#[unsafe(no_mangle)]
pub extern "C" fn st_npy_data(
    image: In<c_void>,
    size: usize,
    data: Out<*const c_void>,
) -> st_status {
    give(data, || Ok(Image::parse(image.bytes(size)?)?.data().as_ptr().cast()))
}
