//! The header of an npy image.

use super::{ByteOrder, Fault, MAX_HEADER_LEN, dictionary::Dictionary};
use crate::{Order, Shape, ShapeBuf};

pub(super) const MAGIC: &[u8; 6] = b"\x93NUMPY";

/// What the start of an npy image says about the values that follow.
///
/// ```
/// use shapetrie::{DType, npy::Header};
///
/// let start = b"\x93NUMPY\x01\x00\x36\x00{'descr':'<f4','fortran_order':True,'shape':(2,3)}   \n";
/// let header = Header::parse(start)?;
/// assert_eq!((header.shape().dtype(), header.shape().strides()), (DType::F32, &[1, 2][..]));
/// assert_eq!((header.data_offset(), header.data_len()), (64, 24));
/// # Ok::<(), shapetrie::npy::Fault>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Header {
    shape: ShapeBuf,
    byte_order: ByteOrder,
    order: Order,
    data_offset: usize,
    data_len: u64,
}

impl Header {
    /// Parses the header at the start of `image`. The values need not be there.
    ///
    /// # Errors
    /// If the header is damaged or its type is not supported. If `image` stops inside the header,
    /// [`Fault::Truncated`] says how many bytes to come back with.
    pub fn parse(image: &[u8]) -> Result<Self, Fault> {
        let truncated =
            |needed: usize| Fault::Truncated { needed: needed as u64, found: image.len() as u64 };
        if !starts_like_npy(image) {
            return Err(Fault::NotNpy);
        }
        let (start, len) = match *image.get(MAGIC.len()..).unwrap_or_default() {
            [1, 0, a, b, ..] => (10, u16::from_le_bytes([a, b]).into()),
            [2 | 3, 0, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d])),
            [] | [_] | [1..=3, 0, ..] => return Err(truncated(12)),
            [major, minor, ..] => return Err(Fault::Version { major, minor }),
        };
        if len > MAX_HEADER_LEN {
            return Err(Fault::HeaderTooLong { len });
        }
        let data_offset = start + len as usize;
        let text = image.get(start..data_offset).ok_or(truncated(data_offset))?;

        // A text-mode copy puts this before the closing newline, and so shifts every value.
        if text.ends_with(b"\r") {
            let expected = "a newline, not the carriage return that a text-mode copy leaves,";
            return Err(Fault::Syntax { offset: data_offset - 1, expected });
        }
        let Dictionary { dtype, byte_order, fortran_order, dims } =
            Dictionary::parse(text, data_offset)?;
        let order = if fortran_order { Order::ColumnMajor } else { Order::RowMajor };
        let shape = ShapeBuf::dense(dtype, order, &dims).map_err(Fault::Shape)?;
        let data_len = shape.len().checked_mul(dtype.size() as i64).ok_or(Fault::TooLarge)? as u64;
        Ok(Self { shape, byte_order, order, data_offset, data_len })
    }

    /// The dtype and dims, with dense strides in the stored order.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The order that `fortran_order` gives. The shape's differs only at rank 0.
    pub fn order(&self) -> Order {
        self.order
    }

    /// The byte order of the values. For one-byte types it is [`ByteOrder::NATIVE`].
    pub fn byte_order(&self) -> ByteOrder {
        self.byte_order
    }

    /// Where the values start, in bytes from the start of the image.
    pub fn data_offset(&self) -> usize {
        self.data_offset
    }

    /// The number of bytes that the values take.
    pub fn data_len(&self) -> u64 {
        self.data_len
    }

    /// The length of the whole image, if that many bytes are `available`.
    pub(super) fn image_len(&self, available: u64) -> Result<u64, Fault> {
        match self.data_offset as u64 + self.data_len {
            needed if needed > available => Err(Fault::Truncated { needed, found: available }),
            len => Ok(len),
        }
    }
}

/// Whether `bytes` agree with the magic string as far as they go.
fn starts_like_npy(bytes: &[u8]) -> bool {
    bytes.iter().zip(MAGIC).all(|(byte, magic)| byte == magic)
}
