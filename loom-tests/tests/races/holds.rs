//! Holds against evictions, and against the search for a seat.

use shapetrie::{Handle, InternError};

use super::{checker::*, fixture::*};

/// The call names the leaf after the epoch has passed it, or just before.
fn hold_against_reuse(lanes: usize) {
    let shapes = with_lanes(1, 1, lanes);
    let old = put(&shapes, 1);
    let reuse = |s: &Shapes| in_one_go(|| [FAR, 3].map(|key| s.try_intern(&shape(key)).ok()));
    let (held, _) = race(&shapes, move |s| s.hold(old).map(|hold| hold.keep()).is_ok(), reuse);
    assert_eq!(held, shapes.contains(old), "the hold is on another shape");
    assert_eq!(audit(&shapes).residents, usize::from(held));
}

#[test]
fn hold_against_evict_and_reuse() {
    check_symmetric(2, || hold_against_reuse(2));
}

#[test]
fn overflow_hold_against_evict_and_reuse() {
    check(1, || hold_against_reuse(0));
}

fn held(shapes: &Shapes, key: i64) -> Handle {
    shapes.hold(put(shapes, key)).unwrap().keep()
}

#[test]
fn release_against_hold() {
    check(2, || {
        let shapes = tiny(1, 1);
        let handle = held(&shapes, 1);
        race(&shapes, move |s| s.release(handle).unwrap(), move |s| s.hold(handle).unwrap().keep());
        assert_eq!(audit(&shapes).residents, 1);
        shapes.release(handle).unwrap();
        assert_eq!(shapes.clear(), 1);
    });
}

/// One of the two seats is cached at all times, though each may be resident when it is looked at.
#[test]
fn a_hold_moves_on_during_the_search_for_a_seat() {
    check_symmetric(2, || {
        let shapes = tiny(2, 4);
        let (first, second) = (held(&shapes, 1), put(&shapes, FAR));
        let move_on = move |s: &Shapes| {
            in_one_go(|| {
                s.release(first).unwrap();
                s.hold(second).map(|hold| hold.keep()).is_ok()
            })
        };
        let (outcome, _) = race(&shapes, |s| s.try_intern(&shape(2)), move_on);
        assert!(!matches!(outcome, Err(InternError::Full { .. })));
        audit(&shapes);
    });
}
