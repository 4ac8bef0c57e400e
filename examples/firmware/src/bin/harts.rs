//! RISC-V: one hart formats an arena, the other attaches to it, and both churn it at once.
//!
//! On a busy host QEMU's harts may only take turns, which would prove little. So the run goes on
//! until each hart has seen the other at work inside many of its own steps.

#![no_std]
#![no_main]

use core::sync::atomic::{
    AtomicBool, AtomicU32,
    Ordering::{Acquire, Relaxed, Release},
};

use firmware::{
    board,
    churn::{self, Activity, Churn},
    memory::Region,
    println,
};
use shapetrie::{BufferInterner, Config, interner::ArenaError};

const CONFIG: Config = Config::new(64, 4).with_participants(2);

/// A window of steps *overlaps* if the other hart finished a step during a quarter of them. Harts
/// that take turns manage that once a turn, and a turn lasts for hundreds of steps.
const WINDOW: u32 = 128;
const OVERLAPPING_WINDOWS: u32 = 400;
const PATIENCE_SECONDS: u32 = 100;

static MEMORY: Region<{ CONFIG.arena_bytes() }> = Region::zeroed();

// Relaxed: these counts, one for each hart, guard no data.
static STEPS: [AtomicU32; 2] = [const { AtomicU32::new(0) }; _];
static OVERLAPS: [AtomicU32; 2] = [const { AtomicU32::new(0) }; _];
static SECOND_HART_STOPPED: AtomicBool = AtomicBool::new(false);

firmware::entry!(main);

fn main() {
    if board::hart() == 0 { first_hart() } else { second_hart() }
}

fn first_hart() {
    board::wake_second_hart();
    // SAFETY: only interners use the region, and none can attach before this has finished.
    #[expect(unsafe_code)]
    let shapes = unsafe { BufferInterner::format(MEMORY.as_ptr(), CONFIG) }.expect("it fits");
    work(&shapes);
    // Acquire: pairs with the store in `second_hart`, so that the arena is at rest.
    while !SECOND_HART_STOPPED.load(Acquire) {
        core::hint::spin_loop();
    }

    let evictions = churn::audit(&shapes).evictions;
    println!("{evictions} evictions at capacity {}", CONFIG.capacity());
    assert!(churn::is_well_churned(&shapes));
    for (hart, (steps, overlaps)) in STEPS.iter().zip(&OVERLAPS).enumerate() {
        let (windows, overlaps) = (steps.load(Relaxed) / WINDOW, overlaps.load(Relaxed));
        println!("  hart {hart}: {overlaps} of {windows} windows overlapped with the other's work");
    }
}

fn second_hart() -> ! {
    let shapes = loop {
        // SAFETY: the region starts as zeros, and the first hart formats it once.
        #[expect(unsafe_code)]
        match unsafe { BufferInterner::attach(MEMORY.as_ptr()) } {
            Err(ArenaError::NotFormatted { .. }) => core::hint::spin_loop(),
            attached => break attached.expect("an arena with a magic number is complete"),
        }
    };
    work(&shapes);
    // Release: pairs with the load in `first_hart`.
    SECOND_HART_STOPPED.store(true, Release);
    loop {
        core::hint::spin_loop();
    }
}

fn work(shapes: &BufferInterner) {
    let (hart, activity) = (board::hart(), Activity::idle());
    let mut churn = Churn::new(shapes, &activity, hart as u32);
    while OVERLAPS.iter().any(|windows| windows.load(Relaxed) < OVERLAPPING_WINDOWS) {
        assert!(
            board::seconds() < PATIENCE_SECONDS,
            "the harts hardly overlapped ({OVERLAPS:?} windows); the host needs two free cores"
        );
        let mut shared_steps = 0;
        for _ in 0..WINDOW {
            let before = STEPS[1 - hart].load(Relaxed);
            churn.step();
            shared_steps += u32::from(STEPS[1 - hart].load(Relaxed) != before);
            STEPS[hart].fetch_add(1, Relaxed);
        }
        OVERLAPS[hart].fetch_add(u32::from(shared_steps >= WINDOW / 4), Relaxed);
    }
}
