//! Static, caller-supplied, heap and process-wide storage.

use std::mem::MaybeUninit;

use shapetrie::{
    BufferInterner, Config, HeapInterner, Interner, StaticInterner,
    interner::{ArenaError, Inline, Storage, init_global},
};

use crate::shape;

/// The slot of every handle that a fixed history gives.
fn history<S: Storage>(shapes: &Interner<S>) -> Vec<usize> {
    // A new thread, as which lane a thread prefers depends on its past.
    let run = || (0..500).map(|n| shapes.try_intern(&shape(n * n % 37)).unwrap().slot()).collect();
    let handles = std::thread::scope(|scope| scope.spawn(run).join().unwrap());
    assert_eq!(shapes.audit().unwrap().leaves.live, 7);
    handles
}

#[test]
fn all_storages_run_one_algorithm() {
    const CONFIG: Config = Config::new(7, 4).with_reserve(4).with_participants(1);
    static STATIC: StaticInterner<7, 4, 4, 1> = StaticInterner::new();
    #[repr(align(8))]
    struct Memory([MaybeUninit<u8>; CONFIG.arena_bytes() + 8]);

    let expected = history(&HeapInterner::new(CONFIG).unwrap());
    assert_eq!((STATIC.config(), history(&STATIC)), (CONFIG, expected.clone()));
    let mut dirty = Memory([MaybeUninit::new(0xa5); _]);
    assert_eq!(history(&BufferInterner::new(&mut dirty.0[8..], CONFIG).unwrap()), expected);
}

#[test]
fn an_arena_takes_at_most_160_bytes_a_shape() {
    for capacity in (1024..5000).chain([65_536, 1_000_000, Config::MAX_CAPACITY]) {
        assert!(Config::new(capacity, 4).arena_bytes() <= 160 * capacity, "{capacity}");
    }
    assert_eq!(size_of::<Inline<1024, 4, 64, 8>>(), Config::new(1024, 4).arena_bytes() + 64);
}

/// Each reserve pads the arena differently, and `new` compiles only if no cell lies in padding.
#[test]
fn a_static_holds_its_last_lane_whatever_the_padding() {
    macro_rules! with_reserves {
        ($($reserve:literal)+) => {$({
            let shapes = StaticInterner::<13, 4, $reserve, 0>::new();
            (0..100).for_each(|n| _ = shapes.try_intern(&crate::shape(n)).unwrap());
            let moved = Box::new(shapes);
            assert_eq!(moved.audit().unwrap().leaves.live, 13);
        })+};
    }
    with_reserves!(64 65 66 67 68 69 70 71 72 73 74 75 76 77 78 79);
}

#[test]
fn the_reserve_follows_the_participants_unless_it_is_set() {
    let base = Config::new(1024, 4);
    assert_eq!([base, base.with_participants(64)].map(Config::reserve), [64, 256]);
    assert_eq!(base.with_participants(64).with_participants(8), base);
    let chosen = base.with_reserve(64);
    assert_eq!((chosen, chosen.with_participants(64).reserve()), (base, 64));
}

#[test]
fn settings_out_of_range_are_refused_by_name() {
    let base = Config::new(1, 0);
    for (config, message) in [
        (Config::new(0, 4), "capacity must be from 1 to 8388608, not 0"),
        (
            Config::new(usize::MAX, 4),
            "capacity must be from 1 to 8388608, not 18446744073709551615",
        ),
        (Config::new(1, 33), "max rank must be from 0 to 32, not 33"),
        (base.with_reserve(0), "reserve must be from 1 to 4194304, not 0"),
        (base.with_participants(1025), "participants must be from 0 to 1024, not 1025"),
    ] {
        assert_eq!(HeapInterner::new(config).unwrap_err().to_string(), message);
        assert_eq!(config.arena_bytes(), usize::MAX);
    }
}

#[test]
fn the_process_wide_interner_is_made_once() {
    let config = Config::new(100, 6);
    assert!(matches!(init_global(Config::new(0, 0)), Err(ArenaError::OutOfRange { .. })));
    let handle = init_global(config).unwrap().intern(&shape(0)).unwrap();
    assert!(init_global(config).unwrap().contains(handle));
    assert_eq!(init_global(Config::new(101, 6)).err(), Some(ArenaError::AlreadyInitialized));
    let elsewhere = std::thread::spawn(|| shapetrie::global().get(&shape(0)));
    assert_eq!(elsewhere.join().unwrap(), Some(handle));
}
