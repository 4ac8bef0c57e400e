//! Every board: unfit buffers are refused, and both kinds of full are reported and pass.

#![no_std]
#![no_main]

use core::mem::MaybeUninit;

use firmware::{board, churn, pattern::shape, println};
use shapetrie::{BufferInterner, Config, InternError, StaticInterner, interner::ArenaError};

const CAPACITY: usize = 8;
const RESERVE: usize = 4;

static SHAPES: StaticInterner<CAPACITY, 4, RESERVE, 1> = StaticInterner::new();

firmware::entry!(main);

fn main() {
    assert!(board::is_in_bss(&SHAPES));
    assert!(!board::is_in_bss(&CAPACITY), "a constant lies elsewhere");
    unfit_buffers_are_refused();
    residents_fill_the_arena();
    a_guard_holds_the_reserve();
    churn::audit(&SHAPES);
}

fn unfit_buffers_are_refused() {
    const CONFIG: Config = Config::new(4, 2).with_reserve(2).with_participants(1);
    const BYTES: usize = CONFIG.arena_bytes();
    #[repr(align(8))]
    struct Memory([MaybeUninit<u8>; BYTES + 8]);
    let Memory(memory) = &mut Memory([MaybeUninit::new(0xa5); _]);

    let short = BufferInterner::new(&mut memory[..BYTES - 1], CONFIG).err();
    assert_eq!(short, Some(ArenaError::TooSmall { needed: BYTES, available: BYTES - 1 }));
    for offset in [1, 2, 4] {
        let crooked = BufferInterner::new(&mut memory[offset..], CONFIG).err();
        assert_eq!(crooked, Some(ArenaError::Misaligned { needed: 8, available: offset }));
    }
    let vast = Config::new(Config::MAX_CAPACITY, 32);
    let vast = BufferInterner::new(memory, vast).err();
    assert!(matches!(vast, Some(ArenaError::OutOfMemory { needed }) if needed > 1 << 32));

    let shapes = BufferInterner::new(&mut memory[8..], CONFIG).expect("an exact fit");
    let handle = shapes.try_intern(&shape(1)).expect("there is room");
    assert_eq!(*shapes.resolve(handle).expect("it is live"), shape(1));
    assert_eq!(shapes.try_intern(&shape(2)), Err(InternError::RankTooLarge { rank: 3, max: 2 }));
    println!("short, misaligned and oversized arenas are refused");
}

fn residents_fill_the_arena() {
    let boot = SHAPES.open_phase("boot").expect("no phase is open");
    for key in 0..CAPACITY as u32 {
        SHAPES.try_intern_in(boot, &shape(key)).expect("there is room");
    }
    let refusal = SHAPES.try_intern(&shape(100)).expect_err("all are resident");
    assert_eq!(refusal, InternError::Full { needed: CAPACITY + 1, available: CAPACITY });
    println!("{refusal}");

    SHAPES.close_phase(boot).expect("it is open");
    SHAPES.try_intern(&shape(100)).expect("closing the phase made room");
}

fn a_guard_holds_the_reserve() {
    assert!(SHAPES.reclaim());
    let handle = SHAPES.get(&shape(100)).expect("it was interned last");
    let guard = SHAPES.pin();
    let reader = guard.resolve(handle).expect("it is live");
    SHAPES.evict(handle).expect("it is cached");

    // One seat is vacant now, and its old slot waits with the reserve.
    for key in 200..200 + RESERVE as u32 {
        SHAPES.try_intern(&shape(key)).expect("the reserve lasts");
    }
    let refusal = SHAPES.try_intern(&shape(300)).expect_err("the reserve is spent");
    assert_eq!(refusal, InternError::Busy { reserve: RESERVE });
    println!("{refusal}");
    SHAPES.try_intern(&shape(200)).expect("hits go on");
    assert_eq!(*reader, shape(100));

    drop(guard);
    let handle = SHAPES.try_intern(&shape(300)).expect("the guard has gone");

    let resolved = SHAPES.resolve(handle).expect("it is live");
    for key in 400..400 + 10 * CAPACITY as u32 {
        SHAPES.try_intern(&shape(key)).expect("a resolved shape holds one slot");
    }
    assert_eq!(*resolved, shape(300));
}
