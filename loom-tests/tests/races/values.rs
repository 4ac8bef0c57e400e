//! Values against each other's making, and against their shape's eviction.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use shapetrie::{
    Handle, HeapShapeMap,
    interner::{Copied, ValueRef},
};

use super::{checker::*, fixture::*};

type Map = HeapShapeMap<Value, crate::Source, LowBits>;

/// Counts the values that exist. It is no atomic of the checker's, so it orders nothing.
#[derive(Clone, Default)]
struct Alive(Arc<AtomicUsize>);

impl Alive {
    fn count(&self) -> usize {
        self.0.load(Relaxed)
    }

    fn make(&self, maker: u8) -> Value {
        self.0.fetch_add(1, Relaxed);
        Value { maker, alive: self.clone(), contents: Contents::default() }
    }
}

/// Loom fails a model in which reading this races with making or dropping it.
#[cfg(loom)]
type Contents = loom::cell::Cell<()>;
#[cfg(shuttle)]
type Contents = std::cell::Cell<()>;

struct Value {
    maker: u8,
    alive: Alive,
    contents: Contents,
}

// SAFETY: only `drop` writes the cell, and a checker runs one thread at a time.
unsafe impl Sync for Value {}

impl Value {
    fn read(&self) -> u8 {
        self.contents.get();
        self.maker
    }
}

impl Drop for Value {
    fn drop(&mut self) {
        self.contents.set(());
        assert_ne!(self.alive.0.fetch_sub(1, Relaxed), 0, "a value was dropped twice");
    }
}

fn map(capacity: usize, reserve: usize, lanes: usize) -> Arc<Map> {
    let map = Map::with_config(config(capacity, reserve, lanes)).unwrap();
    map.set_key(1).unwrap();
    Arc::new(map)
}

/// A map that is full with shape 1 and its value.
fn one_value(lanes: usize) -> (Arc<Map>, Alive, Handle) {
    let (map, alive) = (map(1, 2, lanes), Alive::default());
    let handle = ValueRef::handle(&map.get_or_insert_with(&shape(1), |_| alive.make(1)).unwrap());
    (map, alive, handle)
}

#[test]
fn two_makers_and_one_value() {
    check_one_side_at_a_time(2, || {
        let (map, alive) = (map(1, 2, 4), Alive::default());
        map.try_intern(&shape(1)).unwrap();
        let get = |maker, alive: Alive| {
            move |map: &Map| {
                let value = map.get_or_insert_with(&shape(1), |_| alive.make(maker)).unwrap();
                (value.read(), ValueRef::is_new(&value))
            }
        };
        let outcomes = race(&map, get(1, alive.clone()), get(2, alive.clone()));
        assert!(matches!(outcomes, ((1, true), (1, false)) | ((2, false), (2, true))));
        assert_eq!(alive.count(), 1);
    });
}

fn read_against_evict(lanes: usize) -> usize {
    let (map, alive, handle) = one_value(lanes);
    let read = move |map: &Map| map.value(handle).map(|value| value.read());
    let (seen, ()) = race(&map, read, move |map| map.evict(handle).unwrap());
    assert!(matches!(seen, Some(1) | None));
    let lingering = alive.count();
    map.clear();
    assert_eq!(alive.count(), 0);
    lingering
}

#[test]
fn the_last_of_reader_and_evictor_drops_the_value() {
    check(2, || assert_eq!(read_against_evict(2), 0));
}

#[test]
fn overflow_reader_of_a_value_against_evict() {
    check(1, || _ = read_against_evict(0));
}

/// One reader is on its way out when another comes, and evicts the shape that it reads.
#[test]
fn a_leaving_reader_against_a_new_one() {
    check(2, || {
        let (map, alive, handle) = one_value(3);
        let evict_and_read = move |map: &Map| {
            let value = map.value(handle).unwrap();
            in_one_go(|| map.evict(handle).unwrap());
            value.read()
        };
        race(&map, move |map| map.value(handle).is_some(), evict_and_read);
        assert_eq!(alive.count(), 0);
    });
}

/// The value is made for a shape that dies meanwhile.
#[test]
fn a_maker_against_evict() {
    check(1, || {
        let (map, alive) = (map(1, 4, 3), Alive::default());
        let handle = map.try_intern(&shape(1)).unwrap();
        let maker = alive.clone();
        let make = move |map: &Map| {
            ValueRef::handle(&map.get_or_insert_with(&shape(1), |_| maker.make(1)).unwrap())
        };
        let (valued, ()) = race(&map, make, move |map| map.evict(handle).unwrap_or(()));
        assert_eq!(alive.count(), usize::from(map.contains(valued)));
    });
}

type Copies = HeapShapeMap<Copied<[i64; 2]>, crate::Source, LowBits>;

fn copies(lanes: usize) -> Arc<Copies> {
    let map = Copies::with_config(config(1, 1, lanes)).unwrap();
    map.set_key(1).unwrap();
    Arc::new(map)
}

fn put_copy(map: &Copies, key: i64) {
    assert_eq!(map.copy_or_insert_with(&shape(key), |_| [key; 2]), Ok([key; 2]));
}

#[test]
fn a_copy_against_the_maker() {
    check(1, || {
        let map = copies(4);
        let handle = map.try_intern(&shape(1)).unwrap();
        let make = |map: &Copies| in_one_go(|| put_copy(map, 1));
        let (seen, ()) = race(&map, move |map| map.copy(handle), make);
        assert!(matches!(seen, Some([1, 1]) | None), "{seen:?}");
    });
}

/// With one spare leaf, shape 2 has its value made in the place of shape 1's, whose leaf keeps its
/// generation. Shape 3 then gets that leaf, and its cell comes to read as it did at first.
#[test]
fn a_copy_against_the_reuse_of_its_place() {
    fn against(lanes: usize, keys: &'static [i64]) {
        let map = copies(lanes);
        put_copy(&map, 1);
        let handle = map.get(&shape(1)).unwrap();
        let churn = |map: &Copies| in_one_go(|| keys.iter().for_each(|&key| put_copy(map, key)));
        let (seen, ()) = race(&map, move |map| map.copy(handle), churn);
        assert!(matches!(seen, Some([1, 1]) | None), "{seen:?}");
    }
    // A call with a lane has a fence of its own, which would hide the lack of the writer's.
    check(1, || against(0, &[2]));
    check(1, || against(4, &[2, 3]));
}
