//! An npy image, read where it lies.

use bytemuck::checked::{self, CheckedBitPattern, CheckedCastError};
use half::f16;

use super::{ByteOrder, Fault, Header};
use crate::{DType, Shape};

/// The bytes of a file, as a `&'static [u8]` aligned for [`Image`](crate::npy::Image) to use in
/// place. The path is relative to the calling source file, as with [`include_bytes!`].
#[macro_export]
macro_rules! include_npy {
    ($path:expr $(,)?) => {{
        #[repr(C, align(64))]
        struct Aligned<Bytes: ?Sized>(Bytes);
        static IMAGE: &Aligned<[u8]> = &Aligned(*::core::include_bytes!($path));
        &IMAGE.0
    }};
}

/// A Rust type that npy files can hold: `bool`, the sized integers, `f16`, `f32` or `f64`.
pub trait Stored: sealed::Typed {}

mod sealed {
    pub trait Typed: super::CheckedBitPattern {
        const STORED_AS: crate::DType;
    }
}

macro_rules! stored {
    ($($type:ty: $dtype:ident),*) => {$(
        impl Stored for $type {}
        impl sealed::Typed for $type {
            const STORED_AS: DType = DType::$dtype;
        }
    )*};
}

stored!(bool: Bool, f16: F16, f32: F32, f64: F64);
stored!(i8: I8, i16: I16, i32: I32, i64: I64, u8: U8, u16: U16, u32: U32, u64: U64);

/// A whole npy image in borrowed memory. Nothing is copied or allocated.
///
/// ```standalone_crate
/// use shapetrie::{include_npy, npy::Image};
///
/// static FLASH: &[u8] = include_npy!("../../tests/fixtures/npy/weights.npy");
///
/// let image = Image::parse(FLASH)?;
/// assert_eq!(image.shape().dims(), [2, 3]);
/// assert_eq!(image.as_slice::<f32>()?, [-1.0, -0.5, 0.0, 0.5, 1.0, 1.5]);
/// # Ok::<(), shapetrie::npy::Fault>(())
/// ```
#[derive(Clone, Debug)]
pub struct Image<'a> {
    header: Header,
    data: &'a [u8],
    rest: &'a [u8],
}

impl<'a> Image<'a> {
    /// Parses the image at the start of `bytes`.
    ///
    /// # Errors
    /// As [`Header::parse`], or [`Fault::Truncated`] if the values are not all there.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Fault> {
        let header = Header::parse(bytes)?;
        let len = header.image_len(bytes.len() as u64)? as usize;
        let (image, rest) = bytes.split_at_checked(len).unwrap_or_default();
        Ok(Self { data: image.get(header.data_offset()..).unwrap_or_default(), rest, header })
    }

    /// The header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The dtype, dims and strides of the values.
    pub fn shape(&self) -> &Shape {
        self.header.shape()
    }

    /// The values as they are stored, in the header's order and byte order.
    pub fn data(&self) -> &'a [u8] {
        self.data
    }

    /// Whatever follows the values: nothing, padding, or an image that was appended.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The values, in the stored [order](Header::order).
    ///
    /// # Errors
    /// If `T` is not their type, or their byte order, their address or an odd bool keeps them
    /// from being used in place.
    pub fn as_slice<T: Stored>(&self) -> Result<&'a [T], Fault> {
        let stored = self.shape().dtype();
        if stored != T::STORED_AS {
            return Err(Fault::WrongDType { stored, requested: T::STORED_AS });
        }
        if self.data.is_empty() {
            return Ok(&[]);
        }
        checked::try_cast_slice(self.native_data()?).map_err(|error| match error {
            CheckedCastError::InvalidBitPattern => Fault::InvalidBool,
            CheckedCastError::PodCastError(_) => Fault::Misaligned,
        })
    }

    /// The values as an array, for any dtype and either order.
    ///
    /// # Errors
    /// If their byte order, their address or an odd bool keeps them from being used in place.
    #[cfg(feature = "alloc")]
    pub fn view(&self) -> Result<crate::array::View<'a>, Fault> {
        use crate::{ArrayError, array::View};

        View::from_bytes(self.shape(), self.native_data()?, 0).map_err(|error| match error {
            ArrayError::InvalidBool { .. } => Fault::InvalidBool,
            ArrayError::Misaligned { .. } => Fault::Misaligned,
            _ => Fault::TooLarge,
        })
    }

    fn native_data(&self) -> Result<&'a [u8], Fault> {
        let native = self.header.byte_order() == ByteOrder::NATIVE || self.data.is_empty();
        native.then_some(self.data).ok_or(Fault::ForeignByteOrder)
    }
}
