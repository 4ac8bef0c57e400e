//! Reading and writing elements as their Rust type.

use alloc::vec::Vec;
use core::{iter::FusedIterator, ops::Range};

use super::{
    Array, ArrayError, Backing, BackingMut, Element, View, ViewMut, engine::Positions,
    slice::resolve_index,
};
use crate::{Order, match_dtype};

impl<S: Backing> Array<S> {
    /// The element at `index`, in which a negative number counts from the end.
    ///
    /// ```
    /// let matrix = shapetrie::NdArray::from_slice(&[2, 2], &[1_u8, 2, 3, 4])?;
    /// assert_eq!(matrix.get::<u8>(&[-1, 0])?, 3);
    /// assert!(matrix.get::<i8>(&[0, 0]).is_err());
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// If `T` is not the array's type, or `index` does not name an element.
    #[inline]
    pub fn get<T: Element>(&self, index: &[i64]) -> Result<T, ArrayError> {
        Ok(self.memory()?[self.position(index)?])
    }

    /// The elements of a row-major contiguous array.
    ///
    /// # Errors
    /// If `T` is not the array's type, or it is [not contiguous](ArrayError::NotContiguous).
    #[inline]
    pub fn as_slice<T: Element>(&self) -> Result<&[T], ArrayError> {
        Ok(&self.memory()?[self.run(Order::RowMajor)?])
    }

    /// The bytes of the elements, which must be contiguous in `order`.
    ///
    /// # Errors
    /// [`ArrayError::NotContiguous`] if they are not.
    pub fn as_bytes(&self, order: Order) -> Result<&[u8], ArrayError> {
        let (run, size) = (self.run(order)?, self.dtype().size());
        Ok(&self.buffer_bytes()[run.start * size..run.end * size])
    }

    /// The elements in row-major sequence, whatever the strides.
    ///
    /// # Errors
    /// If `T` is not the array's type.
    pub fn iter<T: Element>(&self) -> Result<Elements<'_, T>, ArrayError> {
        let positions = Positions::new(self.offset(), self.len(), self.layout().axes());
        Ok(Elements { memory: self.memory()?, positions })
    }

    /// Copies the elements out in row-major sequence.
    ///
    /// # Errors
    /// If `T` is not the array's type, or memory runs out.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>, ArrayError> {
        self.layout().check_dtype(T::DTYPE)?;
        let mut elements = Vec::new();
        let refused = ArrayError::OutOfMemory { bytes: self.layout().byte_len() };
        elements.try_reserve_exact(self.len()).or(Err(refused))?;
        match self.as_slice() {
            Ok(run) => elements.extend_from_slice(run),
            Err(_) => {
                elements.resize(self.len(), T::default());
                ViewMut::from_slice(self.dims(), &mut elements)?.assign(self)?;
            }
        }
        Ok(elements)
    }

    #[inline]
    fn position(&self, index: &[i64]) -> Result<usize, ArrayError> {
        if index.len() != self.rank() {
            return Err(ArrayError::RankMismatch { given: index.len(), rank: self.rank() });
        }
        let mut shift = 0;
        for (axis, ((dim, stride), &index)) in self.layout().axes().zip(index).enumerate() {
            shift += resolve_index(axis, index, dim)? * stride;
        }
        if self.is_empty() {
            return Err(ArrayError::Empty);
        }
        Ok(self.offset().wrapping_add_signed(shift as isize))
    }

    /// Where the elements of a contiguous array are in its storage.
    #[inline]
    pub(super) fn run(&self, order: Order) -> Result<Range<usize>, ArrayError> {
        let run = self.offset()..self.offset() + self.len();
        self.is_contiguous(order).then_some(run).ok_or(ArrayError::NotContiguous)
    }
}

impl<S: BackingMut> Array<S> {
    /// Writes one element.
    ///
    /// # Errors
    /// As [`get`](Self::get) and [`view_mut`](Self::view_mut).
    pub fn set<T: Element>(&mut self, index: &[i64], value: T) -> Result<(), ArrayError> {
        self.get::<T>(index)?;
        // The position is worked out after any copy on write, because a copy has other strides.
        self.target()?;
        let position = self.position(index)?;
        self.target()?.into_memory()?[position] = value;
        Ok(())
    }

    /// The elements of a row-major contiguous array, to write.
    ///
    /// # Errors
    /// As [`as_slice`](Self::as_slice) and [`view_mut`](Self::view_mut).
    pub fn as_slice_mut<T: Element>(&mut self) -> Result<&mut [T], ArrayError> {
        self.as_slice::<T>()?;
        self.target()?.into_run()
    }
}

impl<'a> View<'a> {
    /// As [`as_slice`](Self::as_slice), for as long as the memory is borrowed.
    ///
    /// # Errors
    /// As [`as_slice`](Self::as_slice).
    pub fn into_slice<T: Element>(self) -> Result<&'a [T], ArrayError> {
        let run = self.run(Order::RowMajor)?;
        Ok(&self.into_memory()?[run])
    }
}

impl<'a> ViewMut<'a> {
    /// As [`as_slice_mut`](Self::as_slice_mut), for as long as the memory is borrowed.
    ///
    /// # Errors
    /// As [`as_slice`](Self::as_slice).
    pub fn into_slice<T: Element>(self) -> Result<&'a mut [T], ArrayError> {
        let run = self.run(Order::RowMajor)?;
        Ok(&mut self.into_memory()?[run])
    }
}

/// Arrays are equal when their dtypes, dims and elements are, whatever their strides.
impl<S: Backing, R: Backing> PartialEq<Array<R>> for Array<S> {
    fn eq(&self, other: &Array<R>) -> bool {
        self.dims() == other.dims() && have_equal_elements(&self.view(), &other.view())
    }
}

fn have_equal_elements(left: &View<'_>, right: &View<'_>) -> bool {
    match_dtype!(left.dtype(), T => match (left.iter::<T>(), right.iter::<T>()) {
        (Ok(left), Ok(right)) => left.eq(right),
        _ => false,
    }, _ => false)
}

/// The iterator that [`Array::iter`] returns.
#[derive(Clone, Debug)]
pub struct Elements<'a, T> {
    memory: &'a [T],
    positions: Positions,
}

impl<T: Element> Iterator for Elements<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.positions.next().map(|position| self.memory[position])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.positions.size_hint()
    }
}

impl<T: Element> ExactSizeIterator for Elements<'_, T> {}
impl<T: Element> FusedIterator for Elements<'_, T> {}
