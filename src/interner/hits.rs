//! The fast path of every interning call. A miss here proves nothing.
//!
//! Hashing and comparing are nearly all of a hit, so hosts get a copy without loops for each common
//! rank. Firmware keeps to one for words, and two for dims.

use super::{Epochs, Handle, Interner, ShapeHasher, Storage, arena::Arena};
use crate::{DType, Shape};

/// The handle if the shape was found, and the hash, which is 0 if the arena has no key yet.
type Probe = (Option<Handle>, u32);

impl<S: Storage, E: Epochs, H: ShapeHasher> Interner<S, E, H> {
    #[inline(never)]
    pub(super) fn hit(&self, shape: &Shape) -> Probe {
        let words = shape.words();
        let unrolled = match words.len() {
            _ if cfg!(target_os = "none") => return self.probe_words(words),
            4 => words.as_array().map(|words| self.probe_dense::<4>(words)),
            6 => words.as_array().map(|words| self.probe_dense::<6>(words)),
            8 => words.as_array().map(|words| self.probe_dense::<8>(words)),
            10 => words.as_array().map(|words| self.probe_dense::<10>(words)),
            12 => words.as_array().map(|words| self.probe_dense::<12>(words)),
            _ => None,
        };
        unrolled.unwrap_or_else(|| self.probe_any_rank(words))
    }

    /// Most shapes follow from their dims, and it is cheaper to check that than to hash and compare
    /// their strides.
    #[inline(never)]
    fn probe_dense<const WORDS: usize>(&self, words: &[i64; WORDS]) -> Probe {
        let (arena, options, dims) =
            (self.arena(), words[WORDS - 3] as u32, &words[1..WORDS / 2 - 1]);
        // Words from C are not checked yet, and may be a scalar's in the length of a vector's.
        if words[0] == dims.len() as i64
            && Shape::from_valid_words(words).follows_from_dims()
            && let Some(key) = arena.settled_key()
            && let Some(hash) = H::hash_dims(options, dims, key)
        {
            return (arena.hit_dense(hash, options, dims), hash);
        }
        self.probe_strided(words)
    }

    #[inline(never)]
    fn probe_strided<const WORDS: usize>(&self, words: &[i64; WORDS]) -> Probe {
        self.probe_words(words)
    }

    #[inline(never)]
    fn probe_any_rank(&self, words: &[i64]) -> Probe {
        self.probe_words(words)
    }

    #[inline(always)]
    fn probe_words(&self, words: &[i64]) -> Probe {
        let arena = self.arena();
        let Some(key) = arena.settled_key() else { return (None, 0) };
        let hash = H::hash_keyed(Shape::from_valid_words(words), key);
        let handle = arena.hit(
            hash,
            #[inline(always)]
            |leaf| arena.holds_words(leaf, words),
        );
        (handle, hash)
    }

    /// Dims that are found are equal to valid ones, so they need no check.
    #[inline(always)]
    pub(super) fn hit_dims(&self, dtype: DType, dims: &[i64]) -> Option<Handle> {
        match dims.len() {
            4 => self.probe_dims(dtype, &dims[..4]),
            _ if cfg!(target_os = "none") => self.probe_dims(dtype, dims),
            0 => self.probe_dims(dtype, &[]),
            1 => self.probe_dims(dtype, &dims[..1]),
            2 => self.probe_dims(dtype, &dims[..2]),
            3 => self.probe_dims(dtype, &dims[..3]),
            _ => self.probe_dims(dtype, dims),
        }
    }

    #[inline(always)]
    fn probe_dims(&self, dtype: DType, dims: &[i64]) -> Option<Handle> {
        let (arena, options) = (self.arena(), dtype.option_bits() as u32);
        // A key that is not there yet only makes this miss.
        arena.hit_dense(H::hash_dims(options, dims, arena.key())?, options, dims)
    }
}

impl Arena<'_> {
    #[inline(always)]
    fn hit_dense(self, hash: u32, options: u32, dims: &[i64]) -> Option<Handle> {
        self.hit(
            hash,
            #[inline(always)]
            |leaf| self.holds_dims(leaf, options, dims),
        )
    }
}
