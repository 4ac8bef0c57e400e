//! Arrays as C has them: every array over a buffer sees what is written through another.
//!
//! An [`NdArray`] would copy a shared buffer before writing, which would part it from the caller's
//! memory and from its views. So writes go round it, to the buffer's address. The header's rule makes
//! that sound between calls: nothing else uses a buffer while a call writes it. Within one call,
//! each function copies or refuses whatever [overlaps](CArray::overlaps) its target.

use alloc::{borrow::Cow, vec::Vec};
use core::ops::Deref;

use super::{
    In, Outcome, fail,
    objects::{self, Ref},
};
use crate::{NdArray, Order, array::ViewMut, ffi::status::ST_READ_ONLY};

pub struct CArray {
    array: NdArray,
    /// Never set for a buffer that a graph, a cache or a file counts on to stay as it is.
    is_writable: bool,
}

objects::kinds!(Array => CArray);

impl CArray {
    /// Writable if nothing else shares its buffer.
    pub fn new(mut array: NdArray) -> Self {
        Self { is_writable: array.is_writable(), array }
    }

    /// Writable only if the caller lent its memory as such.
    pub fn with_access(array: NdArray, is_writable: bool) -> Self {
        Self { array, is_writable }
    }

    /// Another array over the same buffer.
    pub fn sibling(&self, array: NdArray) -> Self {
        Self { array, is_writable: self.is_writable }
    }

    pub fn is_writable(&self) -> bool {
        self.is_writable && self.layout().check_nested().is_ok()
    }

    pub fn overlaps(&self, other: &NdArray) -> bool {
        let [own, other] = [&self.array, other].map(|it| it.buffer_bytes().as_ptr_range());
        own.start.max(other.start) < own.end.min(other.end)
    }

    /// `source`, or a copy of it if writing this array could change it.
    pub fn apart<'a>(&self, source: &'a NdArray) -> Outcome<Cow<'a, NdArray>> {
        Ok(match self.overlaps(source) {
            true => Cow::Owned(source.to_contiguous(source.layout().nearest_order())?),
            false => Cow::Borrowed(source),
        })
    }

    pub fn check_writable(&self) -> Outcome {
        let refused = || fail(ST_READ_ONLY, "the array is read-only; st_array_copy gives a copy");
        self.is_writable().then_some(()).ok_or_else(refused)
    }

    /// # Safety
    /// While the view lives, this call uses no array that [overlaps](Self::overlaps) this one.
    pub unsafe fn target(&self) -> Outcome<ViewMut<'_>> {
        self.check_writable()?;
        // SAFETY: see the module. A writable buffer was allocated here or lent as writable.
        let bytes = unsafe { self.buffer().as_raw().as_mut() };
        Ok(ViewMut::from_bytes(self.shape(), bytes, self.offset())?)
    }

    pub fn assign(&self, source: &NdArray) -> Outcome {
        let source = self.apart(source)?;
        // SAFETY: the source is apart.
        Ok(unsafe { self.target() }?.assign(&source)?)
    }

    /// A copy that no write through a handle can change.
    pub fn frozen(&self) -> Outcome<NdArray> {
        Ok(self.to_contiguous(Order::RowMajor)?)
    }
}

impl Deref for CArray {
    type Target = NdArray;

    fn deref(&self) -> &NdArray {
        &self.array
    }
}

pub fn get(handle: u64) -> Outcome<Ref<CArray>> {
    objects::get(handle)
}

/// The arrays of a list of handles, sharing their buffers.
pub fn get_all(handles: &In<u64>, count: usize) -> Outcome<Vec<NdArray>> {
    handles.list(count)?.iter().map(|&handle| Ok(get(handle)?.array.clone())).collect()
}

pub fn insert(array: NdArray) -> Outcome<u64> {
    objects::insert(CArray::new(array))
}
