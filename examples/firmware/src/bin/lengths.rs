//! The Cortex-M4: a compiled model runs at every length that its input's axis 1 may have, in one
//! static and with no allocator, while the SysTick handler interns. The inputs come from the host's
//! `inputs.bin`, and the outputs go to `results.bin`.

#![no_std]
#![no_main]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cortex_m_rt::exception;
use firmware::{
    board,
    churn::{self, Activity, Churn},
    gauges::{self, Stopwatch},
    pattern::Dice,
    println,
};
use semihosting::{
    fs::File,
    io::{Read, Write},
};
use shapetrie::{
    StaticInterner,
    interner::Inline,
    runtime::{Image, Interpreter, Run, StaticMemory},
};

mod model {
    include!(env!("COMPILED_MODEL"));
}

const CAPACITY: usize = 16;
const RESERVE: usize = 8;

static MEMORY: StaticMemory<{ model::MEMORY_BYTES }> = StaticMemory::new();
static SHAPES: StaticInterner<CAPACITY, 4, RESERVE, 2> = StaticInterner::new();
static HANDLER: Activity = Activity::idle();
// Relaxed: only the handler writes it, and it guards no data.
static INTERRUPTS: AtomicU32 = AtomicU32::new(0);

firmware::entry!(main);

fn plan<'a>(interpreter: &'a mut Interpreter<'_>, length: u32) -> Run<'a> {
    let mut dims = [0; model::INPUT_DIMS[0].len()];
    dims.copy_from_slice(model::INPUT_DIMS[0]);
    dims[1] = length.into();
    interpreter.plan(&[dims]).unwrap()
}

/// The result of `call`. It adds the interrupts that came meanwhile to `count`.
fn counting<T>(count: &mut u32, call: impl FnOnce() -> T) -> T {
    let (before, result) = (INTERRUPTS.load(Relaxed), call());
    *count += INTERRUPTS.load(Relaxed) - before;
    result
}

fn main() {
    gauges::paint_stack();
    let image = Image::new(model::IMAGE).unwrap();
    let range = image.inputs().next().unwrap().ranges()[1];
    let lengths = range.least..=range.greatest;
    let mut interpreter = Interpreter::new(image, model::KERNELS, MEMORY.take().unwrap()).unwrap();

    let clock = Stopwatch::start();
    let cost = |length| clock.instructions(|| drop(plan(&mut interpreter, length))).1;
    println!("most instructions to plan: {}", lengths.clone().map(cost).max().unwrap());

    let mut inputs = File::open(c"inputs.bin").unwrap();
    let mut results = File::create(c"results.bin").unwrap();
    let (mut while_planning, mut while_running) = (0, 0);
    board::interrupt_after(1000);
    for length in lengths.clone() {
        let mut run = counting(&mut while_planning, || plan(&mut interpreter, length));
        inputs.read_exact(run.input_bytes(0).unwrap()).unwrap();
        let finished = counting(&mut while_running, || run.run()).unwrap();
        results.write_all(finished.operand(0).unwrap().bytes).unwrap();
    }
    board::stop_interrupts();

    let (count, evictions) = (lengths.count() as u32, churn::audit(&SHAPES).evictions);
    println!("{count} lengths, {while_planning} interrupts in plans and {while_running} in runs");
    println!("the handler evicted {evictions} shapes");
    println!("RAM: {}", gauges::static_bytes() + gauges::stack_bytes());
    assert_eq!(interpreter.plan_stats().misses, 2 * u64::from(count), "not every length was new");
    assert!(while_planning >= count / 2 && while_running >= count);
    assert!(churn::is_well_churned(&SHAPES));
}

#[exception]
fn SysTick() {
    static mut CHURN: Churn<Inline<CAPACITY, 4, RESERVE, 2>> = Churn::new(&SHAPES, &HANDLER, 1);
    static mut DICE: Dice = Dice(2);

    CHURN.step();
    assert_eq!(CHURN.busy, 0);
    INTERRUPTS.store(INTERRUPTS.load(Relaxed) + 1, Relaxed);
    // Uneven gaps, so that the next interrupt can land on any instruction.
    board::interrupt_after(200 + DICE.roll(60_000));
}
