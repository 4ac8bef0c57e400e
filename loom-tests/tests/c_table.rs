//! The table in which the C API keeps its interners, under loom.
//!
//! The C API is left out of a loom build, so the table's own file is compiled here.

#![cfg(loom)]

#[path = "../../src/interner"]
#[allow(unexpected_cfgs, unused, reason = "written for the whole crate")]
mod interner {
    #[path = "raw/habit.rs"]
    pub mod habit;
    pub mod sync;
}
#[path = "../../src/ffi/boundary/table.rs"]
mod table;

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use interner::habit::Habit;
use loom::{cell::UnsafeCell, thread};
use table::Key;

/// One line, so that a second user is counted in the slot.
type Table = table::Table<Object, 1, 1>;

/// Loom fails a model in which a use of this is not ordered before its drop.
struct Object {
    number: UnsafeCell<u32>,
    drops: Arc<AtomicUsize>,
}

// SAFETY: the cell is written only when it is dropped.
unsafe impl Sync for Object {}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: loom checks it.
        self.number.with_mut(|number| unsafe { *number = 0 });
        self.drops.fetch_add(1, Relaxed);
    }
}

/// The counts and the `Arc` are the standard library's, so that they order nothing in the model.
#[derive(Clone)]
struct World {
    table: Arc<Table>,
    drops: Arc<AtomicUsize>,
}

impl World {
    fn insert(&self, number: u32) -> Option<Key> {
        self.table.insert(Object { number: UnsafeCell::new(number), drops: self.drops.clone() })
    }

    fn expect(object: Option<impl std::ops::Deref<Target = Object>>, expected: u32) {
        if let Some(object) = object {
            // SAFETY: loom checks it.
            assert_eq!(object.number.with(|number| unsafe { *number }), expected);
        }
    }

    fn call(&self, key: Key, expected: u32) {
        Self::expect(self.table.enter(key, Habit), expected);
    }

    fn lease(&self, key: Key, expected: u32) {
        Self::expect(self.table.lease(key), expected);
    }
}

/// Runs the sides at once on a table whose one object is numbered 1. Some side destroys it, and
/// then it must have been freed. In the end so must all `made` objects, each once.
fn check(made: usize, sides: &'static [fn(&World, Key)]) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(if sides.len() > 2 { 2 } else { 4 });
    builder.check(move || {
        let world = World { table: Arc::new(Table::new()), drops: Arc::default() };
        let key = world.insert(1).unwrap();
        let spawn = |&side: &fn(&World, Key)| {
            let world = world.clone();
            thread::spawn(move || side(&world, key))
        };
        let threads: Vec<_> = sides[1..].iter().map(spawn).collect();
        sides[0](&world, key);
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        assert!(world.table.enter(key, Habit).is_none() && world.drops.load(Relaxed) > 0);
        world.table.destroy_all();
        assert_eq!((world.table.count(), world.drops.load(Relaxed)), (0, made));
    });
}

fn destroy(world: &World, key: Key) {
    assert!(world.table.destroy(key));
}

fn call(world: &World, key: Key) {
    world.call(key, 1);
}

#[test]
fn a_call_against_destroy() {
    check(1, &[call, destroy]);
    check(1, &[destroy, call]);
}

#[test]
fn a_lease_against_destroy() {
    check(1, &[|world, key| world.lease(key, 1), destroy]);
    check(1, &[destroy, |world, key| world.lease(key, 1)]);
}

#[test]
fn the_last_of_two_calls_frees() {
    check(1, &[call, call, destroy]);
}

#[test]
fn two_destroyers_free_once() {
    check(1, &[call, |world, _| world.table.destroy_all(), |world, _| world.table.destroy_all()]);
}

#[test]
fn a_late_call_never_reaches_the_next_object() {
    fn replace(world: &World, key: Key) {
        destroy(world, key);
        if let Some(next) = world.insert(2) {
            world.call(next, 2);
            destroy(world, next);
        }
    }

    check(2, &[call, replace]);
    check(2, &[replace, call]);
}

#[test]
fn a_slot_is_filled_only_after_it_was_emptied() {
    check(2, &[destroy, |world, _| _ = world.insert(2)]);
    check(2, &[|world, _| _ = world.insert(2), destroy]);
}

/// A handle is a number, which a program can pass on without any ordering.
#[test]
fn a_guessed_key_finds_the_object_whole() {
    fn replace(world: &World, key: Key) {
        destroy(world, key);
        world.insert(2);
    }

    fn guess(world: &World, key: Key) {
        let next = Key { stamp: key.stamp + 4, ..key };
        world.call(next, 2);
        world.table.destroy(next);
    }

    check(2, &[replace, guess]);
}
