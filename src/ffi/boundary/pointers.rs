//! The caller's pointers.
//!
//! C passes these as plain pointers, and so vouches for them: each is null, or is good for what
//! the header says of that parameter until the call returns. The methods here rest on that, and on
//! being given the count that the header names. They check all that can be checked.

use core::{
    ffi::{CStr, c_char, c_void},
    fmt::{self, Display, Write},
    ptr::NonNull,
    slice,
};

use super::{Outcome, fail};
use crate::{
    DType, Shape, ShapeBuf, ShapeError,
    ffi::status::{ST_BAD_LENGTH, ST_BAD_PARAMS, ST_NULL_POINTER, ST_TOO_SMALL},
    shape::{MAX_RANK, word_count, words::CheckedWords},
};

/// The words of a shape that suits a small stack.
pub const SMALL_WORDS: usize = word_count(4);

/// A `const T *` that the library reads.
#[repr(transparent)]
pub struct In<T>(*const T);

/// A `T *` that the library writes.
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// Checks a pointer to `count` items. With none, it may be anything.
#[inline]
pub(super) fn checked<T>(pointer: *mut T, count: usize) -> Outcome<NonNull<T>> {
    match NonNull::new(pointer) {
        _ if count == 0 => Ok(NonNull::dangling()),
        None => Err(fail(ST_NULL_POINTER, "a pointer is null")),
        Some(pointer) if !pointer.is_aligned() => {
            Err(fail(ST_BAD_PARAMS, format_args!("{pointer:p} is not aligned for its type")))
        }
        _ if count > isize::MAX as usize / size_of::<T>() => {
            Err(fail(ST_BAD_LENGTH, format_args!("no memory holds {count} items")))
        }
        Some(pointer) => Ok(pointer),
    }
}

impl<T> In<T> {
    /// For callers in Rust.
    ///
    /// # Safety
    /// The pointer is null, or is as the header asks in the one call that it is passed to.
    pub const unsafe fn new(pointer: *const T) -> Self {
        Self(pointer)
    }

    #[inline]
    pub(crate) fn list(&self, count: usize) -> Outcome<&[T]> {
        // SAFETY: see the module.
        Ok(unsafe { slice::from_raw_parts(checked(self.0.cast_mut(), count)?.as_ptr(), count) })
    }

    /// As [`list`](Self::list), for items that are used after the call.
    ///
    /// # Safety
    /// The header asks the caller to keep them, unchanged, for as long as the result is used.
    pub(crate) unsafe fn lasting_list<'a>(&self, count: usize) -> Outcome<&'a [T]> {
        // SAFETY: see the module, and above.
        Ok(unsafe { slice::from_raw_parts(checked(self.0.cast_mut(), count)?.as_ptr(), count) })
    }

    #[inline]
    pub(crate) fn get(&self) -> Outcome<&T> {
        // SAFETY: see the module.
        Ok(unsafe { checked(self.0.cast_mut(), 1)?.as_ref() })
    }

    /// `None` for a null pointer.
    #[cfg(feature = "alloc")]
    pub(crate) fn optional(&self) -> Option<&Self> {
        (!self.0.is_null()).then_some(self)
    }
}

impl In<c_void> {
    pub(crate) fn bytes(&self, size: usize) -> Outcome<&[u8]> {
        let start = checked(self.0.cast::<u8>().cast_mut(), size)?;
        // SAFETY: see the module.
        Ok(unsafe { slice::from_raw_parts(start.as_ptr(), size) })
    }

    #[cfg(feature = "alloc")]
    pub(crate) fn as_ptr(&self) -> *const c_void {
        self.0
    }
}

impl In<c_char> {
    fn c_str(&self) -> Outcome<&CStr> {
        // SAFETY: see the module; text ends with a NUL.
        Ok(unsafe { CStr::from_ptr(checked(self.0.cast_mut(), 1)?.as_ptr()) })
    }

    pub(crate) fn text(&self) -> Outcome<&str> {
        self.c_str()?.to_str().map_err(|error| fail(ST_BAD_PARAMS, error))
    }

    #[cfg(feature = "std")]
    pub(crate) fn path(&self) -> Outcome<&std::path::Path> {
        core::cfg_select! {
            unix => {
                use std::{ffi::OsStr, os::unix::ffi::OsStrExt};
                Ok(OsStr::from_bytes(self.c_str()?.to_bytes()).as_ref())
            }
            _ => Ok(self.text()?.as_ref()),
        }
    }
}

impl In<i64> {
    /// Reads as many shape words as the rank calls for, without validating them.
    #[inline]
    pub(crate) fn words(&self) -> Outcome<&[i64]> {
        let word = *self.get()?;
        self.list(match usize::try_from(word) {
            Ok(0) => match *self.list(4)? {
                // The options are the second of four words and the fourth of six. Words that have
                // them in neither place are invalid, and there may be only four.
                [_, 0, _, options] if DType::from_options(options).is_ok() => 6,
                _ => 4,
            },
            Ok(rank @ ..=MAX_RANK) => word_count(rank),
            _ => return Err(ShapeError::BadRankWord { word }.into()),
        })
    }

    pub(crate) fn shape(&self) -> Outcome<ShapeBuf> {
        Ok(ShapeBuf::from_words(self.words()?)?)
    }

    /// As [`shape`](Self::shape), for small stacks. The words are used in place if they are as the
    /// library writes them, and only a high rank otherwise takes the stack of a `ShapeBuf`.
    #[inline(always)]
    pub(crate) fn with_shape<T>(&self, work: impl FnOnce(&Shape) -> Outcome<T>) -> Outcome<T> {
        /// `None` if the words need mending, and the room is too small for that.
        #[inline(never)]
        fn read<'a>(words: &'a In<i64>, room: &'a mut [i64]) -> Outcome<Option<&'a Shape>> {
            let words = words.words()?;
            let checked = CheckedWords::new(words, MAX_RANK)?;
            if checked.count() == words.len() && words.ends_with(&checked.tail) {
                return Ok(Some(Shape::from_valid_words(words)));
            }
            Ok(room.get_mut(..checked.count()).map(|room| {
                checked.copy_to(room);
                Shape::from_valid_words(room)
            }))
        }

        #[inline(never)]
        fn at_high_rank<T>(words: &In<i64>, work: impl FnOnce(&Shape) -> Outcome<T>) -> Outcome<T> {
            // There is room for any rank, so the fallback is never taken.
            let too_many = || fail(ST_BAD_LENGTH, "no shape has so many words");
            work(read(words, &mut [0; word_count(MAX_RANK)])?.ok_or_else(too_many)?)
        }

        match read(self, &mut [0; SMALL_WORDS])? {
            Some(shape) => work(shape),
            None => at_high_rank(self, work),
        }
    }

    /// Reads each of `count` words once, as another processor may be writing them, and gives the
    /// copy to `work`.
    #[inline(never)]
    pub(crate) fn with_snapshot<const WORDS: usize>(
        &self,
        count: usize,
        work: impl FnOnce(&[i64]) -> Outcome,
    ) -> Outcome {
        let (start, mut copy) = (checked(self.0.cast_mut(), count)?, [0; WORDS]);
        let too_many = || fail(ST_BAD_LENGTH, format_args!("no shape has {count} words"));
        let copy = copy.get_mut(..count).ok_or_else(too_many)?;
        for (place, word) in copy.iter_mut().enumerate() {
            // SAFETY: see the module; the place is below the count.
            *word = unsafe { start.add(place).read_volatile() };
        }
        work(copy)
    }
}

#[cfg(feature = "alloc")]
impl In<In<c_char>> {
    pub(crate) fn texts(&self, count: usize) -> Outcome<alloc::vec::Vec<&str>> {
        self.list(count)?.iter().map(In::text).collect()
    }
}

#[cfg(feature = "alloc")]
impl In<In<i64>> {
    pub(crate) fn shapes(&self, count: usize) -> Outcome<alloc::vec::Vec<ShapeBuf>> {
        self.list(count)?.iter().map(In::shape).collect()
    }
}

impl<T> Out<T> {
    /// For callers in Rust.
    ///
    /// # Safety
    /// As [`In::new`].
    pub const unsafe fn new(pointer: *mut T) -> Self {
        Self(pointer)
    }

    #[inline]
    pub(crate) fn check(&self) -> Outcome {
        checked(self.0, 1).map(drop)
    }

    /// The pointer, checked.
    pub(crate) fn place(&self) -> Outcome<NonNull<T>> {
        checked(self.0, 1)
    }

    /// Accepts a null pointer.
    pub(crate) fn check_optional(&self) -> Outcome {
        if self.0.is_null() { Ok(()) } else { self.check() }
    }

    #[inline]
    pub(crate) fn write(&self, value: T) -> Outcome {
        // SAFETY: see the module.
        unsafe { checked(self.0, 1)?.write(value) };
        Ok(())
    }

    /// Writes nothing to a null pointer.
    pub(crate) fn write_optional(&self, value: T) -> Outcome {
        if self.0.is_null() { Ok(()) } else { self.write(value) }
    }

    /// Reads the item. Use it only where the header says that the library also reads it.
    pub(crate) fn read(&self) -> Outcome<T>
    where
        T: Copy,
    {
        // SAFETY: see the module.
        Ok(unsafe { checked(self.0, 1)?.read() })
    }

    /// The items as a slice. Use it only where the header says that they are initialised.
    pub(crate) fn list(&mut self, count: usize) -> Outcome<&mut [T]> {
        // SAFETY: see the module.
        Ok(unsafe { slice::from_raw_parts_mut(checked(self.0, count)?.as_ptr(), count) })
    }

    /// Writes all `len` items, or none.
    pub(crate) fn write_all(
        &self,
        capacity: usize,
        len: usize,
        items: impl IntoIterator<Item = T>,
    ) -> Outcome {
        if len > capacity {
            return Err(too_small(len, capacity));
        }
        let start = checked(self.0, len)?;
        for (place, item) in (0..len).zip(items) {
            // SAFETY: see the module; the place is below the capacity.
            unsafe { start.add(place).write(item) };
        }
        Ok(())
    }

    /// Writes a list as the header describes: the count is always given, and the caller may ask for
    /// it alone.
    pub(crate) fn write_list(
        &self,
        capacity: usize,
        count: &Out<usize>,
        len: usize,
        items: impl IntoIterator<Item = T>,
    ) -> Outcome {
        count.write_optional(len)?;
        if self.0.is_null() && capacity == 0 {
            Ok(())
        } else {
            self.write_all(capacity, len, items)
        }
    }
}

fn too_small(needed: usize, capacity: usize) -> super::Failure {
    fail(ST_TOO_SMALL, format_args!("the result needs room for {needed}, but has {capacity}"))
}

impl Out<c_void> {
    /// Clears `size` bytes, which need not have been initialised, to be used after the call.
    ///
    /// # Safety
    /// The header asks the caller to leave them to the library for as long as the result is used.
    pub(crate) unsafe fn lasting_zeros<'a>(&self, size: usize) -> Outcome<&'a mut [u8]> {
        let start = checked(self.0.cast::<u8>(), size)?;
        // SAFETY: see the module, and above.
        unsafe {
            start.write_bytes(0, size);
            Ok(slice::from_raw_parts_mut(start.as_ptr(), size))
        }
    }

    pub(crate) fn as_ptr(&self) -> *mut c_void {
        self.0
    }

    /// Checks room for one value of `needed` bytes. Room for more is as likely to be a mistake as
    /// room for less.
    pub(crate) fn check_value(&self, size: usize, needed: usize) -> Outcome<NonNull<u8>> {
        if size != needed {
            return Err(fail(
                ST_BAD_LENGTH,
                format_args!("a value has {needed} bytes, not {size}"),
            ));
        }
        checked(self.0.cast(), size)
    }

    pub(crate) fn write_value(&self, size: usize, value: &[u8]) -> Outcome {
        let start = self.check_value(size, value.len())?;
        // SAFETY: see the module; there is room for exactly these bytes.
        unsafe { start.copy_from(NonNull::from(value).cast(), size) };
        Ok(())
    }

    /// A list of `len` bytes, which are made only if they are wanted and fit.
    #[cfg(feature = "alloc")]
    pub(crate) fn write_bytes<B: AsRef<[u8]>>(
        &self,
        capacity: usize,
        size: &Out<usize>,
        len: usize,
        make: impl FnOnce() -> Outcome<B>,
    ) -> Outcome {
        let start = Out(self.0.cast::<u8>());
        if capacity < len {
            return start.write_list(capacity, size, len, []);
        }
        start.write_list(capacity, size, len, make()?.as_ref().iter().copied())
    }
}

impl Out<i64> {
    pub(crate) fn write_shape(&self, capacity: usize, shape: &Shape) -> Outcome {
        self.write_all(capacity, shape.words().len(), shape.words().iter().copied())
    }
}

impl Out<c_char> {
    /// Writes text as `snprintf` does, except that text which is cut short is a failure.
    pub(crate) fn write_text(
        &self,
        capacity: usize,
        length: &Out<usize>,
        text: impl Display,
    ) -> Outcome {
        let mut sink = Sink { start: checked(self.0, capacity)?, capacity, len: 0 };
        // The sink never fails.
        let _ = write!(sink, "{text}");
        if let Some(last) = capacity.checked_sub(1) {
            // SAFETY: see the module; the place is below the capacity.
            unsafe { sink.start.add(sink.len.min(last)).write(0) };
        }
        length.write_optional(sink.len)?;
        let is_query = self.0.is_null();
        if is_query || sink.len < capacity {
            Ok(())
        } else {
            Err(too_small(sink.len + 1, capacity))
        }
    }
}

/// Keeps what fits of a text, and counts all of it.
struct Sink {
    start: NonNull<c_char>,
    capacity: usize,
    len: usize,
}

impl Write for Sink {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for (place, byte) in (self.len..self.capacity).zip(text.bytes()) {
            // SAFETY: see the module; the place is below the capacity.
            unsafe { self.start.add(place).write(byte as c_char) };
        }
        self.len = self.len.saturating_add(text.len());
        Ok(())
    }
}
