//! Inserts against inserts.

use std::sync::Arc;

use shapetrie::HeapInterner;

use super::{checker::*, fixture::*};

#[test]
fn same_shape_inserted_twice() {
    check_symmetric(2, || {
        let shapes = tiny(2, 2);
        let (a, b) = race(&shapes, |s| put(s, 1), |s| put(s, 1));
        assert_eq!(a, b);
        assert_live(&shapes, a, 1);
        assert_eq!(audit(&shapes).misses, 1);
    });
}

/// The second to arrive meets a leaf that is linked but not yet seated, and evicts for its owner.
#[test]
fn helping_a_pending_proposal() {
    check_symmetric(1, || {
        let shapes = tiny(1, 2);
        let victim = put(&shapes, FAR);
        let intern_and_use = |s: &Shapes| {
            let handle = put(s, 1);
            assert!(resolves(s, handle, 1), "a handle was returned before it was live");
            handle
        };
        let (a, b) = race(&shapes, intern_and_use, intern_and_use);
        assert_eq!(a, b);
        assert!(!shapes.contains(victim));
        let stats = audit(&shapes);
        assert_eq!((stats.misses, stats.evictions), (2, 1));
    });
}

fn two_join_one(keys: [i64; 3]) {
    let shapes = tiny(3, 2);
    let old = put(&shapes, keys[0]);
    let (a, b) = race(&shapes, move |s| put(s, keys[1]), move |s| put(s, keys[2]));
    for (handle, key) in [old, a, b].into_iter().zip(keys) {
        assert_live(&shapes, handle, key);
    }
    assert_eq!(audit(&shapes).peak_entries, 3);
}

#[test]
fn colliding_inserts_split_a_link() {
    check_one_side_at_a_time(1, || two_join_one([4, 5, 7]));
}

#[test]
fn equal_hashes_grow_a_chain() {
    check_one_side_at_a_time(1, || two_join_one([1, 1 + TWIN, 1 + 2 * TWIN]));
}

#[test]
fn two_allocators_and_one_free_slot() {
    check_one_side_at_a_time(2, || {
        let shapes = tiny(1, 1);
        put(&shapes, 1);
        // Holds the epoch, so that the one free slot is all there is.
        let guard = shapes.pin();
        let outcomes = race(&shapes, |s| offer(s, 2), |s| offer(s, FAR));
        drop(guard);
        match outcomes {
            (Some(handle), None) => assert_live(&shapes, handle, 2),
            (None, Some(handle)) => assert_live(&shapes, handle, FAR),
            _ => panic!("one slot gave {outcomes:?}"),
        }
        assert_eq!(audit(&shapes).misses, 2);
    });
}

fn two_want_one_seat(lanes: usize) {
    let shapes = with_lanes(1, 4, lanes);
    put(&shapes, 1);
    let (a, b) = race(&shapes, |s| put(s, FAR), |s| in_one_go(|| put(s, FAR + FAR / 2)));
    assert_ne!(resolves(&shapes, a, FAR), resolves(&shapes, b, FAR + FAR / 2));
    let stats = audit(&shapes);
    assert_eq!((stats.misses, stats.evictions, stats.peak_entries), (3, 2, 1));
}

/// The one lane passes from thread to thread, with its counter, or else one thread overflows.
#[test]
fn two_evictors_and_one_lane() {
    check_symmetric(2, || two_want_one_seat(1));
}

#[test]
#[cfg(shuttle)]
fn two_evictors_share_the_overflow_lane() {
    check_symmetric(1, || two_want_one_seat(0));
}

/// Shape 2 once replaced the leaf that now comes back, with shape 3, to replace it. A helper that
/// finds 2 dead but still linked must not carry out its old proposal again.
#[test]
fn late_helper_against_a_returning_victim() {
    check_one_side_at_a_time(2, || {
        let shapes = tiny(1, 1);
        put(&shapes, 1);
        let old = put(&shapes, 2);
        assert!(shapes.reclaim());
        let (new, again) = race(&shapes, |s| offer(s, FAR), |s| offer(s, 2));
        assert!(new.is_none() || !shapes.contains(old), "an evicted shape came back to life");
        assert!(new.is_some() || again.is_some());
        assert_eq!(audit(&shapes).entries, 1);
    });
}

/// A proposal for a vacancy fails and is unlinked, and then the seat falls vacant again.
#[test]
fn a_vacancy_does_not_come_back() {
    check(1, || {
        let shapes = tiny(1, 2);
        let (handle, ()) = race(
            &shapes,
            |s| offer(s, 1),
            |s| {
                in_one_go(|| {
                    offer(s, FAR);
                    offer(s, 1);
                    s.clear();
                })
            },
        );
        assert_eq!(shapes.get(&shape(1)), handle.filter(|&handle| resolves(&shapes, handle, 1)));
        audit(&shapes);
    });
}

/// The clock's short cut takes the next seat of its run, which the other side has just refilled.
#[test]
fn the_next_seat_is_refilled_by_another() {
    check_symmetric(1, || {
        let shapes = tiny(2, 4);
        let (_, second) = (put(&shapes, 1), put(&shapes, FAR));
        // Evicts the first, and leaves the lane's hand at the second seat.
        put(&shapes, 2);
        shapes.evict(second).unwrap();
        assert!(shapes.reclaim());
        race(&shapes, |s| put(s, 3), |s| put(s, FAR + 1));
        assert_eq!(audit(&shapes).entries, 2);
    });
}

/// The loser of a race has written its leaf, which the winner takes with no grace period between.
#[test]
fn a_leaf_given_back_changes_hands() {
    check_symmetric(2, || {
        let shapes = tiny(2, 2);
        let winner = |s: &Shapes| {
            let first = in_one_go(|| put(s, 1));
            assert!(s.contains(first));
            in_one_go(|| offer(s, FAR))
        };
        let (first, second) = race(&shapes, |s| put(s, 1), winner);
        assert_live(&shapes, first, 1);
        second.inspect(|&second| assert_live(&shapes, second, FAR));
        audit(&shapes);
    });
}

/// Both hash with the same key, though either may draw it.
#[test]
fn the_first_inserts_race_for_the_key() {
    check_symmetric(1, || {
        let shapes = Arc::new(<HeapInterner<crate::Source>>::with_config(config(4, 2, 2)).unwrap());
        let intern = |s: &HeapInterner<_>| s.try_intern(&shape(1)).unwrap();
        let (a, b) = race(&shapes, intern, intern);
        assert_eq!(a, b);
        shapes.audit().unwrap();
    });
}

/// One thread seats the owner's shape and another evicts it, while the owner looks for the outcome.
#[test]
fn an_owner_against_a_shape_that_came_and_went() {
    check_up_to(Some(20_000), 2, || {
        let shapes = tiny(1, 4);
        let helper = spawn(&shapes, |s| in_one_go(|| s.try_insert(&shape(1)).unwrap()));
        let evictor = spawn(&shapes, |s| (helper.join().unwrap(), in_one_go(|| s.clear())).0);
        let (own, helpers) = (shapes.try_insert(&shape(1)).unwrap(), evictor.join().unwrap());
        assert!(own.stored || helpers.stored);
        assert_eq!(own.handle == helpers.handle, own.stored != helpers.stored);
    });
}
