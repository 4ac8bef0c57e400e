//! Figures without a peer's target: resolving, tail latency, and scaling.

use std::{hint::black_box, time::Instant};

use shapetrie::{Config, Handle, HeapInterner, Shape, interner::CrossbeamEpochs};

use crate::race::{Runner, median, race, together};

fn median_ns(calls: usize, mut run: impl FnMut() -> usize) -> f64 {
    let sample = |_| {
        let started = Instant::now();
        black_box(run());
        started.elapsed().as_nanos() as f64 / calls as f64
    };
    median((0..15).map(sample).collect())
}

pub fn resolve(config: Config, requests: &[&Shape]) -> anyhow::Result<()> {
    let fixed = HeapInterner::new(config)?;
    let crossbeam = HeapInterner::<CrossbeamEpochs>::with_config(config)?;
    let handles: Vec<Handle> =
        requests.iter().map(|shape| fixed.intern(shape)).collect::<Result<_, _>>()?;
    let others: Vec<Handle> =
        requests.iter().map(|shape| crossbeam.intern(shape)).collect::<Result<_, _>>()?;
    let report = |label: &str, run: &dyn Fn() -> usize| {
        println!("  {label:<36}{:>8.1} ns", median_ns(requests.len(), run));
    };
    println!("\nresolve, 1 thread");
    report("by itself", &|| handles.iter().map(|&h| fixed.resolve(h).expect("live").rank()).sum());
    report("under a guard of its own, crossbeam", &|| {
        others.iter().map(|&h| crossbeam.pin().resolve(h).expect("live").rank()).sum()
    });
    report("under one guard", &|| {
        let guard = fixed.pin();
        handles.iter().map(|&h| guard.resolve(h).expect("live").rank()).sum()
    });
    report("contains", &|| handles.iter().filter(|&&h| fixed.contains(h)).count());
    Ok(())
}

/// Throughput of all threads together, then the tail of single calls, each timed by itself.
pub fn crowd(title: &str, runners: &[Runner<&'static Shape>], lists: &[&[&'static Shape]]) {
    println!("\n{title}, {} threads (p99.9 includes reading the clock)", lists.len());
    for timing in race(runners, lists, 5) {
        let time_each = |list: &[&'static Shape]| {
            let time = |shape: &&'static Shape| {
                let started = Instant::now();
                black_box((timing.runner.run)(&[shape]));
                started.elapsed()
            };
            list.iter().map(time).collect::<Vec<_>>()
        };
        let mut calls = together(lists, time_each).concat();
        let tail = calls.len() - 1 - calls.len() / 1000;
        let tail = calls.select_nth_unstable(tail).1.as_nanos();
        let millions = 1e3 * lists.len() as f64 / timing.ns;
        println!("  {:<14}{millions:>8.1} M calls/s   p99.9 {tail:>6} ns", timing.runner.name);
    }
}

/// The cost of a call as the capacity, and then the number of requests, grows tenfold.
pub fn scaling(distinct: &[&Shape]) -> anyhow::Result<()> {
    println!("\nscaling, 1 thread\n  capacity  requests   hit ns  churn ns  arena bytes  depth");
    for (capacity, passes) in [(1024, 2), (10_240, 2), (1024, 20)] {
        let interner = HeapInterner::new(Config::new(capacity, 4))?;
        let requests = passes * distinct.len();
        let cycle = |shapes: &[&Shape]| {
            let intern = |shape: &&&Shape| interner.intern(shape).is_ok();
            median_ns(requests, || shapes.iter().cycle().take(requests).filter(intern).count())
        };
        let (hit, churn) = (cycle(&distinct[..capacity]), cycle(distinct));
        let (bytes, depth) = (interner.config().arena_bytes(), interner.audit()?.depth);
        println!("  {capacity:>8} {requests:>9} {hit:>8.1} {churn:>9.1} {bytes:>12} {depth:>6}");
    }
    Ok(())
}
