//! What sets one interner apart from another: its key, and the salt of its handles.

use std::mem::MaybeUninit;

use shapetrie::{
    BufferInterner, Config, DType, HeapInterner, InternError, ShapeBuf, Stale, StaticInterner,
    interner::{AlreadyKeyed, ClaimError, HoldError, PhaseError},
};

use crate::shape;

#[test]
fn another_interners_handles_and_phases_are_refused() {
    static STATICS: [StaticInterner<8, 4>; 2] = [const { StaticInterner::new() }; 2];
    // The same key and the same history.
    let [(_, theirs, their_phase), (ours, handles, phase)] = STATICS.each_ref().map(|shapes| {
        shapes.set_key(7).unwrap();
        let handles: Vec<_> = (0..100).map(|n| shapes.try_intern(&shape(n)).unwrap()).collect();
        (shapes, handles, shapes.open_phase("boot").unwrap())
    });
    for foreign in theirs {
        assert_eq!(ours.resolve(foreign).err(), Some(Stale));
        assert_eq!(ours.pin().resolve(foreign).err(), Some(Stale));
        assert!(!ours.contains(foreign) && !ours.touch(foreign));
        assert_eq!(ours.evict(foreign), Err(Stale.into()));
        assert_eq!(ours.claim(phase, foreign), Err(Stale.into()));
        assert_eq!(ours.hold(foreign).err(), Some(HoldError::Stale(Stale)));
    }
    assert_eq!(ours.close_phase(their_phase), Err(PhaseError::Closed));
    assert_eq!(ours.claim(their_phase, handles[99]), Err(ClaimError::PhaseClosed));
    assert_eq!(ours.try_intern_in(their_phase, &shape(0)), Err(InternError::PhaseClosed));
    assert_eq!((ours.phase_name(their_phase), ours.len()), (None, 8));
    ours.close_phase(phase).unwrap();
}

#[test]
fn a_buffer_that_is_formatted_again_refuses_its_old_handles() {
    const CONFIG: Config = Config::new(4, 4);
    #[repr(align(8))]
    struct Memory([MaybeUninit<u8>; CONFIG.arena_bytes()]);

    let mut memory = Memory([MaybeUninit::uninit(); _]);
    let old = BufferInterner::new(&mut memory.0, CONFIG).unwrap().try_intern(&shape(0)).unwrap();
    let shapes = BufferInterner::new(&mut memory.0, CONFIG).unwrap();
    assert_eq!(shapes.try_intern(&shape(1)).unwrap().slot(), old.slot());
    assert!(!shapes.contains(old));
}

/// The root of each of some shapes, as the dump shows it.
fn roots(key: Option<u64>) -> Vec<String> {
    let shapes = HeapInterner::new(Config::new(1000, 4)).unwrap();
    key.inspect(|&key| shapes.set_key(key).unwrap());
    (0..8).for_each(|n| _ = shapes.try_intern(&shape(n)).unwrap());
    assert_eq!(shapes.set_key(3), Err(AlreadyKeyed));
    assert!((0..8).all(|n| shapes.get(&shape(n)).is_some()), "a refused key changes nothing");
    let dump = shapes.pin().dump().to_string();
    dump.lines().filter_map(|line| Some(line.split_once(':')?.0.to_owned())).collect()
}

#[test]
fn the_key_decides_the_hash_and_is_random_unless_set() {
    assert_eq!(roots(Some(1)), roots(Some(1)));
    assert_ne!(roots(Some(1)), roots(Some(2)));
    assert_ne!(roots(None), roots(None));
}

/// Families that defeat a sum of words under public or carelessly keyed weights.
#[test]
fn shapes_chosen_to_collide_do_not() {
    let words = |words: &[i64]| ShapeBuf::from_words(words).unwrap();
    let ones = |stride: &dyn Fn(usize) -> i64| {
        let strides: Vec<_> = (0..11).map(stride).collect();
        ShapeBuf::strided(DType::F32, &[1; 11], &strides).unwrap()
    };
    let families: [&dyn Fn(i64) -> ShapeBuf; 8] = [
        &|i| ShapeBuf::new(DType::F32, &[0, 7 + i * 188_306_083_899_669]).unwrap(),
        &|i| ShapeBuf::new(DType::F32, &[i << 32]).unwrap(),
        &|i| ShapeBuf::new(DType::F32, &[i << 21, 2]).unwrap(),
        &|i| ShapeBuf::new(DType::F32, &[i, 2048 - i]).unwrap(),
        &|i| ones(&|axis| (i >> axis & 1) << 63),
        &|i| ones(&|axis| (i >> axis & 1) << 31),
        &|i| words(&[1, 5, 1, 8192, i << 53, 99]),
        &|i| words(&[1, 5, 1, 8192 | i << 53, 1, 99]),
    ];
    for (family, key) in families.iter().flat_map(|family| (0..8).map(move |key| (family, key))) {
        let shapes = HeapInterner::new(Config::new(2048, 11)).unwrap();
        shapes.set_key(key).unwrap();
        (0..2048).for_each(|i| _ = shapes.try_intern(&family(i)).unwrap());
        // A fair hash needs 307 branches, give or take 15.
        let census = shapes.audit().unwrap();
        assert_eq!(census.leaves.live, 2048);
        assert!(census.branches.live < 420 && census.depth <= 6, "{census:?} for {}", family(1));
    }
}
