//! Two threads on one batch, beside the most that the machine gives: two processes on one each.

use std::{
    env,
    io::{BufRead, BufReader, Write, stdin},
    process::{Child, Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, ensure};

use crate::{
    report::Report,
    subjects::Subject,
    timing::{median, pool},
    workload::Workload,
};

pub const NAME: &str = "lenet_two_threads";
/// The three ways take this many turns, each of this many runs.
const TURNS: usize = 41;
const RUNS: u32 = 8;

/// The microseconds that a run takes in one turn, on the current pool.
fn turn(workload: &Workload) -> Result<f64> {
    let mut subject = Subject::shapetrie(workload)?;
    let started = Instant::now();
    (0..RUNS).for_each(|_| (subject.pass)());
    Ok(started.elapsed().as_secs_f64() * 1e6 / f64::from(RUNS))
}

/// Answers each line of standard input with the time of a turn on one thread.
pub fn work(workload: &Workload) -> Result<()> {
    let one_thread = pool(1)?;
    for line in stdin().lines() {
        line?;
        println!("{}", one_thread.install(|| turn(workload))?);
    }
    Ok(())
}

/// The time for each batch that the workers finish between them.
fn turn_of(workers: &mut [Child]) -> Result<f64> {
    for worker in workers.iter_mut() {
        writeln!(worker.stdin.as_mut().context("a worker has no input")?)?;
    }
    let mut rate = 0.;
    for worker in workers {
        let answers = BufReader::new(worker.stdout.as_mut().context("a worker has no output")?);
        rate += 1. / answers.lines().next().context("a worker failed")??.parse::<f64>()?;
    }
    Ok(1. / rate)
}

pub fn compare(workload: &Workload, report: Report) -> Result<()> {
    let [one, two] = [pool(1)?, pool(2)?];
    let outputs = [one.install(|| workload.outputs())?, two.install(|| workload.outputs())?];
    ensure!(outputs[0] == outputs[1], "two threads give other outputs than one");

    let mut command = Command::new(env::current_exe()?);
    command.arg("--worker").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut workers = [command.spawn()?, command.spawn()?];
    let mut turns = Vec::new();
    for _ in 0..TURNS {
        let [alone, threads] = [&one, &two].map(|pool| pool.install(|| turn(workload)));
        turns.push([alone?, threads?, turn_of(&mut workers)?]);
    }
    for mut worker in workers {
        ensure!(worker.wait()?.success(), "a worker failed");
    }

    for (column, model) in [(1, NAME), (2, "lenet_two_processes")] {
        let us = median(turns.iter().map(|turn| turn[column]).collect());
        let speedup = median(turns.iter().map(|turn| turn[0] / turn[column]).collect());
        let figures = [("speedup", (100. * speedup).round() / 100.)];
        report.row((model, workload.batch), "shapetrie", us, &figures, "");
    }
    Ok(())
}
