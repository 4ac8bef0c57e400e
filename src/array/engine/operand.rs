//! Arrays as the engine takes them: borrowed, and whatever their storage.

#![expect(unsafe_code)]

use core::slice;

use super::Byte;
use crate::{
    DType,
    array::{ArrayError, Element, layout::Layout},
};

/// An array to read.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(super) bytes: &'a [Byte],
    pub(super) offset: usize,
    pub(super) layout: &'a Layout,
}

/// An array to overwrite, which may hold nothing yet.
pub(crate) struct Sink<'a> {
    pub(super) bytes: &'a mut [Byte],
    pub(super) offset: usize,
    pub(super) layout: &'a Layout,
}

/// A [`Sink`] that holds valid elements, and so can be read too.
pub(crate) struct Existing<'a>(pub(super) Sink<'a>);

impl<'a> Source<'a> {
    /// # Safety
    /// `bytes` must be aligned for the layout's dtype and hold valid values of it.
    #[inline]
    pub unsafe fn new(bytes: &'a [u8], offset: usize, layout: &'a Layout) -> Self {
        // SAFETY: a `Byte` is laid out as a `u8`, and nothing is written through the result.
        let bytes = unsafe { slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len()) };
        Self { bytes, offset, layout }
    }

    /// Takes plain bytes for elements.
    ///
    /// # Panics
    /// If they are not aligned to 8, or are meant as bools and are not.
    #[inline]
    pub fn over(bytes: &'a [u8], offset: usize, layout: &'a Layout) -> Self {
        let is_valid = layout.dtype() != DType::Bool || bytes.iter().fold(0, |a, b| a | b) <= 1;
        assert!(suits_any_dtype(bytes) && is_valid, "the bytes are not elements");
        // SAFETY: just checked; any bits are valid for the other dtypes.
        unsafe { Self::new(bytes, offset, layout) }
    }

    #[inline]
    pub fn layout(&self) -> &'a Layout {
        self.layout
    }

    /// The whole storage as elements.
    #[inline]
    pub fn memory<T: Element>(&self) -> Result<&'a [T], ArrayError> {
        self.layout.check_dtype(T::DTYPE)?;
        // SAFETY: promised to `new`, for the dtype just checked.
        Ok(unsafe { elements(self.bytes) })
    }

    /// Where the first element is in [`memory`](Self::memory).
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The elements of a contiguous array, in memory order.
    #[inline]
    pub fn run_of<T: Element>(&self) -> Result<&'a [T], ArrayError> {
        Ok(&self.memory()?[self.offset..][..self.layout.len()])
    }

    /// The same elements as plain bytes.
    pub fn run_of_bytes(&self) -> &'a [u8] {
        if self.layout.len() == 0 {
            return &[];
        }
        let bytes = crate::match_dtype!(self.layout.dtype(),
            T => self.run_of::<T>().ok().map(bytemuck::cast_slice), _ => None);
        bytes.unwrap_or_default()
    }
}

impl<'a> Sink<'a> {
    /// # Safety
    /// `bytes` must be aligned for the layout's dtype.
    #[inline]
    pub unsafe fn new(bytes: &'a mut [Byte], offset: usize, layout: &'a Layout) -> Self {
        Self { bytes, offset, layout }
    }

    #[inline]
    pub fn layout(&self) -> &'a Layout {
        self.layout
    }
}

impl<'a> Existing<'a> {
    /// # Safety
    /// As [`Source::new`].
    #[inline]
    pub unsafe fn new(bytes: &'a mut [u8], offset: usize, layout: &'a Layout) -> Self {
        // SAFETY: a `Byte` is laid out as a `u8`, and the engine writes only valid elements.
        let bytes = unsafe { slice::from_raw_parts_mut(bytes.as_mut_ptr().cast(), bytes.len()) };
        Self(Sink { bytes, offset, layout })
    }

    /// Takes plain bytes, whose values do not matter, for the elements of a dense layout.
    ///
    /// # Panics
    /// If they are not aligned to 8.
    #[inline]
    pub fn over(bytes: &'a mut [u8], offset: usize, layout: &'a Layout) -> Self {
        assert!(suits_any_dtype(bytes) && layout.is_packed(), "the bytes are not elements");
        if layout.dtype() == DType::Bool {
            bytes.fill(0);
        }
        // SAFETY: they are aligned, and bools are now false; any bits are valid for the others.
        unsafe { Self::new(bytes, offset, layout) }
    }

    #[inline]
    pub fn layout(&self) -> &'a Layout {
        self.0.layout
    }

    /// The same memory under another layout, from `shift` elements further on, which may wrap.
    #[inline]
    pub fn relaid<'b>(
        &'b mut self,
        shift: usize,
        layout: &'b Layout,
    ) -> Result<Existing<'b>, ArrayError> {
        layout.check_dtype(self.layout().dtype())?;
        layout.check_nested()?;
        let offset = self.0.offset.wrapping_add(shift);
        Ok(Existing(Sink { bytes: self.0.bytes, offset, layout }))
    }

    /// Sets the whole storage to zeros, which are valid in every dtype.
    pub fn clear(&mut self) {
        self.0.bytes.fill(Byte::new(0));
    }

    /// The whole storage as elements.
    #[inline]
    pub fn into_memory<T: Element>(self) -> Result<&'a mut [T], ArrayError> {
        self.0.layout.check_dtype(T::DTYPE)?;
        // SAFETY: promised to `new`, for the dtype just checked.
        Ok(unsafe { elements_mut(self.0.bytes) })
    }

    /// The elements of a contiguous array, in memory order.
    #[inline]
    pub fn into_run<T: Element>(self) -> Result<&'a mut [T], ArrayError> {
        let Sink { offset, layout, .. } = self.0;
        Ok(&mut self.into_memory()?[offset..][..layout.len()])
    }
}

impl<'a> From<Existing<'a>> for Sink<'a> {
    #[inline]
    fn from(existing: Existing<'a>) -> Self {
        existing.0
    }
}

#[inline(always)]
fn suits_any_dtype(bytes: &[u8]) -> bool {
    bytes.as_ptr().addr().is_multiple_of(8) || bytes.is_empty()
}

/// # Safety
/// Unless they are too few for one, `bytes` must be aligned for `T` and hold valid values of it.
#[inline(always)]
pub(super) unsafe fn elements<T>(bytes: &[Byte]) -> &[T] {
    match bytes.len() / size_of::<T>() {
        0 => &[],
        // SAFETY: the caller's promise; the result covers no more than `bytes`.
        len => unsafe { slice::from_raw_parts(bytes.as_ptr().cast(), len) },
    }
}

/// # Safety
/// As [`elements`].
#[inline(always)]
pub(super) unsafe fn elements_mut<T>(bytes: &mut [Byte]) -> &mut [T] {
    match bytes.len() / size_of::<T>() {
        0 => &mut [],
        // SAFETY: the caller's promise; the result covers no more than `bytes`.
        len => unsafe { slice::from_raw_parts_mut(bytes.as_mut_ptr().cast(), len) },
    }
}
