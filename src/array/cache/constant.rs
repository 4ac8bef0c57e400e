//! Constant vectors by dtype and bit pattern.

use core::{
    fmt,
    hash::{BuildHasher, Hasher},
};

use bytemuck::bytes_of;

use super::bounded::{Bounded, CacheStats};
use crate::{
    DType,
    array::{ArrayError, Buffer, Element, NdArray, hashing::FixedState},
    match_dtype,
};

/// libnd4j's constant data buffers: equal lists of values share one vector.
///
/// Lists are equal when their dtypes and their bits after conversion are. So `0.0` and `-0.0`
/// differ, and a NaN matches itself. A vector outlives its eviction, and writing to one copies it.
/// Threads and tasks of any priority can share the cache.
///
/// ```
/// use shapetrie::{DType, array::ConstantCache};
///
/// let constants = ConstantCache::new(1 << 20);
/// let first = constants.get(&[16_777_217_i64], DType::I32)?;
/// let again = constants.get(&[16_777_217_i64], DType::I32)?;
/// assert_eq!(first.as_slice::<i32>()?, [16_777_217]);
/// assert_eq!(first.buffer().as_ptr(), again.buffer().as_ptr());
/// # Ok::<(), shapetrie::ArrayError>(())
/// ```
pub struct ConstantCache(Bounded<NdArray>);

impl ConstantCache {
    /// An empty cache that holds at most `max_bytes`.
    pub const fn new(max_bytes: usize) -> Self {
        Self(Bounded::new(max_bytes))
    }

    /// The values as a vector, [converted](Element::cast) to `dtype`. A hit allocates nothing, and
    /// a vector too large for the cache is made afresh each time.
    ///
    /// # Errors
    /// If `dtype` is a string, or memory runs out.
    pub fn get<A: Element>(&self, values: &[A], dtype: DType) -> Result<NdArray, ArrayError> {
        match_dtype!(dtype, T => self.get_as::<A, T>(values), _ => Err(ArrayError::Strings { dtype }))
    }

    fn get_as<A: Element, T: Element>(&self, values: &[A]) -> Result<NdArray, ArrayError> {
        let converted = || values.iter().map(|value| value.cast::<T>());
        let mut hasher = FixedState::default().build_hasher();
        hasher.write_i32(T::DTYPE.code());
        converted().for_each(|value| hasher.write(bytes_of(&value)));
        let is_wanted = |vector: &NdArray| {
            vector.as_slice::<T>().is_ok_and(|held| {
                held.len() == values.len()
                    && held.iter().zip(converted()).all(|(a, b)| bytes_of(a) == bytes_of(&b))
            })
        };
        self.0.get_or_make(hasher.finish(), is_wanted, || {
            let vector = NdArray::from_fn(&[values.len() as i64], |at| values[at].cast::<T>())?;
            let bytes = vector.buffer().len() + Buffer::OVERHEAD;
            Ok((vector, bytes))
        })
    }

    /// The cache's counts.
    pub fn stats(&self) -> CacheStats {
        self.0.stats()
    }

    /// Drops every vector.
    pub fn clear(&self) {
        self.0.clear();
    }
}

impl fmt::Debug for ConstantCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ConstantCache").field(&self.stats()).finish()
    }
}
