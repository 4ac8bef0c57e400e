//! Many threads on a small arena, with every result checked.

use std::{collections::HashMap, sync::Barrier, thread};

use shapetrie::{
    Handle, HeapInterner, InternError, ShapeBuf,
    interner::{Epochs, ShapeHasher},
};

use crate::{assert_nothing_leaks, interner, shape};

for_each_kind!(
    two_threads_churn,
    sixteen_threads_churn,
    sixty_four_threads_churn,
    racing_threads_agree_on_handles,
    racing_residents_fill_the_capacity_exactly,
);

/// A sanitizer slows a call about this much.
pub const SLOWDOWN: usize = if cfg!(sanitizer_controls) { 8 } else { 1 };
const CALLS: usize = 64_000 / SLOWDOWN;
const ROUNDS: usize = 30 / SLOWDOWN;

/// Runs `work` on threads that start together.
pub fn on_threads<T: Send>(threads: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (start, work) = (&Barrier::new(threads), &work);
    thread::scope(|scope| {
        let spawn = |index| {
            scope.spawn(move || {
                start.wait();
                work(index)
            })
        };
        let running: Vec<_> = (0..threads).map(spawn).collect();
        running.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// One thread's random calls. Gives the shape number that it saw for each handle.
fn churn_once<E: Epochs, H: ShapeHasher>(
    shapes: &HeapInterner<E, H>,
    universe: &[ShapeBuf],
    seed: u64,
    calls: usize,
) -> HashMap<Handle, usize> {
    let (mut rng, mut seen) = (fastrand::Rng::with_seed(seed), HashMap::new());
    for _ in 0..calls {
        let number = rng.usize(..universe.len());
        let shape = &universe[number];
        let handle = shapes.intern(shape).unwrap();
        assert_eq!(*seen.entry(handle).or_insert(number), number);
        if let Ok(stored) = shapes.resolve(handle) {
            assert_eq!(*stored, *shape);
            if rng.u8(..) == 0 {
                thread::yield_now();
                assert_eq!(*stored, *shape);
            }
        }
        // Whatever else is found for the shape, the two handles are never live together.
        if let Some(found) = shapes.get(shape) {
            assert!(found == handle || !shapes.contains(handle));
        }
        match rng.u8(..) {
            0 => _ = shapes.clear(),
            1..8 => _ = shapes.evict(handle),
            8..12 => {
                let guard = shapes.pin();
                assert!(
                    guard.entries().all(|entry| universe.iter().any(|shape| shape == entry.shape))
                );
            }
            // At most 16 phases hold one shape each, so the arena is never full of residents.
            12..24 if let Ok(scope) = shapes.phase_scope("stress") => {
                let resident = shapes.intern_in(scope.phase(), shape).unwrap();
                for _ in 0..8 {
                    shapes.intern(&universe[rng.usize(..universe.len())]).unwrap();
                    assert!(shapes.evict(resident).is_err());
                    assert_eq!(shapes.get(shape), Some(resident));
                }
            }
            _ => {}
        }
    }
    seen
}

fn churn<E: Epochs, H: ShapeHasher>(threads: usize, capacity: usize) {
    let shapes = interner::<E, H>(capacity, 8);
    shapes.set_retry_deadline(shapes.retry_deadline() * SLOWDOWN as u32);
    let universe: Vec<_> = (0..4 * capacity).map(shape).collect();
    let seen =
        on_threads(threads, |seed| churn_once(&shapes, &universe, seed as u64, CALLS / threads));
    let mut all = HashMap::new();
    for (handle, number) in seen.into_iter().flatten() {
        assert_eq!(*all.entry(handle).or_insert(number), number, "one handle for two shapes");
    }
    let stats = shapes.stats();
    assert!(
        stats.misses >= all.len() as u64 && stats.evictions > (100 * capacity / SLOWDOWN) as u64,
        "{stats:?}"
    );
    assert_eq!(stats.residents, 0);
    assert_nothing_leaks(&shapes);
}

fn two_threads_churn<E: Epochs, H: ShapeHasher>() {
    churn::<E, H>(2, 3);
}

fn sixteen_threads_churn<E: Epochs, H: ShapeHasher>() {
    churn::<E, H>(16, 20);
}

fn sixty_four_threads_churn<E: Epochs, H: ShapeHasher>() {
    churn::<E, H>(64, 40);
}

fn racing_threads_agree_on_handles<E: Epochs, H: ShapeHasher>() {
    let universe: Vec<_> = (0..200).map(shape).collect();
    for _ in 0..ROUNDS {
        let shapes = interner::<E, H>(200, 4);
        let handles = on_threads(4, |_| {
            universe.iter().map(|shape| shapes.intern(shape).unwrap()).collect::<Vec<_>>()
        });
        assert!(handles.iter().all(|own| *own == handles[0]));
        assert_eq!((shapes.stats().misses, shapes.stats().evictions), (200, 0));
        assert_nothing_leaks(&shapes);
    }
}

fn racing_residents_fill_the_capacity_exactly<E: Epochs, H: ShapeHasher>() {
    for _ in 0..ROUNDS {
        let shapes = interner::<E, H>(100, 4);
        let phase = shapes.open_phase("load").unwrap();
        let accepted = on_threads(4, |thread| {
            let intern = |n: usize| match shapes.intern_in(phase, &shape(4 * n + thread)) {
                Err(InternError::Full { .. }) => None,
                outcome => Some(outcome.unwrap()),
            };
            (0..60).filter_map(intern).collect::<Vec<_>>()
        });
        let accepted = accepted.concat();
        assert_eq!(accepted.len(), 100);
        assert!(accepted.iter().all(|&handle| shapes.is_resident(handle)));
        assert_nothing_leaks(&shapes);
    }
}
