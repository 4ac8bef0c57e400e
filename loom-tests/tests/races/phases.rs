//! Claims against evictions, and against the closing and reuse of their phase.

use std::sync::Arc;

use shapetrie::{
    Handle, InternError,
    interner::{ClaimError, EvictError, PhaseError},
};

use super::{checker::*, fixture::*};

/// An interner that is full with cached shape 1. If a phase `was_held` it, evictors must seal it.
fn one_cached(was_held: bool) -> (Arc<Shapes>, Handle) {
    let shapes = tiny(1, 3);
    let handle = put(&shapes, 1);
    if was_held {
        let earlier = shapes.phase_scope("earlier").unwrap();
        shapes.claim(earlier.phase(), handle).unwrap();
    }
    (shapes, handle)
}

fn claim_or_evict(was_held: bool) {
    let (shapes, handle) = one_cached(was_held);
    let phase = shapes.open_phase("p").unwrap();
    let claim = move |s: &Shapes| {
        let claimed = s.claim(phase, handle);
        assert_eq!(s.contains(handle), claimed.is_ok());
        claimed
    };
    match race(&shapes, claim, move |s| s.evict(handle)) {
        (Ok(()), Err(EvictError::Resident)) => assert!(shapes.is_resident(handle)),
        // A claim that meets a seal finishes the eviction, and the evictor then finds it done.
        (Err(ClaimError::Stale(_)), Ok(()) | Err(EvictError::Stale(_))) => {
            assert!(shapes.is_empty());
        }
        outcomes => panic!("{outcomes:?}"),
    }
    audit(&shapes);
}

#[test]
fn claim_against_evict() {
    check(2, || claim_or_evict(false));
}

#[test]
fn sealing_against_claiming() {
    check(2, || claim_or_evict(true));
}

fn intern_in_or_replace(was_held: bool) {
    let (shapes, _) = one_cached(was_held);
    let phase = shapes.open_phase("p").unwrap();
    let (resident, other) = race(
        &shapes,
        move |s| s.try_intern_in(phase, &shape(1)).unwrap(),
        |s| s.try_intern(&shape(FAR)),
    );
    assert!(matches!(other, Ok(_) | Err(InternError::Full { .. })), "{other:?}");
    assert_live(&shapes, resident, 1);
    assert_eq!(audit(&shapes).residents, 1);
}

#[test]
fn intern_in_a_phase_against_the_clock() {
    check(1, || intern_in_or_replace(false));
}

#[test]
fn intern_in_a_phase_against_the_clocks_seal() {
    check(1, || intern_in_or_replace(true));
}

fn claim_or_close(lanes: usize) {
    let shapes = with_lanes(1, 3, lanes);
    let (handle, phase) = (put(&shapes, 1), shapes.open_phase("p").unwrap());
    let (claimed, ()) =
        race(&shapes, move |s| s.claim(phase, handle), move |s| s.close_phase(phase).unwrap());
    assert!(matches!(claimed, Ok(()) | Err(ClaimError::PhaseClosed)));
    assert_live(&shapes, handle, 1);
    assert_eq!(audit(&shapes).residents, 0);
}

#[test]
fn claim_against_close() {
    check(2, || claim_or_close(2));
}

/// A sweep that has no lane starts with no fence.
#[test]
fn overflow_claim_against_close() {
    check(1, || claim_or_close(0));
}

#[test]
fn resident_insert_against_close() {
    check(2, || {
        let shapes = tiny(1, 1);
        let phase = shapes.open_phase("p").unwrap();
        let (interned, ()) = race(
            &shapes,
            move |s| s.try_intern_in(phase, &shape(1)),
            move |s| s.close_phase(phase).unwrap(),
        );
        assert!(matches!(interned, Ok(_) | Err(InternError::PhaseClosed)));
        assert_eq!(audit(&shapes).residents, 0);
    });
}

#[test]
fn one_phase_closed_twice() {
    check_symmetric(2, || {
        let (shapes, handle) = one_cached(false);
        let phase = shapes.open_phase("p").unwrap();
        shapes.claim(phase, handle).unwrap();
        let (a, b) = race(&shapes, move |s| s.close_phase(phase), move |s| s.close_phase(phase));
        assert_eq!((a.or(b), a.and(b)), (Ok(()), Err(PhaseError::Closed)));
        assert_eq!(audit(&shapes).residents, 0);
    });
}

/// The old phase's sweep must not take away a claim of the next phase to get its bit.
#[test]
fn phase_bit_reuse_against_the_sweep() {
    check(1, || {
        let shapes = with_lanes(1, 3, 0);
        let handle = put(&shapes, 1);
        let old = shapes.open_phase("old").unwrap();
        shapes.claim(old, handle).unwrap();
        // A lane, or taking a shape's last claim away, would bring a fence that hides a fault.
        let hold = shapes.hold(handle).unwrap();
        race(
            &shapes,
            move |s| s.close_phase(old).unwrap(),
            move |s| {
                let new = s.open_phase("new").unwrap();
                assert_eq!(s.try_intern_in(new, &shape(1)), Ok(handle));
            },
        );
        drop(hold);
        assert_eq!(audit(&shapes).residents, 1);
    });
}

/// An insert that sweeps for the closer must not take away a claim of the bit's next phase.
#[test]
fn a_helpers_sweep_against_phase_bit_reuse() {
    check(2, || {
        let shapes = tiny(1, 2);
        let old = shapes.open_phase("old").unwrap();
        let handle = shapes.try_intern_in(old, &shape(1)).unwrap();
        let (claimed, _) = race(
            &shapes,
            move |s| {
                s.close_phase(old).unwrap();
                s.claim(s.open_phase("new").unwrap(), handle).is_ok()
            },
            |s| s.try_intern(&shape(FAR)),
        );
        assert_eq!(shapes.is_resident(handle), claimed);
        audit(&shapes);
    });
}

/// A claim in the old phase must neither survive into the new one nor undo the new one's.
#[test]
fn phase_bit_reuse_against_a_late_claim() {
    check(2, || {
        let shapes = tiny(2, 1);
        let (a, b) = (put(&shapes, 1), put(&shapes, FAR));
        let old = shapes.open_phase("old").unwrap();
        race(
            &shapes,
            move |s| [a, b].map(|handle| s.claim(old, handle).is_ok()),
            move |s| {
                s.close_phase(old).unwrap();
                s.claim(s.open_phase("new").unwrap(), a).unwrap();
            },
        );
        assert!(shapes.is_resident(a) && !shapes.is_resident(b));
        audit(&shapes);
    });
}

#[test]
fn listing_phases_against_open() {
    check(2, || {
        let shapes = tiny(1, 1);
        let guess = tiny(1, 1).open_phase("boot").unwrap();
        let (name, opened) =
            race(&shapes, move |s| s.phase_name(guess), |s| s.open_phase("boot").unwrap());
        assert_eq!(opened, guess);
        assert!(name.as_deref().is_none_or(|name| name == "boot"), "{name:?}");
    });
}

#[test]
fn two_residents_and_one_seat() {
    check_one_side_at_a_time(1, || {
        let shapes = tiny(1, 2);
        let phase = shapes.open_phase("p").unwrap();
        let intern = |key| move |s: &Shapes| s.try_intern_in(phase, &shape(key));
        match race(&shapes, intern(1), intern(2)) {
            (Ok(handle), Err(InternError::Full { .. })) => assert_live(&shapes, handle, 1),
            (Err(InternError::Full { .. }), Ok(handle)) => assert_live(&shapes, handle, 2),
            outcomes => panic!("{outcomes:?}"),
        }
        assert_eq!(audit(&shapes).misses, 1);
    });
}

/// Neither is told that the arena is full, and each phase ends up holding the shape.
#[test]
fn one_resident_twice_in_the_last_seat() {
    check_symmetric(2, || {
        let shapes = tiny(1, 2);
        let [p, q] = ["p", "q"].map(|name| shapes.open_phase(name).unwrap());
        let intern = |phase| move |s: &Shapes| s.try_intern_in(phase, &shape(1)).unwrap();
        let (a, b) = race(&shapes, intern(p), intern(q));
        assert_eq!(a, b);
        shapes.close_phase(p).unwrap();
        assert_eq!(audit(&shapes).residents, 1);
    });
}

/// The new phase's open bit must not be read together with the old one's generation.
#[test]
fn a_closed_phase_against_the_next_open() {
    check(2, || {
        let shapes = tiny(1, 1);
        let old = shapes.open_phase("old").unwrap();
        shapes.close_phase(old).unwrap();
        let (listed, new) =
            race(&shapes, |s| s.phases().collect::<Vec<_>>(), |s| s.open_phase("new").unwrap());
        assert!(listed.is_empty() || listed == [new], "{listed:?}");
    });
}
