//! Cortex-M4: a SameDiff model, read in place from flash, runs with changing batch sizes while the
//! SysTick handler churns the interner that keys its plans.
//!
//! `.cargo/config.toml` names the files: `MODEL`, a row-major `INPUT` for its first placeholder, and
//! the host's `OUTPUT` for that. The feature `lenet` links more ops and reserves more RAM.

#![no_std]
#![no_main]

mod gauges;
mod heap;

use cortex_m_rt::exception;
use firmware::{
    board,
    churn::{self, Activity, Churn},
    pattern::Dice,
    println,
};
use gauges::Stopwatch;
use shapetrie::{
    StaticInterner,
    array::{Buffer, View},
    graph::{Graph, RunError, Runner, Session},
    interner::Inline,
    npy::Image,
    ops::{Op, Registry},
};

/// Only the ops named here are linked.
const OPS: &[Op] = &[
    Op::builtin("matmul").unwrap(),
    Op::builtin("add").unwrap(),
    Op::builtin("relu").unwrap(),
    Op::builtin("softmax").unwrap(),
    #[cfg(feature = "lenet")]
    Op::builtin("conv2d").unwrap(),
    #[cfg(feature = "lenet")]
    Op::builtin("maxpool2d").unwrap(),
    #[cfg(feature = "lenet")]
    Op::builtin("reshape").unwrap(),
];

const IS_LENET: bool = cfg!(feature = "lenet");
const HEAP_BYTES: usize = if IS_LENET { 48 << 10 } else { 18 << 10 };
const WORKSPACE_BYTES: usize = if IS_LENET { 256 << 10 } else { 1 << 10 };
/// How many runs are made under interrupts.
const ROUNDS: usize = if IS_LENET { 6 } else { 300 };

/// A file in flash, aligned so that its arrays need no copy.
macro_rules! flashed {
    ($variable:literal) => {{
        #[repr(align(8))]
        struct Aligned<T: ?Sized>(T);
        static FILE: &Aligned<[u8]> = &Aligned(*include_bytes!(env!($variable)));
        &FILE.0
    }};
}

static SHAPES: StaticInterner<12, 4, 4, 2> = StaticInterner::new();
static HANDLER: Activity = Activity::idle();

firmware::entry!(main);

fn main() {
    gauges::paint_stack();
    heap::init();
    let workspace = cortex_m::singleton!(: [u64; WORKSPACE_BYTES / 8] = [0; _]);
    serve(bytemuck::cast_slice_mut(workspace.expect("it is taken once")));
    assert_eq!(heap::used(), 0, "something leaked");
    println!("heap peak, bytes: {} of {HEAP_BYTES}", heap::peak());
    println!("stack, bytes: {}", gauges::stack_bytes());
    println!("RAM, bytes: {}", gauges::static_bytes() + gauges::stack_bytes());
}

fn serve(workspace: &mut [u8]) {
    let clock = Stopwatch::calibrated();
    let (session, instructions) = clock.time(load);
    println!("load: {instructions} instructions");
    let trial = Trial { input: array(flashed!("INPUT")), output: array(flashed!("OUTPUT")) };
    let largest = trial.input.dims()[0];

    for batch in 1..=largest {
        let footprint = session.footprint(&[trial.batch(batch).shape()]);
        let needed = or_exit(footprint).workspace_bytes;
        let mut cramped = session.runner_in(&mut workspace[..needed - 1]);
        let refusal = cramped.run(&[trial.batch(batch)]).err();
        assert!(matches!(refusal, Some(RunError::Workspace { needed: said, .. }) if said == needed));
        drop(cramped);
        session.clear_plans();

        let mut runner = session.runner_in(&mut workspace[..needed]);
        let first = trial.run(&mut runner, batch, &clock);
        let allocations = heap::allocations();
        let again = trial.run(&mut runner, batch, &clock);
        assert!(heap::allocations() == allocations, "a repeated run allocated");
        println!("batch {batch}: workspace {needed} bytes; {first} instructions, then {again}");
    }

    let before = session.plan_stats();
    let mut runner = session.runner_in(workspace);
    let mut dice = Dice(1);
    board::interrupt_after(1000);
    for _ in 0..ROUNDS {
        trial.run(&mut runner, 1 + i64::from(dice.roll(largest as u32)), &clock);
    }
    board::stop_interrupts();
    let plans = session.plan_stats().misses - before.misses;
    let evictions = churn::audit(&SHAPES).evictions;
    println!("{ROUNDS} runs made {plans} plans, as interrupts evicted {evictions} shapes");
    assert!(churn::is_well_churned(&SHAPES) && plans > largest as u64);
}

fn load() -> Session {
    let registry = or_exit(Registry::of(OPS));
    let graph = or_exit(Graph::load(&Buffer::from_static(flashed!("MODEL")), &registry));
    let input = graph.model().placeholders().next().expect("the model has an input").id;
    or_exit(graph.session().input(input).plan_cache_bytes(4 << 10).build(&SHAPES))
}

fn array(file: &'static [u8]) -> View<'static> {
    or_exit(or_exit(Image::parse(file)).view())
}

/// An error's text is left out, as that of every error would take much of the flash.
#[track_caller]
fn or_exit<T, E>(result: Result<T, E>) -> T {
    result.ok().expect("run this model and input with `shapetrie run` to see the cause")
}

/// Rows of input, and the host's output for each.
struct Trial {
    input: View<'static>,
    output: View<'static>,
}

impl Trial {
    fn batch(&self, rows: i64) -> View<'static> {
        or_exit(self.input.clone().slice_axis(0, ..rows))
    }

    /// Runs the first rows, checks the result, and gives the instructions that the run took.
    fn run(&self, runner: &mut Runner<'_>, rows: i64, clock: &Stopwatch) -> u32 {
        let inputs = [self.batch(rows)];
        let (results, instructions) = clock.time(|| runner.run(&inputs));
        let results = or_exit(results);
        let result = results.get(0).expect("the model has an output");
        assert!(results.is_planned() && result.dims() == [rows, self.output.dims()[1]]);
        let pairs = or_exit(result.as_slice::<f32>()).iter().zip(or_exit(self.output.as_slice::<f32>()));
        for (&ours, &hosts) in pairs {
            assert!((ours - hosts).abs() <= 1e-6 + 1e-4 * hosts.abs(), "the outputs differ");
        }
        instructions
    }
}

#[exception]
fn SysTick() {
    static mut CHURN: Churn<Inline<12, 4, 4, 2>> = Churn::new(&SHAPES, &HANDLER, 2);
    static mut DICE: Dice = Dice(3);

    CHURN.step();
    board::interrupt_after(200 + DICE.roll(40_000));
}
