//! Tests that reach inside the arena, or between two of a call's atomic operations.

mod costs;
mod damage;
mod handovers;
mod preemption;
mod wraps;

use super::{Config, Epochs, Handle, HeapInterner, ShapeHasher};
use crate::{DType, Shape, ShapeBuf};

type Shapes<E = super::FixedEpochs> = HeapInterner<E, LowBits>;

/// Hashes [`shape`]`(key)` to the key's low 32 bits, so that a test can lay out the trie.
struct LowBits;

impl ShapeHasher for LowBits {
    fn hash(shape: &Shape) -> u32 {
        shape.dims()[0] as u32
    }
}

/// Of rank 1 for an odd key and rank 2 for an even one, so that evictions change the byte count.
fn shape(key: i64) -> ShapeBuf {
    ShapeBuf::new(DType::U8, &[key, 1][..2 - key as usize % 2]).unwrap()
}

fn tiny<E: Epochs>(capacity: usize, reserve: usize, lanes: usize) -> Shapes<E> {
    let config = Config::new(capacity, 2).with_reserve(reserve).with_participants(lanes);
    Shapes::with_config(config).unwrap()
}

#[track_caller]
fn put<E: Epochs>(shapes: &Shapes<E>, key: i64) -> Handle {
    shapes.try_intern(&shape(key)).unwrap()
}
