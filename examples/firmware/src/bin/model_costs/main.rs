//! Cortex-M4: what `model` does, with its instructions, heap, stack and workspace measured, and with
//! a handler that makes every kind of call on the interner.

#![no_std]
#![no_main]

mod heap;

use cortex_m_rt::exception;
use firmware::{
    board,
    churn::{self, Activity, Churn},
    gauges::{self, Stopwatch},
    inference::{self, Arena, HEAP_BYTES, RUNS, SHAPES, Trial},
    or_exit,
    pattern::Dice,
    println,
};
use shapetrie::graph::{RunError, Runner};

static HANDLER: Activity = Activity::idle();

firmware::entry!(main);

fn main() {
    gauges::paint_stack();
    heap::init();
    let (clock, workspace) = (Stopwatch::start(), inference::workspace());
    let (trial, instructions) = clock.instructions(Trial::load);
    println!("load: {instructions} instructions, {} bytes of heap", heap::used());
    (1..=trial.rows).for_each(|rows| measure(&trial, rows, workspace, &clock));
    run_under_interrupts(&trial, workspace);
    drop(trial);

    assert_eq!(heap::used(), 0, "something leaked");
    println!("heap peak: {} bytes of {HEAP_BYTES}", heap::peak());
    println!("stack: {} bytes", gauges::stack_bytes());
    println!("RAM: {} bytes", gauges::static_bytes() + gauges::stack_bytes());
}

/// Finds the least workspace that a batch runs in, and the cost of planning it and of running it.
fn measure(trial: &Trial, rows: usize, workspace: &mut [u8], clock: &Stopwatch) {
    let (session, inputs) = (&trial.session, trial.batch(rows));
    let Some(RunError::Workspace { needed, .. }) = session.runner_in(&mut []).run(&inputs).err()
    else {
        panic!("a run with no workspace was not refused");
    };
    assert!(session.runner_in(&mut workspace[..needed - 1]).run(&inputs).is_err());
    session.clear_plans();

    let run = |runner: &mut Runner<'_>| {
        let (results, instructions) = clock.instructions(|| runner.run(&inputs));
        trial.verify(&or_exit(results), rows);
        instructions
    };
    let mut runner = session.runner_in(&mut workspace[..needed]);
    let (first, allocations) = (run(&mut runner), heap::allocations());
    let again = run(&mut runner);
    assert_eq!(heap::allocations(), allocations, "a repeated run allocated");
    println!("batch {rows}: workspace {needed} bytes; {first} instructions at first, then {again}");
}

fn run_under_interrupts(trial: &Trial, workspace: &mut [u8]) {
    let mut runner = trial.session.runner_in(workspace);
    let before = trial.session.plan_stats().misses;
    board::interrupt_after(1000);
    for rows in (1..=trial.rows).cycle().flat_map(|rows| [rows; 3]).take(RUNS) {
        trial.verify(&or_exit(runner.run(&trial.batch(rows))), rows);
    }
    board::stop_interrupts();
    let plans = trial.session.plan_stats().misses - before;
    let evictions = churn::audit(&SHAPES).evictions;
    println!("{RUNS} runs made {plans} plans, as interrupts evicted {evictions} shapes");
    assert!(churn::is_well_churned(&SHAPES));
}

#[exception]
fn SysTick() {
    static mut CHURN: Churn<Arena> = Churn::new(&SHAPES, &HANDLER, 2);
    static mut DICE: Dice = Dice(3);

    CHURN.step();
    board::interrupt_after(200 + 4 * DICE.roll(60_000));
}
