//! A value for each shape.

#![expect(unsafe_code)]

use core::{
    convert::Infallible, fmt, marker::PhantomData, mem::ManuallyDrop, ops::Deref, ptr::NonNull,
};

use bytemuck::Pod;

use super::{
    DimsError, Epochs, Handle, InternError, Interner, ShapeHasher, ValueStorage,
    arena::Arena,
    dims::with_dense,
    raw::{Attachments, Call, Reader, Reading, Spare, Values},
};
use crate::{DType, Shape};

/// A shape's value, borrowed in place.
///
/// The value stays whole even if its shape is evicted meanwhile, and is then dropped with the last
/// of these. Each holds back its own slot and no other. To keep a value, copy or clone it.
/// A million borrows of one shape at once hold its slot back until a [repair](Interner::repair).
pub struct ValueRef<'a, V: ?Sized> {
    reader: ValueReader<'a>,
    value: NonNull<V>,
    is_new: bool,
    borrow: PhantomData<&'a V>,
}

// SAFETY: it lends `&V` and may drop a `V`, and its lane belongs to no thread.
unsafe impl<V: ?Sized + Send + Sync> Send for ValueRef<'_, V> {}
// SAFETY: it lends only `&V` and `&Shape`.
unsafe impl<V: ?Sized + Sync> Sync for ValueRef<'_, V> {}

impl<V: ?Sized> ValueRef<'_, V> {
    /// The handle of the value's shape.
    ///
    /// Like the two below, this is no method, so that it hides none of the value's.
    pub fn handle(this: &Self) -> Handle {
        this.reader.inner.leaf().handle()
    }

    /// The value's shape.
    pub fn shape(this: &Self) -> &Shape {
        this.reader.inner.shape()
    }

    /// Whether the call that gave this made the value.
    pub fn is_new(this: &Self) -> bool {
        this.is_new
    }

    pub(super) fn place(this: &Self) -> NonNull<V> {
        this.value
    }
}

impl<V: ?Sized> Deref for ValueRef<'_, V> {
    type Target = V;

    #[inline]
    fn deref(&self) -> &V {
        // SAFETY: the value was attached, and is neither written nor dropped under a reader (I14).
        unsafe { self.value.as_ref() }
    }
}

impl<V: ?Sized + fmt::Debug> fmt::Debug for ValueRef<'_, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}

/// A reader that drops the value if it is the last to leave a dead shape.
struct ValueReader<'a> {
    inner: ManuallyDrop<Reader<'a>>,
    values: Values<'a>,
}

impl<'a> ValueReader<'a> {
    #[inline]
    fn new(arena: Arena<'a>, values: Values<'a>, handle: Handle) -> Option<Self> {
        let refused = |leaf| values.drop_if_unread(arena, leaf);
        let reader = Reader::new(arena, handle, Reading::ShapeAndValue, refused)?;
        Some(Self { inner: ManuallyDrop::new(reader), values })
    }
}

impl Drop for ValueReader<'_> {
    #[inline]
    fn drop(&mut self) {
        let (arena, leaf) = (self.inner.arena(), self.inner.leaf());
        // SAFETY: the reader is not used again.
        unsafe { ManuallyDrop::drop(&mut self.inner) };
        self.values.drop_if_unread(arena, leaf);
    }
}

/// Why a shape has no value after all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum ValueError<E> {
    /// The shape could not be interned, or no slot was free to make the value in.
    #[error(transparent)]
    Intern(#[from] InternError),
    /// The caller's function failed. The shape stays, and the next call tries again.
    #[error(transparent)]
    Make(E),
}

impl<S: ValueStorage, E: Epochs, H: ShapeHasher> Interner<S, E, H> {
    /// The value of a live shape; `None` if the handle is stale, or the shape has no value yet.
    /// Counts as a use.
    #[inline]
    pub fn value(&self, handle: Handle) -> Option<ValueRef<'_, S::Value>> {
        self.lend(self.read(handle)?, false).ok()
    }

    #[inline]
    fn read(&self, handle: Handle) -> Option<ValueReader<'_>> {
        ValueReader::new(self.arena(), self.storage.value_table(), handle)
    }

    /// Gives the reader back if its shape has no value.
    #[inline]
    fn lend<'a>(
        &self,
        reader: ValueReader<'a>,
        is_new: bool,
    ) -> Result<ValueRef<'a, S::Value>, ValueReader<'a>> {
        let Some(address) = reader.values.get(reader.inner.leaf()) else { return Err(reader) };
        let value = S::typed(address, reader.values.size());
        Ok(ValueRef { reader, value, is_new, borrow: PhantomData })
    }

    /// The shape's value, which `write` makes in place if there is none. The hash is from a
    /// [`hit`](Self::hit).
    ///
    /// # Safety
    /// If `write` succeeds it has put a value at the address, and otherwise it has left none.
    #[inline(never)]
    pub(super) unsafe fn get_or_write<Failure>(
        &self,
        shape: &Shape,
        hash: u32,
        write: impl FnOnce(NonNull<S::Value>) -> Result<(), Failure>,
    ) -> Result<ValueRef<'_, S::Value>, ValueError<Failure>> {
        // Another round means that another call has evicted the shape.
        let (reader, spare) = loop {
            let Some(reader) = self.read(self.insert(shape, hash, None)?.handle) else { continue };
            let reader = match self.lend(reader, false) {
                Ok(value) => return Ok(value),
                Err(reader) => reader,
            };
            match self.take_spare() {
                Ok(spare) => break (reader, spare),
                // The slot that is held back may be the one that we are reading.
                Err(_) if !self.arena().is_live(reader.inner.leaf()) => {}
                Err(busy) => return Err(busy.into()),
            }
        };
        let values = reader.values;
        write(S::typed(values.place_of(&spare), values.size())).map_err(ValueError::Make)?;
        // SAFETY: `write` has succeeded.
        let is_new = unsafe { values.attach(&spare, reader.inner.leaf()) };
        drop(spare);
        // A leaf keeps its value while it is read, so the error is never given.
        self.lend(reader, is_new).or(Err(self.busy().into()))
    }

    /// A spare leaf, for the sake of its place.
    #[cfg_attr(target_os = "none", inline(never))]
    fn take_spare(&self) -> Result<Spare<'_>, InternError> {
        let values: &dyn Attachments = &self.storage;
        loop {
            let (began, call) = (self.arena().now().epoch(), Call::begin(self.arena()));
            match call.find_spare(call.next_spare(Some(values)), Some(values)) {
                Ok(candidate) => match call.try_take(candidate, Some(values)) {
                    Some(spare) => return Ok(spare),
                    None => continue,
                },
                Err(shortage) => {
                    drop(call);
                    if !self.has_ripened(shortage, began) {
                        return Err(self.busy());
                    }
                }
            }
        }
    }
}

impl<V, S: ValueStorage<Value = V>, E: Epochs, H: ShapeHasher> Interner<S, E, H> {
    /// Interns the shape and borrows its value, which `make` makes if there is none.
    ///
    /// Nobody waits for `make`, so calls that race may each run theirs. One value wins, every caller
    /// gets that one, and the others are dropped. A value is dropped when its shape has been evicted
    /// and the last [`ValueRef`] to it has gone, by whichever call comes last; that may be in an
    /// interrupt handler. If more are at work than there are [participants](super::Config), the drop
    /// may be put off until the slot is reused or the interner is cleared.
    ///
    /// ```
    /// use shapetrie::{DType, ShapeBuf, StaticShapeMap};
    ///
    /// #[derive(Clone, Copy)]
    /// struct Tiling { rows: u32, tiles: u32 }
    ///
    /// static TILINGS: StaticShapeMap<Tiling, 64, 4> = StaticShapeMap::new();
    ///
    /// let shape = ShapeBuf::new(DType::I8, &[100, 16])?;
    /// let tiling = *TILINGS.get_or_insert_with(&shape, |shape| {
    ///     Tiling { rows: 32, tiles: (shape.dims()[0] as u32).div_ceil(32) }
    /// })?;
    /// assert_eq!((tiling.rows, tiling.tiles), (32, 4));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`try_intern`](Self::try_intern).
    #[inline]
    pub fn get_or_insert_with(
        &self,
        shape: &Shape,
        make: impl FnOnce(&Shape) -> V,
    ) -> Result<ValueRef<'_, V>, InternError> {
        let outcome = self.get_or_try_insert_with(shape, |shape| Ok::<_, Infallible>(make(shape)));
        outcome.map_err(|ValueError::Intern(error)| error)
    }

    /// As [`get_or_insert_with`](Self::get_or_insert_with), for a `make` that can fail.
    ///
    /// # Errors
    /// As [`try_intern`](Self::try_intern), or what `make` gives.
    #[inline]
    pub fn get_or_try_insert_with<Failure>(
        &self,
        shape: &Shape,
        make: impl FnOnce(&Shape) -> Result<V, Failure>,
    ) -> Result<ValueRef<'_, V>, ValueError<Failure>> {
        let (found, hash) = self.hit(shape);
        if let Some(value) = found.and_then(|handle| self.value(handle)) {
            return Ok(value);
        }
        // SAFETY: the place is empty, ours alone, and fit for a `V`; it is written only on success.
        unsafe {
            self.get_or_write(shape, hash, |place| make(shape).map(|value| place.write(value)))
        }
    }

    /// As [`get_or_insert_with`](Self::get_or_insert_with), for the dense row-major shape with these
    /// dims. It is as cheap as [`try_intern_dims`](Self::try_intern_dims).
    ///
    /// # Errors
    /// As `try_intern_dims`.
    #[inline]
    pub fn get_or_insert_dims_with(
        &self,
        dtype: DType,
        dims: &[i64],
        make: impl FnOnce(&Shape) -> V,
    ) -> Result<ValueRef<'_, V>, DimsError> {
        match self.hit_dims(dtype, dims).and_then(|handle| self.value(handle)) {
            Some(value) => Ok(value),
            None => with_dense(dtype, dims, |shape| Ok(self.get_or_insert_with(shape, make)?)),
        }
    }
}

impl<T: Pod, S: ValueStorage<Value = [T]>, E: Epochs, H: ShapeHasher> Interner<S, E, H> {
    /// As [`get_or_try_insert_with`](Self::get_or_try_insert_with), for values that are slices.
    /// `fill` gets one of zeros, in the place where it will stay.
    ///
    /// # Errors
    /// As [`try_intern`](Self::try_intern), or what `fill` gives.
    #[inline]
    pub fn get_or_fill_with<Failure>(
        &self,
        shape: &Shape,
        fill: impl FnOnce(&Shape, &mut [T]) -> Result<(), Failure>,
    ) -> Result<ValueRef<'_, [T]>, ValueError<Failure>> {
        let (found, hash) = self.hit(shape);
        if let Some(value) = found.and_then(|handle| self.value(handle)) {
            return Ok(value);
        }
        // SAFETY: the place is ours alone, and zeros are valid for a `Pod`, which needs no drop.
        unsafe {
            self.get_or_write(shape, hash, |mut place| {
                place.cast::<T>().write_bytes(0, place.len());
                fill(shape, place.as_mut())
            })
        }
    }
}
