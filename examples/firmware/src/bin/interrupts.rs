//! Cortex-M: the main loop and the SysTick handler churn one `static` interner.

#![no_std]
#![no_main]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cortex_m_rt::exception;
use firmware::{
    board,
    churn::{self, Activity, Call, Churn},
    pattern::Dice,
    println,
};
use shapetrie::{StaticInterner, interner::Inline};

/// The Cortex-M0 board has 16 KB of RAM.
const CAPACITY: usize = if cfg!(target_has_atomic = "32") { 256 } else { 48 };
const RESERVE: usize = 8;
const MAIN_STEPS: u32 = 40_000;
/// How often each kind of call must have been interrupted for the run to count.
const MIN_PREEMPTIONS: u32 = 100;

static SHAPES: StaticInterner<CAPACITY, 4, RESERVE, 2> = StaticInterner::new();

static MAIN: Activity = Activity::idle();
static HANDLER: Activity = Activity::idle();
// Relaxed: only the handler writes these, and the main loop reads them once it has stopped.
static PREEMPTIONS: [AtomicU32; Call::ALL.len()] = [const { AtomicU32::new(0) }; _];
static HANDLER_BUSY: AtomicU32 = AtomicU32::new(0);

firmware::entry!(main);

fn main() {
    assert!(board::is_in_bss(&SHAPES));
    let mut churn = Churn::new(&SHAPES, &MAIN, 1);
    board::interrupt_after(1000);
    for _ in 0..MAIN_STEPS {
        churn.step();
    }
    board::stop_interrupts();

    let evictions = churn::audit(&SHAPES).evictions;
    println!("{evictions} evictions at capacity {CAPACITY}, in {} bytes", size_of_val(&SHAPES));
    assert!(churn::is_well_churned(&SHAPES));
    for (call, count) in Call::ALL.iter().zip(&PREEMPTIONS) {
        let count = count.load(Relaxed);
        println!("  interrupts inside {call:?}: {count}");
        assert!(count >= MIN_PREEMPTIONS);
    }
    // The call beneath the handler holds back three slots at most, however long the burst.
    let handler_busy = HANDLER_BUSY.load(Relaxed);
    println!("  told to try again: the handler {handler_busy} times, the main loop {}", churn.busy);
    assert_eq!((handler_busy, churn.busy), (0, 0));
}

#[exception]
fn SysTick() {
    static mut CHURN: Churn<Inline<CAPACITY, 4, RESERVE, 2>> = Churn::new(&SHAPES, &HANDLER, 2);
    static mut DICE: Dice = Dice(3);

    if let Some(call) = MAIN.current() {
        let count = &PREEMPTIONS[call as usize];
        count.store(count.load(Relaxed) + 1, Relaxed);
    }
    // Now and then a burst that outlasts the reserve, and reuses slots under the main loop.
    let steps = if DICE.roll(64) == 0 { 4 * RESERVE } else { 1 };
    for _ in 0..steps {
        CHURN.step();
    }
    HANDLER_BUSY.store(CHURN.busy, Relaxed);
    // Uneven gaps, so that the next interrupt can land on any instruction.
    board::interrupt_after(200 + DICE.roll(20_000));
}
