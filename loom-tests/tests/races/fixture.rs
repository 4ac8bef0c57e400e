//! Tiny interners whose tries a model can lay out, and the checks that models share.

use std::sync::Arc;

use shapetrie::{
    Config, DType, Handle, HeapInterner, InternError, Shape, ShapeBuf,
    interner::{ShapeHasher, Stats},
};

pub type Shapes = HeapInterner<crate::Source, LowBits>;

/// Hashes [`shape`]`(key)` to the key's low 32 bits. Small keys share a root, and branch on the
/// lowest bit in which they differ.
pub struct LowBits;

impl ShapeHasher for LowBits {
    fn hash(shape: &Shape) -> u32 {
        shape.dims()[0] as u32
    }
}

/// Added to a key, gives another shape with the same hash.
pub const TWIN: i64 = 1 << 32;
/// Added to a small key, gives a shape under another root.
pub const FAR: i64 = 1 << 31;

pub fn shape(key: i64) -> ShapeBuf {
    ShapeBuf::vector(DType::U8, key).unwrap()
}

/// An interner with a lane for each of two threads.
pub fn tiny(capacity: usize, reserve: usize) -> Arc<Shapes> {
    with_lanes(capacity, reserve, 2)
}

pub fn with_lanes(capacity: usize, reserve: usize, lanes: usize) -> Arc<Shapes> {
    let shapes = Shapes::with_config(config(capacity, reserve, lanes)).unwrap();
    // Otherwise each model would also be one of the race for the key.
    shapes.set_key(1).unwrap();
    Arc::new(shapes)
}

pub fn config(capacity: usize, reserve: usize, lanes: usize) -> Config {
    Config::new(capacity, 1).with_reserve(reserve).with_participants(lanes)
}

/// Interns a shape for which there must be room.
#[track_caller]
pub fn put(shapes: &Shapes, key: i64) -> Handle {
    shapes.try_intern(&shape(key)).unwrap()
}

/// Interns a shape; `None` if the slots wait on another thread.
#[track_caller]
pub fn offer(shapes: &Shapes, key: i64) -> Option<Handle> {
    match shapes.try_intern(&shape(key)) {
        Err(InternError::Busy { .. }) => None,
        outcome => Some(outcome.unwrap()),
    }
}

/// Whether the handle resolves. If it does, it must be to its own shape for the whole borrow.
#[track_caller]
pub fn resolves(shapes: &Shapes, handle: Handle, key: i64) -> bool {
    let Ok(borrowed) = shapes.resolve(handle) else { return false };
    // Each look reads the slot anew, and other threads can run in between.
    for _ in 0..2 {
        assert_eq!(borrowed.words(), shape(key).words());
    }
    true
}

#[track_caller]
pub fn assert_live(shapes: &Shapes, handle: Handle, key: i64) {
    assert!(resolves(shapes, handle, key), "shape {key} is stale");
    assert_eq!(shapes.get(&shape(key)), Some(handle));
}

/// Checks, at rest, that the arena is whole and that no pin was left behind.
#[track_caller]
pub fn audit(shapes: &Shapes) -> Stats {
    assert!(shapes.reclaim(), "a pin outlived its call");
    assert_eq!(shapes.audit().unwrap().leaves.retired, 0);
    shapes.stats()
}
