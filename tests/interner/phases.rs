//! Phases and residency.

use shapetrie::{
    HeapInterner, InternError, Phase,
    interner::{ClaimError, Epochs, EvictError, PhaseError, ShapeHasher},
};

use crate::{assert_nothing_leaks, interner, shape};

for_each_kind!(residents_keep_handle_and_address, a_full_arena_recovers_when_a_phase_closes);

fn residents_keep_handle_and_address<E: Epochs, H: ShapeHasher>() {
    let shapes = interner::<E, H>(4, 2);
    let (boot, compile) =
        (shapes.open_phase("boot").unwrap(), shapes.open_phase("compile").unwrap());
    let both = shapes.intern_in(boot, &shape(0)).unwrap();
    assert_eq!(shapes.intern_in(compile, &shape(0)), Ok(both));
    let one = shapes.intern(&shape(1)).unwrap();
    shapes.claim(compile, one).unwrap();
    let address = |handle| shapes.resolve(handle).map(|shape| shape.words().as_ptr());
    let (both_at, one_at) = (address(both), address(one));
    let churn = || (2..200).for_each(|n| _ = shapes.try_intern(&shape(n)).unwrap());

    churn();
    assert_eq!(shapes.clear(), 2);
    assert_eq!(shapes.evict(one), Err(EvictError::Resident));
    assert_eq!((address(both), address(one)), (both_at, one_at));

    shapes.close_phase(compile).unwrap();
    assert!(shapes.contains(one) && !shapes.is_resident(one));
    churn();
    assert!(!shapes.contains(one));
    assert_eq!(address(both), both_at);
    assert_nothing_leaks(&shapes);
}

fn a_full_arena_recovers_when_a_phase_closes<E: Epochs, H: ShapeHasher>() {
    let shapes = interner::<E, H>(20, 1);
    let scope = shapes.phase_scope("load").unwrap();
    let handles: Vec<_> =
        (0..20).map(|n| shapes.intern_in(scope.phase(), &shape(n)).unwrap()).collect();
    let full = Err(InternError::Full { needed: 21, available: 20 });
    for number in 20..30 {
        assert_eq!(shapes.intern(&shape(number)), full);
        assert_eq!(shapes.intern_in(scope.phase(), &shape(number)), full);
    }
    assert_eq!(shapes.intern(&shape(5)), Ok(handles[5]));
    assert_eq!(shapes.stats().residents, 20);
    assert_nothing_leaks(&shapes);

    drop(scope);
    (20..60).for_each(|n| _ = shapes.try_intern(&shape(n)).unwrap());
    assert!(handles.iter().all(|&handle| !shapes.contains(handle)));
}

#[test]
fn sixteen_phases_can_be_open_and_a_closed_one_stays_closed() {
    let shapes: HeapInterner = interner(4, 2);
    let phases: Vec<_> =
        (0..16).map(|n| shapes.open_phase(&format!("phase {n}")).unwrap()).collect();
    assert!(shapes.phases().eq(phases.iter().copied()));
    assert_eq!(shapes.open_phase("one more"), Err(PhaseError::TooMany { max: 16 }));

    let old = phases[9];
    shapes.close_phase(old).unwrap();
    let new = shapes.open_phase("takes its place").unwrap();
    let handle = shapes.intern_in(new, &shape(0)).unwrap();
    assert_eq!(shapes.close_phase(old), Err(PhaseError::Closed));
    assert_eq!(shapes.intern_in(old, &shape(0)), Err(InternError::PhaseClosed));
    assert_eq!(shapes.claim(old, handle), Err(ClaimError::PhaseClosed));
    assert_eq!(shapes.phase_name(old), None);
    assert!(shapes.is_resident(handle));
    assert_eq!(Phase::from_bits(new.to_bits()), Some(new));
    assert_eq!(Phase::from_bits(16), None);
}

#[test]
fn names_are_kept_whole_or_refused() {
    let shapes: HeapInterner = interner(1, 1);
    for name in ["exactly twenty-four long", "", "größe\0"] {
        let scope = shapes.phase_scope(name).unwrap();
        assert_eq!(shapes.phase_name(scope.phase()).as_deref(), Some(name));
    }
    assert_eq!(
        shapes.open_phase(&"é".repeat(13)),
        Err(PhaseError::NameTooLong { len: 26, max: 24 })
    );
    assert_eq!(shapes.phases().count(), 0);
}
