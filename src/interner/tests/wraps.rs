//! Counters at their limits, set there by hand where counting would take too long.

use super::{Shapes, put, shape, tiny};
use crate::interner::{
    Handle, InternError,
    arena::{Header, ID_BITS, ID_MASK},
    raw::{Call, Epoch, Slot},
    sync::Relaxed,
};

fn generation(handle: Handle) -> u64 {
    handle.to_bits() >> ID_BITS
}

/// Replaces the one shape of a two-slot interner twice, which reuses its slot.
fn reuse(shapes: &Shapes, old: Handle, key: i64) -> Handle {
    put(shapes, key + 1000);
    let new = put(shapes, key);
    assert_eq!(new.leaf(), old.leaf());
    new
}

/// A two-slot interner whose one shape has this generation.
fn at_generation(generation: u64) -> (Shapes, Handle) {
    let shapes = tiny(1, 1, 1);
    let leaf = shapes.arena().leaf(put(&shapes, 1).leaf());
    leaf.version().store(generation as u32, Relaxed);
    leaf.place().fetch_and(ID_MASK, Relaxed);
    leaf.place().fetch_or(((generation >> 32) as u32) << ID_BITS, Relaxed);
    let handle = put(&shapes, 1);
    assert_eq!(self::generation(handle), generation);
    (shapes, handle)
}

#[test]
fn the_generation_carries_past_32_bits() {
    let (shapes, old) = at_generation(u32::MAX.into());
    let new = reuse(&shapes, old, 2);
    assert_eq!(generation(new), 1 << 32);
    let same_low_half = Handle::new(new.leaf(), 0);
    for stale in [old, same_low_half] {
        assert!(!shapes.contains(stale) && shapes.resolve(stale).is_err());
    }
    assert_eq!(generation(reuse(&shapes, new, 3)), (1 << 32) + 1);
    shapes.audit().unwrap();
}

#[test]
fn the_generation_wraps_at_40_bits() {
    let (shapes, old) = at_generation((1 << 40) - 1);
    let new = reuse(&shapes, old, 2);
    assert_eq!(generation(new), 0);
    assert!(!shapes.contains(old));
    assert_eq!(shapes.resolve(new).unwrap().words(), shape(2).words());
    shapes.audit().unwrap();
}

fn set_epoch(shapes: &Shapes, count: u32) {
    shapes.arena().header(Header::Epoch).store(Epoch::from_count(count).tag(0), Relaxed);
}

#[test]
fn borrows_hold_their_slot_across_the_epochs_wrap() {
    for (lanes, pins) in [(0, true), (0, false), (2, true), (2, false)] {
        for steps_left in 0..8_u32 {
            let shapes: Shapes = tiny(1, 1, lanes);
            set_epoch(&shapes, steps_left.wrapping_neg());
            for key in 1..8 {
                let handle = put(&shapes, key);
                assert!(shapes.reclaim());
                let guard = pins.then(|| shapes.pin());
                let resolved = (!pins).then(|| shapes.resolve(handle).unwrap());
                let pinned = guard.as_ref().map(|guard| guard.resolve(handle).unwrap());
                put(&shapes, 100);
                assert_eq!(shapes.try_intern(&shape(101)), Err(InternError::Busy { reserve: 1 }));
                assert_eq!(pinned.or(resolved.as_deref()).unwrap().words(), shape(key).words());
            }
            assert!(shapes.arena().now().epoch().count() < 1000, "the epoch did not wrap");
            shapes.audit().unwrap();
        }
    }
}

/// A process that is stopped for an hour sees the epoch come round to the one that it announced.
#[test]
fn a_call_that_stalls_for_a_whole_wrap_keeps_its_leaf() {
    let shapes: Shapes = tiny(1, 2, 2);
    let handle = put(&shapes, 1);
    let (arena, began) = (shapes.arena(), shapes.arena().now().epoch().count());
    let mut stalled = Call::begin(arena);
    let leaf = stalled.live_leaf(handle).unwrap();
    (2..10).for_each(|key| _ = put(&shapes, key));
    let ripe =
        Epoch::from_count(began.wrapping_sub(10)).tag(Epoch::tag_of(leaf.stamp().load(Relaxed)));
    leaf.stamp().store(ripe, Relaxed);
    set_epoch(&shapes, began);
    assert!(arena.advance(arena.now()));
    assert_eq!(arena.leaf_slot(leaf, false), Slot::Named);
}

#[test]
fn a_slot_retired_a_whole_wrap_ago_is_only_delayed() {
    let shapes: Shapes = tiny(1, 1, 1);
    put(&shapes, 1);
    let retired_in = shapes.arena().now().epoch().count();
    put(&shapes, 2);
    set_epoch(&shapes, retired_in);
    assert_eq!(shapes.stats().free_slots, 0);
    put(&shapes, 3);
    shapes.audit().unwrap();
}

#[test]
fn a_count_of_leaked_readers_does_not_wrap() {
    let shapes: Shapes = tiny(1, 2, 0);
    let handle = put(&shapes, 1);
    let kept = shapes.resolve(handle).unwrap();
    (1..1 << 20).for_each(|_| core::mem::forget(shapes.resolve(handle)));
    (2..10).for_each(|key| _ = put(&shapes, key));
    assert_eq!(kept.words(), shape(1).words());
    shapes.audit().unwrap();
}

#[test]
fn the_statistics_carry_past_32_bits() {
    for lanes in [0, 1] {
        let shapes: Shapes = tiny(1, 1, lanes);
        let arena = shapes.arena();
        let [replacements, _] = arena.lane(0).replacements();
        for low in [arena.header(Header::FillsLow), arena.header(Header::RemovalsLow), replacements]
        {
            low.store(u32::MAX, Relaxed);
        }
        put(&shapes, 1);
        shapes.evict(put(&shapes, 2)).unwrap();
        let stats = shapes.stats();
        assert_eq!((stats.misses, stats.evictions, stats.cleared), (2 << 32, 2 << 32, 0));
    }
}

#[test]
fn a_phases_generation_wraps() {
    let shapes: Shapes = tiny(1, 1, 1);
    shapes.arena().phase(0)[1].store(u32::MAX - 1, Relaxed);
    let old = shapes.open_phase("last").unwrap();
    shapes.close_phase(old).unwrap();
    let new = shapes.open_phase("first").unwrap();
    assert_eq!(shapes.try_intern_in(old, &shape(1)), Err(InternError::PhaseClosed));
    assert!(shapes.is_resident(shapes.try_intern_in(new, &shape(1)).unwrap()));
}
