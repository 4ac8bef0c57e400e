//! Ways to make an array.

use alloc::vec::Vec;

use super::{
    ArrayError, BriefDims, Buffer, Element, NdArray, Shared, View, ViewMut,
    layout::{Layout, check_size},
};
use crate::{DType, Order, Shape};

/// The row-major layout of exactly `found` elements.
fn layout_of<T: Element>(dims: &[i64], found: usize) -> Result<Layout, ArrayError> {
    let layout = Layout::dense(T::DTYPE, Order::RowMajor, dims)?;
    if layout.len() != found {
        let (expected, found) = (layout.len() as u64, found as u64);
        return Err(ArrayError::ElementCount { dims: BriefDims::new(dims), expected, found });
    }
    Ok(layout)
}

impl NdArray {
    /// A row-major array of zeros.
    ///
    /// # Errors
    /// If the dims are invalid, the dtype is a string, or the array is too large to allocate.
    pub fn zeros(dtype: DType, dims: &[i64]) -> Result<Self, ArrayError> {
        Self::zeroed(Layout::dense(dtype, Order::RowMajor, dims)?)
    }

    /// Zeros with exactly this shape, whatever its order, padding or strides.
    ///
    /// # Errors
    /// As [`zeros`](Self::zeros), or if the shape is of an [unsupported
    /// kind](ArrayError::UnsupportedKind).
    pub fn from_shape(shape: &Shape) -> Result<Self, ArrayError> {
        Self::zeroed(Layout::new(shape)?)
    }

    pub(crate) fn zeroed(layout: Layout) -> Result<Self, ArrayError> {
        let span = layout.shape().span();
        check_size(layout.dtype(), span)?;
        let buffer = Buffer::zeroed(span as usize * layout.dtype().size())?;
        let offset = if span == 0 { 0 } else { layout.reach_back() as usize };
        Self::sharing(layout, buffer, offset)
    }

    /// A row-major array with `value` everywhere.
    ///
    /// # Errors
    /// As [`zeros`](Self::zeros).
    pub fn full<T: Element>(dims: &[i64], value: T) -> Result<Self, ArrayError> {
        View::from_slice(&[], &[value])?.broadcast(dims)?.to_contiguous(Order::RowMajor)
    }

    /// One element, at rank 0.
    ///
    /// # Errors
    /// [`ArrayError::OutOfMemory`] if even that cannot be allocated.
    pub fn scalar<T: Element>(value: T) -> Result<Self, ArrayError> {
        Self::from_slice(&[], &[value])
    }

    /// A row-major array whose elements are a function of their place in it.
    ///
    /// ```
    /// let squares = shapetrie::NdArray::from_fn(&[2, 2], |place| (place * place) as u8)?;
    /// assert_eq!(squares.as_slice::<u8>()?, [0, 1, 4, 9]);
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// As [`zeros`](Self::zeros).
    pub fn from_fn<T: Element>(
        dims: &[i64],
        mut value_at: impl FnMut(usize) -> T,
    ) -> Result<Self, ArrayError> {
        let mut array = Self::zeros(T::DTYPE, dims)?;
        for (place, element) in array.as_slice_mut()?.iter_mut().enumerate() {
            *element = value_at(place);
        }
        Ok(array)
    }

    /// Takes over row-major elements without copying them.
    ///
    /// # Errors
    /// If the dims are invalid or call for another number of elements.
    pub fn from_vec<T: Element>(dims: &[i64], elements: Vec<T>) -> Result<Self, ArrayError> {
        Self::sharing(layout_of::<T>(dims, elements.len())?, elements.into(), 0)
    }

    /// Copies row-major elements.
    ///
    /// # Errors
    /// As [`from_vec`](Self::from_vec), or if memory runs out.
    pub fn from_slice<T: Element>(dims: &[i64], elements: &[T]) -> Result<Self, ArrayError> {
        let layout = layout_of::<T>(dims, elements.len())?;
        Self::sharing(layout, Buffer::copy_of(bytemuck::cast_slice(elements))?, 0)
    }

    /// Lays a shape over a buffer in native byte order, starting `offset` elements into it.
    ///
    /// # Errors
    /// As [`View::from_bytes`].
    pub fn from_buffer(shape: &Shape, buffer: Buffer, offset: usize) -> Result<Self, ArrayError> {
        Self::sharing(Layout::new(shape)?, buffer, offset)
    }

    pub(super) fn sharing(
        layout: Layout,
        buffer: Buffer,
        offset: usize,
    ) -> Result<Self, ArrayError> {
        let storage = Shared::new(buffer, layout.byte_len());
        Self::checked(layout, storage, offset)
    }
}

impl<'a> View<'a> {
    /// Borrows row-major elements.
    ///
    /// # Errors
    /// If the dims are invalid or call for another number of elements.
    pub fn from_slice<T: Element>(dims: &[i64], elements: &'a [T]) -> Result<Self, ArrayError> {
        Self::checked(layout_of::<T>(dims, elements.len())?, bytemuck::cast_slice(elements), 0)
    }

    /// Lays a shape over bytes in native byte order, starting `offset` elements into them.
    ///
    /// ```
    /// use shapetrie::{DType, ShapeBuf, array::View};
    ///
    /// static FLASH: [u8; 6] = [0, 1, 2, 3, 4, 5];
    /// let backwards = ShapeBuf::strided(DType::U8, &[3], &[-2])?;
    /// assert_eq!(View::from_bytes(&backwards, &FLASH, 5)?.to_vec::<u8>()?, [5, 3, 1]);
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// If arrays cannot have that shape, it reaches outside the bytes, they are not aligned for
    /// its dtype, or that is bool and any of them, addressed or not, is neither 0 nor 1.
    pub fn from_bytes(shape: &Shape, bytes: &'a [u8], offset: usize) -> Result<Self, ArrayError> {
        Self::checked(Layout::new(shape)?, bytes, offset)
    }
}

impl<'a> ViewMut<'a> {
    /// Borrows row-major elements to write to them.
    ///
    /// # Errors
    /// As [`View::from_slice`].
    pub fn from_slice<T: Element>(dims: &[i64], elements: &'a mut [T]) -> Result<Self, ArrayError> {
        Self::over(layout_of::<T>(dims, elements.len())?, elements, 0)
    }

    /// Lays a shape over bytes to write to them.
    ///
    /// # Errors
    /// As [`View::from_bytes`], or [`ArrayError::Overlap`] unless each axis steps over all that
    /// the finer ones span.
    pub fn from_bytes(
        shape: &Shape,
        bytes: &'a mut [u8],
        offset: usize,
    ) -> Result<Self, ArrayError> {
        let layout = Layout::new(shape)?;
        layout.check_nested()?;
        Self::checked(layout, bytes, offset)
    }
}
