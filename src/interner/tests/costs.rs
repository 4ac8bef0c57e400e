//! An uncontended call's atomic operations hardly grow with the capacity.

use std::vec::Vec;

use super::{Shapes, put, shape, tiny};
use crate::interner::{Config, Handle, HeapInterner, InternError, sync::stepped::watch};

/// About twice what the dearest call takes. One pass over the larger arena would take 40,000.
const MAX_STEPS: usize = 900;

fn bounded<T>(call: impl FnOnce() -> T) -> T {
    watch(MAX_STEPS, None, call).0
}

#[test]
fn no_pattern_of_residents_and_vacancies_makes_a_call_scan_the_arena() {
    for capacity in [1000, 40_000] {
        let shapes = HeapInterner::new(Config::new(capacity, 2)).unwrap();
        let (mut keys, mut rng) = (0.., fastrand::Rng::with_seed(1));
        let mut insert = || bounded(|| shapes.try_intern(&shape(keys.next().unwrap())));
        let hold = |handle| bounded(|| shapes.hold(handle).unwrap().keep());
        let mut held: Vec<Handle> = (0..capacity).map(|_| hold(insert().unwrap())).collect();
        for _ in 0..300 {
            assert!(matches!(insert(), Err(InternError::Full { .. })));
            // A few shapes, far apart, become cached and in use, or leave vacancies.
            let count = rng.usize(1..100);
            for _ in 0..count {
                let handle = held.swap_remove(rng.usize(..held.len()));
                bounded(|| shapes.release(handle)).unwrap();
                match rng.u8(..8) {
                    0 => bounded(|| shapes.evict(handle)).unwrap(),
                    _ => assert!(shapes.touch(handle)),
                }
            }
            held.extend((0..count).map(|_| hold(insert().unwrap())));
        }
        assert!(held.iter().all(|&handle| shapes.contains(handle)));
        shapes.audit().unwrap();
    }
}

#[test]
fn a_shape_that_was_spared_is_not_evicted_when_patience_runs_out() {
    let shapes: Shapes = tiny(256, 32, 1);
    let handles: Vec<_> = (1..=256).map(|key| put(&shapes, key)).collect();
    assert!(handles.iter().all(|&handle| shapes.touch(handle)));
    put(&shapes, 1000);
    assert_eq!(handles.iter().position(|&handle| !shapes.contains(handle)), Some(64));
}
