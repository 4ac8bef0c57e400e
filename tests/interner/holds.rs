//! Holding one shape for a transfer.

use std::thread;

use shapetrie::{
    InternError, Stale,
    interner::{
        AddressError, Epochs, EvictError, FixedEpochs, Hold, HoldError, ShapeHasher, WordHasher,
    },
};

use crate::{assert_nothing_leaks, interner, shape};

for_each_kind!(a_held_shape_keeps_its_address_until_the_last_release, holds_take_no_phase);

fn a_held_shape_keeps_its_address_until_the_last_release<E: Epochs, H: ShapeHasher>() {
    let shapes = interner::<E, H>(4, 2);
    let handle = shapes.intern(&shape(3)).unwrap();
    assert_eq!(shapes.release(handle), Err(HoldError::NotHeld));
    let (first, second) = (shapes.hold(handle).unwrap(), shapes.hold(handle).unwrap());
    let address = first.device_address(0x1000).unwrap();
    let phase = shapes.phase_scope("both").unwrap();
    shapes.claim(phase.phase(), handle).unwrap();
    drop(phase);
    thread::scope(|scope| scope.spawn(move || drop(first)).join().unwrap());

    (10..200).for_each(|n| _ = shapes.intern(&shape(n)).unwrap());
    assert_eq!((shapes.clear(), shapes.evict(handle)), (3, Err(EvictError::Resident)));
    assert_eq!(shapes.device_address(handle, 0x1000), Ok(address));

    assert_eq!(shapes.release(second.keep()), Ok(()));
    assert_eq!(shapes.device_address(handle, 0), Err(AddressError::NotResident));
    shapes.evict(handle).unwrap();
    assert_eq!(shapes.release(handle), Err(Stale.into()));
    assert_eq!(shapes.hold(handle).err(), Some(Stale.into()));
    assert_nothing_leaks(&shapes);
}

fn holds_take_no_phase<E: Epochs, H: ShapeHasher>() {
    let shapes = interner::<E, H>(100, 2);
    let hold = |n| shapes.hold(shapes.intern(&shape(n)).unwrap()).unwrap();
    let mut holds: Vec<_> = (0..100).map(hold).collect();
    assert_eq!((shapes.phases().count(), shapes.stats().residents), (0, 100));
    assert!(matches!(shapes.try_intern(&shape(100)), Err(InternError::Full { .. })));
    let released = holds.swap_remove(70).handle();
    shapes.try_intern(&shape(100)).unwrap();
    assert!(!shapes.contains(released) && holds.iter().all(|it| shapes.contains(it.handle())));
    drop(holds);
    assert_nothing_leaks(&shapes);
}

#[test]
fn the_count_of_holds_has_a_limit() {
    let shapes = interner::<FixedEpochs, WordHasher>(1, 1);
    let handle = shapes.intern(&shape(0)).unwrap();
    let holds: Vec<_> = (0..Hold::MAX_PER_SHAPE).map(|_| shapes.hold(handle).unwrap()).collect();
    assert_eq!(shapes.hold(handle).err(), Some(HoldError::TooMany { max: 32_767 }));
    drop(holds);
    assert_eq!(shapes.clear(), 1);
}
