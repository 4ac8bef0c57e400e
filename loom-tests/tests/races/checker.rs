//! Runs a model under the checker that the build selects, and holds the bounds.

use std::{cell::Cell, sync::Arc};

#[cfg(feature = "crossbeam-loom")]
use super::lingering as thread;
#[cfg(all(loom, not(feature = "crossbeam-loom")))]
use loom::thread;
#[cfg(shuttle)]
use shuttle::thread;

/// Checks a model with up to this many preemptions, and with each side of its [`race`] starting.
pub fn check(preemptions: usize, model: fn()) {
    check_symmetric(preemptions, model);
    if cfg!(loom) {
        REVERSED.set(true);
        check_symmetric(preemptions, model);
        REVERSED.set(false);
    }
}

/// As [`check`], but the side that starts second runs [`in_one_go`]. Each of its loads would
/// otherwise double the executions.
pub fn check_one_side_at_a_time(preemptions: usize, model: fn()) {
    SECOND_IN_ONE_GO.set(true);
    check(preemptions, model);
    SECOND_IN_ONE_GO.set(false);
}

/// As [`check`], for a model in which it makes no difference which side starts.
pub fn check_symmetric(preemptions: usize, model: fn()) {
    check_up_to(None, preemptions, model);
}

/// The same, but stops after so many `executions`. `LOOM_MAX_PREEMPTIONS` overrides the bound.
#[cfg(loom)]
pub fn check_up_to(executions: Option<usize>, preemptions: usize, model: fn()) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(if cfg!(feature = "crossbeam-loom") {
        1
    } else {
        preemptions
    });
    // Reached only by a call that spins.
    builder.max_branches = 20_000;
    builder.max_permutations = executions;
    builder.check(move || {
        EXECUTIONS.set(EXECUTIONS.get() + 1);
        model();
        #[cfg(feature = "crossbeam-loom")]
        thread::dismiss();
    });
    let executions = EXECUTIONS.take();
    assert!(executions > 1, "loom found no race to explore");
    println!("[{executions} executions]");
}

/// Shuttle has no bound. It samples schedules, uniformly and by PCT, which favours long stalls.
#[cfg(shuttle)]
pub fn check_up_to(_executions: Option<usize>, _preemptions: usize, model: fn()) {
    sample(200, model);
}

#[cfg(shuttle)]
pub fn sample(schedules: usize, model: fn()) {
    use shuttle::{
        Config, Runner,
        scheduler::{PctScheduler, RandomScheduler},
    };
    const SEED: u64 = 1;
    const PCT_DEPTH: usize = 5;

    Runner::new(RandomScheduler::new_from_seed(SEED, schedules), Config::new()).run(model);
    Runner::new(PctScheduler::new_from_seed(SEED, PCT_DEPTH, schedules), Config::new()).run(model);
}

/// Under loom, runs a long side with no preemption and one choice of value for each load.
pub fn in_one_go<T>(side: impl FnOnce() -> T) -> T {
    if cfg!(shuttle) || IS_IN_ONE_GO.replace(true) {
        return side();
    }
    #[cfg(loom)]
    loom::stop_exploring();
    let result = side();
    #[cfg(loom)]
    loom::explore();
    IS_IN_ONE_GO.set(false);
    result
}

// A checker runs all of a model's threads on the one thread of its test.
std::thread_local! {
    /// Whether [`race`] starts its second side first.
    static REVERSED: Cell<bool> = const { Cell::new(false) };
    static SECOND_IN_ONE_GO: Cell<bool> = const { Cell::new(false) };
    static IS_IN_ONE_GO: Cell<bool> = const { Cell::new(false) };
    #[cfg(loom)]
    static EXECUTIONS: Cell<usize> = const { Cell::new(0) };
}

pub fn spawn<Shapes: Send + Sync + 'static, T: Send + 'static>(
    shapes: &Arc<Shapes>,
    call: impl FnOnce(&Shapes) -> T + Send + 'static,
) -> thread::JoinHandle<T> {
    // Not the checker's `Arc`, whose count would order the threads.
    let shapes = Arc::clone(shapes);
    thread::spawn(move || call(&shapes))
}

/// Runs two sides at once, and gives both results.
pub fn race<Shapes: Send + Sync + 'static, A: Send + 'static, B: Send + 'static>(
    shapes: &Arc<Shapes>,
    first: impl FnOnce(&Shapes) -> A + Send + 'static,
    second: impl FnOnce(&Shapes) -> B + Send + 'static,
) -> (A, B) {
    fn follow<T>(side: impl FnOnce() -> T) -> T {
        if SECOND_IN_ONE_GO.get() { in_one_go(side) } else { side() }
    }
    if REVERSED.get() {
        let first = spawn(shapes, |shapes| follow(|| first(shapes)));
        let second = second(shapes);
        (first.join().unwrap(), second)
    } else {
        let second = spawn(shapes, |shapes| follow(|| second(shapes)));
        (first(shapes), second.join().unwrap())
    }
}
