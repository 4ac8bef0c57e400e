//! The array type, and the rule that makes its bytes safe to read as elements.
//!
//! The rule: all of an array's storage is aligned for its dtype and holds valid values of it.
//! Everything else, layouts included, is guarded by the bounds checks of slices.

#![expect(unsafe_code)]

use core::slice;

use super::{
    Aliasable, ArrayError, Backing, BackingMut, Buffer, Element, Shared,
    backing::Nowhere,
    engine::{Existing, Sink, Source, Written},
    layout::Layout,
};
use crate::{
    DType, Handle, InternError, Interner, Order, Shape,
    interner::{self, Epochs, ShapeHasher},
    match_dtype,
};

/// An array that keeps its memory alive. Cloning shares the [`Buffer`], and writing to a shared,
/// read-only or broadcast one first replaces it with a contiguous copy.
pub type NdArray = Array<Shared>;

/// An array over borrowed memory.
pub type View<'a> = Array<&'a [u8]>;

/// An array over exclusively borrowed memory. No two of its indices name the same element.
pub type ViewMut<'a> = Array<&'a mut [u8]>;

/// An array without memory, on which only changes of layout make sense. Its offset counts from the
/// first element of whichever array it is later laid over, and wraps if that is backwards.
pub(crate) type Window = Array<Nowhere>;

/// Elements of one dtype, laid out over some memory by a [`Shape`]. It is named through
/// [`NdArray`], [`View`] or [`ViewMut`]; see the [module](crate::array) for a tour.
///
/// An array carries its own shape, so nothing that happens to an interner affects it.
#[derive(Clone)]
pub struct Array<S> {
    layout: Layout,
    storage: S,
    /// Where in the storage the element with all indices 0 is, in elements.
    offset: usize,
    device_base: Option<u64>,
}

impl<S: Backing> Array<S> {
    /// Checks the rule, and that the layout stays within the storage.
    pub(super) fn checked(layout: Layout, storage: S, offset: usize) -> Result<Self, ArrayError> {
        let (bytes, dtype) = (storage.bytes(), layout.dtype());
        let (address, len) = (bytes.as_ptr().addr(), bytes.len() / dtype.size());
        let back = if layout.len() == 0 { 0 } else { layout.reach_back() };
        let start = i64::try_from(offset).unwrap_or(i64::MAX) - back;
        let end = start.saturating_add(layout.shape().span());
        if start < 0 || end as u64 > len as u64 {
            return Err(ArrayError::OutOfBounds { start, end, len });
        }
        if len != 0 && address % match_dtype!(dtype, T => align_of::<T>(), _ => 1) != 0 {
            return Err(ArrayError::Misaligned { dtype, address });
        }
        if dtype == DType::Bool
            && let Some(position) = bytes.iter().position(|&byte| byte > 1)
        {
            return Err(ArrayError::InvalidBool { position, byte: bytes[position] });
        }
        Ok(Self { layout, storage, offset, device_base: None })
    }

    /// The same memory through another layout, whose first element is `shift` from this one's.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn relaid(self, layout: Layout, shift: i64) -> Self {
        assert!(layout.dtype() == self.dtype(), "a new layout keeps the dtype");
        let Self { mut storage, mut offset, device_base, .. } = self;
        if layout.len() != 0 {
            offset = offset.wrapping_add_signed(shift as isize);
        }
        storage.recount(layout.byte_len());
        Self { layout, storage, offset, device_base }
    }

    #[inline]
    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The shape, as libnd4j's words. Views have no flags but [`EMPTY`](crate::Flags::EMPTY).
    #[inline]
    pub fn shape(&self) -> &Shape {
        self.layout.shape()
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.layout.dtype()
    }

    /// The number of axes.
    #[inline]
    pub fn rank(&self) -> usize {
        self.layout.rank()
    }

    /// The length of each axis.
    #[inline]
    pub fn dims(&self) -> &[i64] {
        self.layout.dims()
    }

    /// The step along each axis, in elements.
    #[inline]
    pub fn strides(&self) -> &[i64] {
        self.layout.strides()
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the elements lie side by side in this order.
    #[inline]
    pub fn is_contiguous(&self, order: Order) -> bool {
        self.layout.is_contiguous(order)
    }

    /// All the memory that the array lies in, with no offset applied.
    #[inline]
    pub fn buffer_bytes(&self) -> &[u8] {
        self.storage.bytes()
    }

    /// Where the first element is in [`buffer_bytes`](Self::buffer_bytes), in elements.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Notes that a device sees [`buffer_bytes`](Self::buffer_bytes) at `base`: libnd4j's
    /// "special" buffer. Views keep the address, and copies do not.
    ///
    /// ```
    /// # use shapetrie::{DType, NdArray};
    /// let frame = NdArray::zeros(DType::I16, &[4, 8])?.with_device_base(0x2000_0000)?;
    /// assert_eq!(frame.view().index_axis(0, 1)?.device_address(), Some(0x2000_0010));
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// [`ArrayError::DeviceAddress`] if the memory would end past `u64::MAX`.
    pub fn with_device_base(self, base: u64) -> Result<Self, ArrayError> {
        let end = base.checked_add(self.buffer_bytes().len() as u64);
        end.map(|_| Self { device_base: Some(base), ..self })
            .ok_or(ArrayError::DeviceAddress { base })
    }

    /// Where a device finds the start of the buffer, if that has been given.
    pub fn device_base(&self) -> Option<u64> {
        self.device_base
    }

    /// Where a device finds the first element.
    pub fn device_address(&self) -> Option<u64> {
        Some(self.device_base? + (self.offset * self.dtype().size()) as u64)
    }

    /// The handle of the array's shape in `interner`. It is remembered, and renewed when it has
    /// gone stale or came from another interner.
    ///
    /// ```
    /// # use shapetrie::{DType, NdArray, StaticInterner};
    /// # static SHAPES: StaticInterner<16, 4> = StaticInterner::new();
    /// let array = NdArray::zeros(DType::F32, &[2, 3])?;
    /// let first = array.handle(&SHAPES)?;
    /// SHAPES.clear();
    /// assert!(!SHAPES.contains(first));
    /// assert_eq!(&*SHAPES.resolve(array.handle(&SHAPES)?)?, array.shape());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`Interner::try_intern`]. The array is as usable as before.
    #[inline]
    pub fn handle<M: interner::Storage, E: Epochs, H: ShapeHasher>(
        &self,
        interner: &Interner<M, E, H>,
    ) -> Result<Handle, InternError> {
        self.layout.handle(interner)
    }

    /// Borrows the array.
    #[inline]
    pub fn view(&self) -> View<'_> {
        let Self { offset, device_base, .. } = *self;
        View { layout: self.layout.clone(), storage: self.storage.bytes(), offset, device_base }
    }

    /// The whole storage as elements.
    #[inline]
    pub(super) fn memory<T: Element>(&self) -> Result<&[T], ArrayError> {
        self.source().memory()
    }

    #[inline]
    pub(crate) fn source(&self) -> Source<'_> {
        // SAFETY: the rule.
        unsafe { Source::new(self.storage.bytes(), self.offset, &self.layout) }
    }

    /// The elements that `window` picks from this array.
    #[inline]
    pub(crate) fn source_through<'a>(&'a self, window: &'a Window) -> Source<'a> {
        assert!(window.dtype() == self.dtype(), "a window keeps the dtype");
        let offset = self.offset.wrapping_add(window.offset);
        // SAFETY: the rule, for the dtype just checked.
        unsafe { Source::new(self.storage.bytes(), offset, &window.layout) }
    }
}

impl<S: Aliasable> Array<S> {
    /// The same memory as `window` sees it.
    #[inline]
    pub(crate) fn through(self, window: &Window) -> Self {
        self.relaid(window.layout.clone(), window.offset as isize as i64)
    }
}

impl Window {
    pub(super) fn whole(layout: Layout) -> Self {
        Self { layout, storage: Nowhere, offset: 0, device_base: None }
    }
}

impl<S: BackingMut> Array<S> {
    /// Whether writing would happen in place, without a copy being made first.
    #[inline]
    pub fn is_writable(&mut self) -> bool {
        self.layout.check_nested().is_ok() && self.storage.bytes_mut().is_some()
    }

    /// Borrows the array to write to it.
    ///
    /// # Errors
    /// [`ArrayError::OutOfMemory`] if an [`NdArray`] has to be copied first and cannot be.
    #[inline]
    pub fn view_mut(&mut self) -> Result<ViewMut<'_>, ArrayError> {
        self.make_writable()?;
        let Self { offset, device_base, .. } = *self;
        let storage = self.storage.bytes_mut().unwrap_or_default();
        Ok(ViewMut { layout: self.layout.clone(), storage, offset, device_base })
    }

    #[inline]
    pub(crate) fn target(&mut self) -> Result<Existing<'_>, ArrayError> {
        self.make_writable()?;
        let bytes = self.storage.bytes_mut().unwrap_or_default();
        // SAFETY: the rule.
        Ok(unsafe { Existing::new(bytes, self.offset, &self.layout) })
    }

    #[inline]
    fn make_writable(&mut self) -> Result<(), ArrayError> {
        if self.is_writable() { Ok(()) } else { self.replace_with_copy() }
    }

    #[cold]
    fn replace_with_copy(&mut self) -> Result<(), ArrayError> {
        let Array { layout, storage, .. } = self.to_contiguous(self.layout.nearest_order())?;
        match S::adopt(storage) {
            Some(storage) => *self = Self { layout, storage, offset: 0, device_base: None },
            None => self.layout.check_nested()?,
        }
        Ok(())
    }
}

impl NdArray {
    /// A new array with a dense layout, which `write` fills without it being zeroed first.
    #[inline]
    pub(crate) fn written_by(
        layout: Layout,
        write: impl FnOnce(Sink<'_>) -> Result<Written, ArrayError>,
    ) -> Result<Self, ArrayError> {
        assert!(layout.is_packed(), "a fresh array has no gaps");
        // SAFETY: the buffer is aligned for any dtype. `Written` says that every element of the
        // layout holds a valid value, and the layout covers every byte.
        let buffer = unsafe {
            Buffer::written_by(layout.byte_len(), |bytes| {
                write(Sink::new(bytes, 0, &layout)).map(drop)
            })?
        };
        let storage = Shared::new(buffer, layout.byte_len());
        Ok(Self { layout, storage, offset: 0, device_base: None })
    }

    /// The buffer that the array shares.
    pub fn buffer(&self) -> &Buffer {
        &self.storage.buffer
    }
}

impl<'a> View<'a> {
    /// Lays a window over plain bytes.
    ///
    /// # Panics
    /// As [`Source::over`].
    #[inline]
    pub(crate) fn over(storage: &'a [u8], window: &Window) -> Self {
        // This checks the rule.
        let offset = Source::over(storage, window.offset, &window.layout).offset();
        Self { layout: window.layout.clone(), storage, offset, device_base: None }
    }

    /// The whole storage as elements, for as long as it is borrowed.
    pub(super) fn into_memory<T: Element>(self) -> Result<&'a [T], ArrayError> {
        let memory = self.memory::<T>()?;
        // SAFETY: these are the bytes of `storage`, which are borrowed for `'a`.
        Ok(unsafe { slice::from_raw_parts(memory.as_ptr(), memory.len()) })
    }
}

impl<'a> ViewMut<'a> {
    /// A view of typed memory through a layout of the same dtype.
    pub(super) fn over<T: Element>(
        layout: Layout,
        memory: &'a mut [T],
        offset: usize,
    ) -> Result<Self, ArrayError> {
        layout.check_dtype(T::DTYPE)?;
        layout.check_nested()?;
        let (start, len) = (memory.as_mut_ptr().cast(), size_of_val(memory));
        // SAFETY: elements have no padding, and by the rule the view writes only values of `T`.
        Self::checked(layout, unsafe { slice::from_raw_parts_mut(start, len) }, offset)
    }

    /// The whole storage as elements, for as long as it is borrowed.
    pub(super) fn into_memory<T: Element>(mut self) -> Result<&'a mut [T], ArrayError> {
        let memory = self.target()?.into_memory::<T>()?;
        // SAFETY: these are the bytes of `storage`, borrowed for `'a`, and the view is given up.
        Ok(unsafe { slice::from_raw_parts_mut(memory.as_mut_ptr(), memory.len()) })
    }
}
