//! Evictions against inserts and against each other.

use shapetrie::interner::EvictError;

use super::{checker::*, fixture::*};

/// Evicts the first of two siblings while the third key is inserted.
fn evict_beside_insert([gone, sibling, new]: [i64; 3]) {
    let shapes = tiny(3, 1);
    let (evicted, kept) = (put(&shapes, gone), put(&shapes, sibling));
    let (_, added) = race(&shapes, move |s| s.evict(evicted).unwrap(), move |s| put(s, new));
    assert_live(&shapes, kept, sibling);
    assert_live(&shapes, added, new);
    assert_eq!(audit(&shapes).entries, 2);
}

#[test]
fn insert_at_the_survivor_against_prune() {
    check(2, || evict_beside_insert([2, 1, 3]));
}

#[test]
fn insert_at_the_doomed_leaf_against_prune() {
    check_one_side_at_a_time(2, || evict_beside_insert([1, 2, 3]));
}

#[test]
fn insert_into_a_chain_against_prune() {
    check(1, || evict_beside_insert([1, 1 + TWIN, 1 + 2 * TWIN]));
}

/// Interns all the keys, and evicts the first two at once.
fn evict_two(keys: &[i64]) {
    let shapes = tiny(keys.len(), 1);
    let handles: Vec<_> = keys.iter().map(|&key| put(&shapes, key)).collect();
    let (a, b) = (handles[0], handles[1]);
    race(&shapes, move |s| s.evict(a).unwrap(), move |s| s.evict(b).unwrap());
    for (&handle, &key) in handles.iter().zip(keys).skip(2) {
        assert_live(&shapes, handle, key);
    }
    assert_eq!(audit(&shapes).evictions, 2);
}

#[test]
fn both_siblings_doomed() {
    check(2, || evict_two(&[1, 2]));
}

#[test]
fn both_siblings_doomed_below_a_branch() {
    check(2, || evict_two(&[1, 3, 2]));
}

#[test]
fn parent_and_child_pruned_together() {
    check(2, || evict_two(&[2, 1, 3]));
}

#[test]
fn one_shape_evicted_twice() {
    check_symmetric(2, || {
        let shapes = tiny(1, 1);
        let handle = put(&shapes, 1);
        let outcomes = race(&shapes, move |s| s.evict(handle), move |s| s.evict(handle));
        assert!(matches!(
            outcomes,
            (Ok(()), Err(EvictError::Stale(_))) | (Err(EvictError::Stale(_)), Ok(()))
        ));
        assert_eq!(audit(&shapes).evictions, 1);
    });
}

#[test]
fn reintern_against_evict() {
    check(2, || {
        let shapes = tiny(2, 1);
        let (old, sibling) = (put(&shapes, 1), put(&shapes, 2));
        // In use, so that the clock has no reason to prefer it.
        assert!(shapes.touch(sibling));
        let (_, new) = race(&shapes, move |s| s.evict(old).unwrap(), |s| put(s, 1));
        assert!(!shapes.contains(old));
        assert_eq!(shapes.get(&shape(1)), (new != old).then_some(new));
        audit(&shapes);
    });
}

#[test]
fn clear_against_insert() {
    check_one_side_at_a_time(2, || {
        let shapes = tiny(2, 1);
        let old = put(&shapes, 1);
        let (cleared, new) = race(&shapes, |s| s.clear(), |s| put(s, 2));
        assert!(!shapes.contains(old));
        assert_eq!(resolves(&shapes, new, 2), cleared == 1);
        let stats = audit(&shapes);
        assert_eq!((stats.misses, stats.cleared), (2, cleared as u64));
    });
}

#[test]
fn clear_against_an_evicting_insert() {
    check_one_side_at_a_time(2, || {
        let shapes = tiny(1, 2);
        let old = put(&shapes, 1);
        let (cleared, new) = race(&shapes, |s| s.clear(), |s| put(s, 2));
        assert!(!shapes.contains(old));
        let stats = audit(&shapes);
        assert_eq!(usize::from(resolves(&shapes, new, 2)), stats.entries);
        assert_eq!((stats.misses, stats.cleared), (2, cleared as u64));
    });
}

/// One side retires a leaf and a branch, and the other takes them.
#[test]
fn retired_nodes_change_hands() {
    check_one_side_at_a_time(1, || {
        let shapes = tiny(1, 1);
        put(&shapes, 1);
        let (a, b) = race(&shapes, |s| offer(s, 2), |s| offer(s, 4));
        let live = |handle: Option<_>, key| handle.is_some_and(|h| resolves(&shapes, h, key));
        assert_ne!(live(a, 2), live(b, 4));
        audit(&shapes);
    });
}
