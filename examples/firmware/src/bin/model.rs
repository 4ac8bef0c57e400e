//! Cortex-M4: a model, read in place from flash, runs with changing batch sizes while the SysTick
//! handler interns shapes. This is the program whose flash is measured.

#![no_std]
#![no_main]

use cortex_m_rt::exception;
use embedded_alloc::LlffHeap;
use firmware::{
    board, check,
    inference::{self, HEAP_BYTES, RUNS, SHAPES, Trial},
    or_exit,
};
use shapetrie::{DType, shape::SmallShapeBuf};

#[global_allocator]
static HEAP: LlffHeap = LlffHeap::empty();

firmware::entry_without_texts!(main);

fn main() {
    // SAFETY: this runs once, before the first allocation.
    #[expect(unsafe_code)]
    unsafe {
        embedded_alloc::init!(HEAP, HEAP_BYTES);
    }
    let trial = Trial::load();
    let mut runner = trial.session.runner_in(inference::workspace());
    board::interrupt_after(20_000);
    for rows in (1..=trial.rows).cycle().take(RUNS) {
        trial.verify(&or_exit(runner.run(&trial.batch(rows))), rows);
    }
    board::stop_interrupts();
    check(SHAPES.stats().evictions > 1000, "too few interrupts came");
    firmware::say("every output is the host's");
}

#[exception]
fn SysTick() {
    static mut LENGTH: i64 = 0;

    *LENGTH += 1;
    // `Busy` only means that the main loop was interrupted while it was pinned.
    let _ = SHAPES.try_intern(&or_exit(SmallShapeBuf::new(DType::I8, &[*LENGTH])));
}
