//! Values that are copied out, by a hit that borrows nothing.

#![expect(unsafe_code)]

use core::{convert::Infallible, mem::MaybeUninit};

use bytemuck::{Pod, bytes_of, bytes_of_mut};

use super::{
    DimsError, Epochs, Handle, InternError, Interner, ShapeHasher, ValueError, ValueRef,
    ValueStorage, dims::with_dense, memory::sealed::Shareable, sync::Relaxed,
};
use crate::{DType, Shape};

/// As the type of a map's values, has each `T` copied out and never borrowed; see
/// [`copy_or_insert_with`](Interner::copy_or_insert_with).
///
/// The size of a `T` must be a multiple of 8 bytes:
///
/// ```compile_fail
/// # use shapetrie::{DType, StaticShapeMap, interner::Copied};
/// static COUNTS: StaticShapeMap<Copied<u32>, 64, 4> = StaticShapeMap::new();
/// COUNTS.copy_or_insert_dims_with(DType::I8, &[16], |_| 1).unwrap();
/// ```
// Nobody can make one, so nothing but `Values::store` ever writes such a map's places.
#[derive(Debug)]
#[repr(C, align(8))]
pub struct Copied<T>(MaybeUninit<T>);

impl<T: Pod> Shareable for Copied<T> {
    const IS_COPIED: bool = true;
}

/// Where a copy starts. Each call that reads or writes a value makes one, and so has the size checked:
/// padding would lose its zeros when a map was moved, and could then not be loaded as part of a word.
fn blank<T: Pod>() -> T {
    const { assert!(size_of::<T>().is_multiple_of(8), "a copied value must be a multiple of 8 bytes") };
    T::zeroed()
}

impl<T: Pod, S: ValueStorage<Value = Copied<T>>, E: Epochs, H: ShapeHasher> Interner<S, E, H> {
    /// As [`get_or_insert_with`](Self::get_or_insert_with), but gives a copy.
    ///
    /// A borrow has to announce itself, with a compare-and-swap. A copy is checked afterwards, so a
    /// hit writes nothing and holds nothing back. For a small value that is about twice as fast.
    ///
    /// ```
    /// use shapetrie::{DType, ShapeBuf, StaticShapeMap, interner::Copied};
    ///
    /// static BURSTS: StaticShapeMap<Copied<[u32; 2]>, 64, 4> = StaticShapeMap::new();
    ///
    /// let shape = ShapeBuf::new(DType::I8, &[100, 16])?;
    /// let [bursts, rest] = BURSTS.copy_or_insert_with(&shape, |shape| {
    ///     [shape.len() as u32 / 256, shape.len() as u32 % 256]
    /// })?;
    /// assert_eq!((bursts, rest), (6, 64));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`try_intern`](Self::try_intern).
    #[inline]
    pub fn copy_or_insert_with(
        &self,
        shape: &Shape,
        make: impl FnOnce(&Shape) -> T,
    ) -> Result<T, InternError> {
        let (found, hash) = self.hit(shape);
        match found.and_then(|handle| self.copy_found(handle)) {
            Some(copy) => Ok(copy),
            None => self.insert_copy(shape, hash, make),
        }
    }

    /// As [`copy_or_insert_with`](Self::copy_or_insert_with), for the dense row-major shape with
    /// these dims.
    ///
    /// # Errors
    /// As [`try_intern_dims`](Self::try_intern_dims).
    #[inline]
    pub fn copy_or_insert_dims_with(
        &self,
        dtype: DType,
        dims: &[i64],
        make: impl FnOnce(&Shape) -> T,
    ) -> Result<T, DimsError> {
        match self.hit_dims(dtype, dims).and_then(|handle| self.copy_found(handle)) {
            Some(copy) => Ok(copy),
            None => with_dense(dtype, dims, |shape| Ok(self.copy_or_insert_with(shape, make)?)),
        }
    }

    /// As [`value`](Self::value), but gives a copy.
    #[inline]
    pub fn copy(&self, handle: Handle) -> Option<T> {
        self.touch(handle).then(|| self.copy_found(handle))?
    }

    /// For a handle that the caller has seen live.
    #[inline(always)]
    fn copy_found(&self, handle: Handle) -> Option<T> {
        let (id, mut copy) = (handle.leaf(), blank::<T>());
        // SAFETY: the values are `Copied`.
        if !unsafe { self.storage.value_table().copy(id, bytes_of_mut(&mut copy)) } {
            return None;
        }
        // Relaxed: the copy has ended with an Acquire load.
        let version = self.arena().leaf_in_range(id)?.version().load(Relaxed);
        handle.has_version(version).then_some(copy)
    }

    #[inline(never)]
    fn insert_copy(
        &self,
        shape: &Shape,
        hash: u32,
        make: impl FnOnce(&Shape) -> T,
    ) -> Result<T, InternError> {
        let (values, mut copy) = (self.storage.value_table(), blank::<T>());
        // SAFETY: the values are `Copied`, the place is one of the table's, and `store` fills it.
        let outcome = unsafe {
            self.get_or_write(shape, hash, |place| {
                values.store(place.cast(), bytes_of(&make(shape)));
                Ok::<(), Infallible>(())
            })
        };
        let value = outcome.map_err(|ValueError::Intern(error)| error)?;
        // SAFETY: the values are `Copied`, and this one is being read.
        unsafe { values.load(ValueRef::place(&value).cast(), bytes_of_mut(&mut copy)) };
        Ok(copy)
    }
}
