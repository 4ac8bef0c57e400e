//! The interner through its public API. Most tests run once for each epoch source, and once
//! more with a hasher that always collides.

#![cfg(feature = "interner-std")]

use shapetrie::{
    Config, DType, HeapInterner, Interner, Shape, ShapeBuf,
    interner::{Epochs, ShapeHasher, Storage},
};

/// Declares a test of each generic function for each combination of epochs and hasher.
macro_rules! for_each_kind {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use shapetrie::interner::{CrossbeamEpochs, FixedEpochs, WordHasher};

            #[test]
            fn fixed() {
                super::$test::<FixedEpochs, WordHasher>();
            }

            #[test]
            fn crossbeam() {
                super::$test::<CrossbeamEpochs, WordHasher>();
            }

            #[test]
            fn deep() {
                super::$test::<FixedEpochs, crate::OneRoot>();
            }

            #[test]
            fn colliding() {
                super::$test::<FixedEpochs, crate::Colliding>();
            }
        }
    )+};
}

mod basics;
#[cfg(sanitizer_controls)]
mod controls;
mod copies;
mod dims;
mod holds;
mod keys;
mod model;
mod phases;
mod stalls;
mod storage;
mod stress;
mod values;

/// Gives every shape the same hash.
struct Colliding;

impl ShapeHasher for Colliding {
    fn hash(_: &Shape) -> u32 {
        7
    }
}

/// Sends every shape to one root with one of 16 hashes, so that branches and chains mix.
struct OneRoot;

impl ShapeHasher for OneRoot {
    fn hash(shape: &Shape) -> u32 {
        shapetrie::interner::WordHasher::hash(shape) >> 28
    }
}

fn interner<E: Epochs, H>(capacity: usize, reserve: usize) -> HeapInterner<E, H> {
    HeapInterner::with_config(Config::new(capacity, 4).with_reserve(reserve)).unwrap()
}

/// A different shape for each number, of ranks 1 to 4 in turn.
fn shape(number: usize) -> ShapeBuf {
    ShapeBuf::new(DType::F32, &[number as i64 + 1, 3, 5, 7][..=number % 4]).unwrap()
}

/// Checks, at rest, that every node is accounted for and that all retired ones come back.
fn assert_nothing_leaks<E: Epochs, H: ShapeHasher>(shapes: &Interner<impl Storage, E, H>) {
    assert!(shapes.reclaim());
    let (census, stats, config) = (shapes.audit().unwrap(), shapes.stats(), shapes.config());
    let slots = config.capacity() + config.reserve();
    assert_eq!((census.leaves.live, census.leaves.free), (stats.entries, slots - stats.entries));
    assert_eq!((census.branches.retired, census.branches.total()), (0, slots));
    assert_eq!((stats.free_slots, stats.retired_slots), (census.leaves.free, 0));
    assert!(stats.entries <= stats.peak_entries && stats.peak_entries <= config.capacity());
}
