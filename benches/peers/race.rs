//! Timing several subjects in turn, round after round.

use std::{
    hint::{black_box, spin_loop},
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
    thread,
    time::Instant,
};

use shapetrie::Config;

use crate::{keys::Request, subjects::Subject};

type Run<R> = Box<dyn Fn(&[R]) -> u64 + Sync>;

/// A subject in one set-up, with its type erased outside the timed loop.
pub struct Runner<R> {
    pub name: &'static str,
    pub setup: &'static str,
    pub run: Run<R>,
}

impl<R: Request> Runner<R> {
    pub fn new<S: Subject<R>>(config: Config) -> Self {
        let subject = S::new(config);
        Self { name: S::NAME, setup: S::SETUP, run: Box::new(move |list| subject.run(list)) }
    }
}

/// A subject's median time for one call on one thread, in its best set-up.
pub struct Timing<'a, R> {
    pub runner: &'a Runner<R>,
    pub ns: f64,
}

/// Runs `work` on a thread for each list, starting together.
pub fn together<R: Request, T: Send>(lists: &[&[R]], work: impl Fn(&[R]) -> T + Sync) -> Vec<T> {
    // A sleeping barrier wakes threads too far apart for runs of a millisecond. The counter guards
    // no data, so any ordering would do.
    let (waiting, crowded) = (AtomicUsize::new(lists.len()), lists.len() > 2);
    let start = |list| {
        waiting.fetch_sub(1, SeqCst);
        while waiting.load(SeqCst) != 0 {
            if crowded { thread::yield_now() } else { spin_loop() }
        }
        work(list)
    };
    thread::scope(|scope| {
        let others: Vec<_> = lists[1..].iter().map(|list| scope.spawn(|| start(list))).collect();
        let own = start(lists[0]);
        others.into_iter().map(|other| other.join().expect("no run panics")).chain([own]).collect()
    })
}

/// Wall-clock nanoseconds from the first thread's start to the last one's end, for each call in
/// one thread's list.
fn time<R: Request>(runner: &Runner<R>, lists: &[&[R]]) -> f64 {
    let spans = together(lists, |list| {
        let started = Instant::now();
        black_box((runner.run)(black_box(list)));
        (started, Instant::now())
    });
    let (start, end) =
        spans.into_iter().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).expect("a thread");
    (end - start).as_nanos() as f64 / lists[0].len() as f64
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// Warms every runner, then times each once a round, and keeps each subject's best median.
pub fn race<'a, R: Request>(
    runners: &'a [Runner<R>],
    lists: &[&[R]],
    rounds: usize,
) -> Vec<Timing<'a, R>> {
    let round = || runners.iter().map(|runner| time(runner, lists)).collect::<Vec<_>>();
    round();
    let rounds: Vec<_> = (0..rounds).map(|_| round()).collect();

    let mut best: Vec<Timing<'_, R>> = Vec::new();
    for (index, runner) in runners.iter().enumerate() {
        let timing =
            Timing { runner, ns: median(rounds.iter().map(|round| round[index]).collect()) };
        match best.iter_mut().find(|other| other.runner.name == runner.name) {
            Some(other) if timing.ns < other.ns => *other = timing,
            Some(_) => {}
            None => best.push(timing),
        }
    }
    best
}
