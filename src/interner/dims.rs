//! Interning a dense shape from its dtype and dims.

use super::{DimsError, Epochs, Handle, Interner, ShapeHasher, Storage};
use crate::{
    DType, Order, Shape, ShapeError,
    shape::{MAX_RANK, SmallShapeBuf, strides::check_dims, word_count, words::write_dense},
};

impl<S: Storage, E: Epochs, H: ShapeHasher> Interner<S, E, H> {
    /// The handle of the dense row-major shape with these dims: the one that
    /// [`try_intern`](Self::try_intern) gives for [`ShapeBuf::new`](crate::ShapeBuf::new).
    ///
    /// With the default hasher, a hit reads only the dims. The words are built for a miss, and for
    /// a shape that is empty or has a dim or a stride beyond 32 bits.
    ///
    /// ```
    /// # use shapetrie::{DType, ShapeBuf, StaticInterner};
    /// # static SHAPES: StaticInterner<16, 4> = StaticInterner::new();
    /// let handle = SHAPES.try_intern_dims(DType::I8, &[1, 49, 10, 1])?;
    /// assert_eq!(SHAPES.get(&ShapeBuf::new(DType::I8, &[1, 49, 10, 1])?), Some(handle));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As `ShapeBuf::new` and `try_intern`.
    pub fn try_intern_dims(&self, dtype: DType, dims: &[i64]) -> Result<Handle, DimsError> {
        self.hit_dims(dtype, dims).map_or_else(|| self.intern_built(dtype, dims), Ok)
    }

    #[inline(never)]
    fn intern_built(&self, dtype: DType, dims: &[i64]) -> Result<Handle, DimsError> {
        with_dense(dtype, dims, |shape| Ok(self.try_intern(shape)?))
    }
}

/// Builds a dense shape for `work`. Only a high rank takes the stack of a `ShapeBuf`.
#[inline(always)]
pub fn with_dense<T, E: From<ShapeError>>(
    dtype: DType,
    dims: &[i64],
    work: impl FnOnce(&Shape) -> Result<T, E>,
) -> Result<T, E> {
    #[inline(never)]
    fn write<'a, E: From<ShapeError>>(
        dtype: DType,
        dims: &[i64],
        room: &'a mut [i64],
    ) -> Result<&'a Shape, E> {
        let too_many = ShapeError::RankTooLarge { rank: dims.len(), max: MAX_RANK };
        let words = room.get_mut(..word_count(dims.len())).ok_or(too_many)?;
        check_dims(dims)?;
        write_dense(dtype, Order::RowMajor, dims, words);
        Ok(Shape::from_valid_words(words))
    }

    #[inline(never)]
    fn at_high_rank<T, E: From<ShapeError>>(
        dtype: DType,
        dims: &[i64],
        work: impl FnOnce(&Shape) -> Result<T, E>,
    ) -> Result<T, E> {
        work(write::<E>(dtype, dims, &mut [0; word_count(MAX_RANK)])?)
    }

    if dims.len() > SmallShapeBuf::MAX_RANK {
        return at_high_rank(dtype, dims, work);
    }
    work(write::<E>(dtype, dims, &mut [0; word_count(SmallShapeBuf::MAX_RANK)])?)
}
