//! Reading one npy image from a stream.

use alloc::{boxed::Box, string::String, vec::Vec};
use std::io::Read;

use super::ErrorKind;
use crate::{
    DType, NdArray,
    array::{Buffer, Scalar, View},
    match_dtype,
    npy::{ByteOrder, Fault, Header},
};

/// An array from a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// In an npz, the member's name less one `.npy`. It is text from the file, not a safe path.
    pub name: Option<String>,
    /// The values, in native byte order and in the stored memory order.
    pub array: NdArray,
    /// How the values were stored.
    pub header: Header,
    /// The byte of the file at which the values start, unless they are compressed.
    pub offset: Option<u64>,
}

/// Reads a header and no more, and checks that the stream's `available` bytes hold its values.
pub(super) fn read_header(stream: &mut dyn Read, available: u64) -> Result<Header, ErrorKind> {
    let mut bytes = Vec::new();
    loop {
        match Header::parse(&bytes) {
            Err(Fault::Truncated { needed, found }) => {
                let more = stream.take(needed - found).read_to_end(&mut bytes);
                if more.map_err(ErrorKind::Read)? == 0 {
                    return Err(Fault::Truncated { needed, found }.into());
                }
            }
            parsed => {
                let header = parsed?;
                header.image_len(available)?;
                return Ok(header);
            }
        }
    }
}

/// Where an image lies in its file.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// Its first byte, unless it is compressed.
    pub start: Option<u64>,
    /// The most bytes that it can have.
    pub available: u64,
}

/// Reads an image into an unnamed entry. Values that can be used as they lie in `whole`, the
/// file's own memory, are left unread; the flag says whether they were.
pub(super) fn read_image(
    stream: &mut dyn Read,
    extent: Extent,
    whole: Option<&Buffer>,
) -> Result<(Entry, bool), ErrorKind> {
    let header = read_header(stream, extent.available)?;
    let len = usize::try_from(header.data_len()).or(Err(Fault::TooLarge))?;
    let offset = extent.start.map(|start| start + header.data_offset() as u64);
    let in_place = whole.zip(offset).and_then(|(whole, offset)| {
        let data = whole.slice(offset as usize..offset as usize + len).ok()?;
        let native = header.byte_order() == ByteOrder::NATIVE;
        native.then(|| NdArray::from_buffer(header.shape(), data, 0).ok())?
    });
    let (array, in_place) = match in_place {
        Some(array) => (array, true),
        None => (read_values(stream, &header, len)?, false),
    };
    Ok((Entry { name: None, array, header, offset }, in_place))
}

fn read_values(stream: &mut dyn Read, header: &Header, len: usize) -> Result<NdArray, ErrorKind> {
    let mut buffer = Buffer::zeroed(len)?;
    let bytes = buffer.get_mut().unwrap_or_default();
    stream.read_exact(bytes).map_err(ErrorKind::Read)?;
    match header.shape().dtype() {
        // NumPy takes any byte but 0 for true.
        DType::Bool => bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0)),
        dtype if header.byte_order() != ByteOrder::NATIVE => swap_bytes(bytes, dtype),
        _ => {}
    }
    Ok(NdArray::from_buffer(header.shape(), buffer, 0)?)
}

/// Changes the byte order of each element.
pub(super) fn swap_bytes(bytes: &mut [u8], dtype: DType) {
    fn reverse_each<const SIZE: usize>(bytes: &mut [u8]) {
        bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|element| element.reverse());
    }
    match dtype.size() {
        2 => reverse_each::<2>(bytes),
        4 => reverse_each::<4>(bytes),
        8 => reverse_each::<8>(bytes),
        _ => {}
    }
}

/// The elements of an array, in row-major sequence.
pub(super) fn scalars<'a>(array: &'a View<'_>) -> Box<dyn Iterator<Item = Scalar> + 'a> {
    match_dtype!(array.dtype(), T => {
        Box::new(array.iter::<T>().into_iter().flatten().map(Scalar::of))
    }, _ => Box::new(core::iter::empty()))
}
