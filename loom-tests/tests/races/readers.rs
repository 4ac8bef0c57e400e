//! Readers, pinned or not, against the reuse of what they read.
//!
//! Under loom a borrow is an unsynchronised read of the slot, so a model fails if a reuse is not
//! ordered after it, whatever values the reader happened to see.

use super::{checker::*, fixture::*};
use shapetrie::Handle;

/// Runs a side that moves the epoch. Crossbeam's steps are too long for loom to look inside.
fn advancing<T>(side: impl FnOnce() -> T) -> T {
    if cfg!(feature = "crossbeam-loom") { in_one_go(side) } else { side() }
}

/// In an interner of two slots that holds one shape: evicts it, and reuses its slot for shape 3.
fn reuse_the_slot(shapes: &Shapes) -> Option<Handle> {
    advancing(|| {
        offer(shapes, FAR);
        offer(shapes, 3)
    })
}

fn resolve_against_reuse(lanes: usize) {
    let shapes = with_lanes(1, 1, lanes);
    let old = put(&shapes, 1);
    race(&shapes, move |s| resolves(s, old, 1), reuse_the_slot);
    assert!(!resolves(&shapes, old, 1));
    audit(&shapes);
}

#[test]
fn resolve_against_evict_and_reuse() {
    check(2, || resolve_against_reuse(2));
}

#[test]
fn overflow_resolve_against_evict_and_reuse() {
    check_one_side_at_a_time(1, || resolve_against_reuse(0));
}

fn guard_against_reuse(lanes: usize) {
    let shapes = with_lanes(1, 1, lanes);
    let old = put(&shapes, 1);
    let read = move |s: &Shapes| s.pin().resolve(old).map(|shape| shape.dims()[0]);
    let (seen, _) = race(&shapes, read, reuse_the_slot);
    assert!(matches!(seen, Ok(1) | Err(_)));
    audit(&shapes);
}

#[test]
fn guard_against_evict_and_reuse() {
    check(1, || guard_against_reuse(2));
}

#[test]
fn overflow_guard_against_evict_and_reuse() {
    check(1, || guard_against_reuse(0));
}

/// Nothing but its own fence shows the guard to the side that moves the epoch.
#[test]
fn a_guard_against_anothers_steps() {
    check(1, || {
        let shapes = tiny(1, 1);
        let old = put(&shapes, 1);
        let reuse_under_a_guard = move |s: &Shapes| {
            let guard = s.pin();
            guard.resolve(old).unwrap();
            offer(s, FAR);
            assert_eq!(offer(s, 3), None, "a borrowed slot was reused");
        };
        race(&shapes, reuse_under_a_guard, |s| advancing(|| s.reclaim()));
    });
}

/// The reader's leaf is evicted and the epoch passes it. All the other slots go on being reused.
#[test]
fn the_epoch_passes_a_reader() {
    check_symmetric(1, || {
        let shapes = tiny(1, 2);
        let old = put(&shapes, 1);
        let churn = |s: &Shapes| in_one_go(|| [FAR, 3, 4, 5].map(|key| put(s, key)));
        race(&shapes, move |s| resolves(s, old, 1), churn);
        audit(&shapes);
    });
}

/// Whatever the pin overlaps, a slot that it can see is not counted free.
fn pin_against_advance(lanes: usize) {
    let shapes = with_lanes(1, 1, lanes);
    let handle = put(&shapes, 1);
    race(
        &shapes,
        move |s| {
            let guard = s.pin();
            if guard.resolve(handle).is_ok() {
                assert_eq!(s.stats().free_slots, 1, "a borrowed slot is free");
            }
        },
        move |s| {
            s.evict(handle).unwrap();
            advancing(|| s.reclaim());
        },
    );
    assert_eq!(audit(&shapes).free_slots, 2);
}

#[test]
fn pin_against_epoch_advance() {
    check(2, || pin_against_advance(2));
}

#[test]
fn overflow_pin_against_epoch_advance() {
    check(1, || pin_against_advance(0));
}

/// The reader pins after the epoch has moved, and before the remover has read it.
#[test]
fn grace_covers_a_reader_one_epoch_ahead() {
    check_symmetric(2, || {
        let shapes = tiny(1, 1);
        let old = put(&shapes, 1);
        let remover = spawn(&shapes, move |s| s.evict(old).unwrap());
        advancing(|| shapes.reclaim());
        let guard = shapes.pin();
        let is_borrowed = guard.resolve(old).is_ok();
        remover.join().unwrap();
        let reused = reuse_the_slot(&shapes);
        assert!(!(is_borrowed && reused.is_some()), "a borrowed slot was reused");
    });
}

/// The reuser need scan no lane itself: the epoch orders it after the reader.
#[test]
fn a_third_thread_advances_the_epoch() {
    check_symmetric(1, || {
        let shapes = with_lanes(1, 1, 2);
        let borrowed = shapes.resolve(put(&shapes, 1)).unwrap();
        put(&shapes, FAR);
        let advancer = spawn(&shapes, |s| in_one_go(|| s.reclaim()));
        let reuser = spawn(&shapes, |s| offer(s, 3));
        assert_eq!(borrowed.dims(), [1]);
        drop(borrowed);
        advancer.join().unwrap();
        reuser.join().unwrap();
        audit(&shapes);
    });
}

/// The reader follows the link to shape 1's leaf, and finds the words that it wants there.
#[test]
fn unpinned_hit_against_slot_reuse() {
    check_one_side_at_a_time(1, || {
        let shapes = tiny(1, 1);
        put(&shapes, 1);
        let (found, new) = race(&shapes, |s| s.get(&shape(3)), reuse_the_slot);
        assert!(found.is_none() || found == new, "{found:?} was never the handle of shape 3");
        audit(&shapes);
    });
}

/// The reader sees the slot's next generation together with its last words.
#[test]
fn unpinned_hit_on_the_old_shape_against_slot_reuse() {
    check_one_side_at_a_time(1, || {
        let shapes = tiny(1, 1);
        let old = put(&shapes, 1);
        let (found, _) = race(&shapes, |s| s.get(&shape(1)), reuse_the_slot);
        assert!(found.is_none_or(|found| found == old), "{found:?} is not {old:?}");
        audit(&shapes);
    });
}

/// The slot was freed before the race, and still holds the words that the reader wants.
#[test]
fn unpinned_hit_against_a_half_written_slot() {
    check(2, || {
        let shapes = tiny(1, 1);
        put(&shapes, 1);
        put(&shapes, FAR);
        assert!(shapes.reclaim());
        let (found, _) = race(&shapes, |s| s.get(&shape(1)), |s| put(s, 3));
        assert_eq!(found, None);
        audit(&shapes);
    });
}

#[test]
fn stale_handle_against_slot_reuse() {
    check(2, || {
        let shapes = tiny(1, 1);
        let stale = put(&shapes, 1);
        put(&shapes, FAR);
        assert!(shapes.reclaim());
        let reader = move |s: &Shapes| s.contains(stale) || s.resolve(stale).is_ok();
        let (revived, new) = race(&shapes, reader, |s| put(s, 3));
        assert!(!revived);
        assert_live(&shapes, new, 3);
    });
}

/// Nothing but the interner orders these readers after the insert.
#[test]
fn listing_against_insert() {
    check(2, || {
        let shapes = tiny(2, 1);
        let old = put(&shapes, 1);
        let list = |s: &Shapes| {
            let guard = s.pin();
            guard.entries().map(|entry| (entry.handle, entry.shape.dims()[0])).collect::<Vec<_>>()
        };
        let (listed, new) = race(&shapes, list, |s| put(s, 2));
        assert!(listed == [(old, 1)] || listed == [(old, 1), (new, 2)], "{listed:?}");
    });
}

#[test]
fn dump_against_insert() {
    check(1, || {
        let shapes = tiny(2, 1);
        let old = put(&shapes, 1);
        let (text, _) = race(&shapes, |s| s.pin().dump().to_string(), |s| put(s, 2));
        assert!(text.contains(&format!("{old} {}", shape(1))), "{text}");
    });
}

/// Handles are predictable, so a reader can hold one that no release has handed to it.
#[test]
fn guessed_handle_against_insert() {
    check(2, || {
        let guess = put(&tiny(1, 1), 1);
        let shapes = tiny(1, 1);
        let (_, handle) = race(&shapes, move |s| resolves(s, guess, 1), |s| put(s, 1));
        assert_eq!(handle, guess);
    });
}

/// A live shape is found while the branches above it come and go.
#[test]
fn lookup_against_prune_and_branch_reuse() {
    check(1, || {
        let shapes = tiny(2, 1);
        let boot = shapes.open_phase("boot").unwrap();
        let kept = shapes.try_intern_in(boot, &shape(1)).unwrap();
        put(&shapes, 2);
        let (found, _) = race(&shapes, |s| s.get(&shape(1)), reuse_the_slot);
        assert_eq!(found, Some(kept));
        audit(&shapes);
    });
}
