//! Schedules too large for loom: several threads, each making many random calls.

use std::sync::Arc;

use shapetrie::{Handle, InternError, Phase};
use shuttle::rand::{Rng, thread_rng};

use super::{
    checker::{sample, spawn},
    fixture::*,
};

const SCHEDULES: usize = 500;
const THREADS: usize = 4;
const CALLS: usize = 8;
/// Siblings, a deeper branch, a chain and a second root.
const KEYS: [i64; 6] = [1, 2, 3, 1 + TWIN, 1 + 2 * TWIN, FAR];

/// One thread's knowledge: the handles that it was given, and those that its phase holds.
struct Worker<'a> {
    shapes: &'a Shapes,
    phase: Phase,
    issued: Vec<(Handle, i64)>,
    held: Vec<(Handle, i64)>,
}

impl Worker<'_> {
    fn call(&mut self) {
        let (shapes, mut rng) = (self.shapes, thread_rng());
        let key = KEYS[rng.gen_range(0..KEYS.len())];
        match (rng.gen_range(0..12), self.issued.last().copied()) {
            (0, _) => drop(shapes.clear()),
            (1, _) => self.issued.extend(shapes.get(&shape(key)).map(|handle| (handle, key))),
            (2, _) => {
                self.assert_held();
                self.held.clear();
                shapes.close_phase(self.phase).unwrap();
                self.phase = shapes.open_phase("next").unwrap();
            }
            (3 | 4, _) => {
                let resident = self.note(shapes.try_intern_in(self.phase, &shape(key)), key);
                self.held.extend(resident);
            }
            (5, Some((handle, key))) => {
                self.held.extend(shapes.claim(self.phase, handle).map(|()| (handle, key)));
            }
            (6, Some((handle, _))) => {
                let evicted = shapes.evict(handle).is_ok();
                assert!(!(evicted && shapes.contains(handle)));
            }
            (7, Some((handle, key))) => drop(resolves(shapes, handle, key)),
            _ => drop(self.note(shapes.try_intern(&shape(key)), key)),
        }
    }

    fn note(&mut self, outcome: Result<Handle, InternError>, key: i64) -> Option<(Handle, i64)> {
        if let Err(InternError::Busy { .. } | InternError::Full { .. }) = outcome {
            return None;
        }
        self.issued.push((outcome.unwrap(), key));
        self.issued.last().copied()
    }

    fn assert_held(&self) {
        for &(handle, key) in &self.held {
            assert_live(self.shapes, handle, key);
            assert!(self.shapes.is_resident(handle));
        }
    }
}

fn work(shapes: &Shapes) -> Vec<(Handle, i64)> {
    let phase = shapes.open_phase("first").unwrap();
    let mut worker = Worker { shapes, phase, issued: Vec::new(), held: Vec::new() };
    (0..CALLS).for_each(|_| worker.call());
    worker.assert_held();
    shapes.close_phase(worker.phase).unwrap();
    worker.issued
}

fn crowd(shapes: &Arc<Shapes>) {
    let threads: Vec<_> = (0..THREADS).map(|_| spawn(shapes, work)).collect();
    let issued: Vec<_> = threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect();
    for &(handle, key) in &issued {
        assert!(issued.iter().all(|&other| other.0 != handle || other.1 == key));
        if resolves(shapes, handle, key) {
            assert_eq!(shapes.get(&shape(key)), Some(handle));
        }
    }
    assert_eq!(audit(shapes).residents, 0);
}

#[test]
fn one_seat() {
    sample(SCHEDULES, || crowd(&with_lanes(1, 3, 0)));
}

#[test]
fn scarce_slots() {
    sample(SCHEDULES, || crowd(&with_lanes(3, 1, 2)));
}

#[test]
fn deep_trie() {
    sample(SCHEDULES, || crowd(&with_lanes(5, 8, THREADS)));
}

/// The retrying `intern` outlasts every stall.
#[test]
fn patient_inserts_all_succeed() {
    sample(SCHEDULES, || {
        let shapes = with_lanes(2, 1, 2);
        let intern = |key| move |s: &Shapes| resolves(s, s.intern(&shape(key)).unwrap(), key);
        for thread in KEYS.map(|key| spawn(&shapes, intern(key))) {
            thread.join().unwrap();
        }
        assert!(audit(&shapes).misses >= KEYS.len() as u64);
    });
}
