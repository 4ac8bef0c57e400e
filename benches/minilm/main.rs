//! all-MiniLM-L6-v2 beside onnxruntime: results, times and memory. `run.py` starts it.

#[macro_use]
#[allow(dead_code, reason = "the rest is for models that have one input")]
#[path = "../graphs/onnxruntime.rs"]
mod onnxruntime;
mod peer;
mod subject;

use std::{
    collections::BTreeMap,
    fs,
    hint::black_box,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};
use fastrand::Rng;
use onnxruntime::Runtime;
use peer::{Peer, Settings};
use shapetrie::{DType, ShapeBuf};
use subject::{Batch, Subject, WIDTH, session};

#[derive(Parser)]
struct Options {
    /// The shared library of onnxruntime.
    #[arg(long)]
    onnxruntime: PathBuf,
    #[arg(long)]
    model: PathBuf,
    #[arg(long, default_value_t = 1)]
    threads: usize,
    /// Cargo passes this.
    #[arg(long, global = true, hide = true)]
    bench: bool,
    #[command(subcommand)]
    task: Task,
}

#[derive(Subcommand)]
enum Task {
    /// Fails unless the results agree.
    Check {
        /// The least cosine between two results for a token.
        #[arg(long, default_value_t = 0.999_999)]
        cosine: f64,
        /// The greatest difference between two elements.
        #[arg(long, default_value_t = 1e-4)]
        difference: f32,
    },
    /// Times workloads: `short`, `mixed` or `load`.
    Time {
        workloads: Vec<String>,
        /// The model after onnxruntime's offline optimiser, which it uses if that is faster.
        #[arg(long)]
        optimised: Option<PathBuf>,
    },
    /// Gives the peak memory of one subject over many different shapes.
    Memory {
        subject: String,
        #[arg(long, default_value_t = 10_000)]
        shapes: usize,
    },
}

fn main() -> Result<()> {
    let Options { onnxruntime, model, threads, task, .. } = Options::parse();
    let usual = Settings { model: &model, threads, optimises: true, plans_memory: true };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    pool.install(|| match &task {
        &Task::Check { cosine, difference } => {
            check(Runtime::load(&onnxruntime)?, usual, (cosine, difference))
        }
        Task::Time { workloads, optimised } => {
            let runtime = Runtime::load(&onnxruntime)?;
            workloads.iter().try_for_each(|it| time(it, runtime, usual, optimised.as_deref()))
        }
        Task::Memory { subject, shapes } => memory(subject, *shapes, &onnxruntime, usual),
    })
}

fn check(
    runtime: Runtime,
    settings: Settings<'_>,
    (least_cosine, most_difference): (f64, f32),
) -> Result<()> {
    let (mut ours, mut peer) = (session(settings.model)?.runner(), Peer::open(runtime, settings)?);
    let (rng, mut cosine, mut difference) = (&mut Rng::with_seed(1), 1_f64, 0_f32);
    for dims in [[1, 1], [1, 4], [1, 23], [3, 17], [2, 130]] {
        let (batch, mut found, mut expected) = (Batch::drawn(rng, dims), Vec::new(), Vec::new());
        ours.encode(&batch, &mut |result| found.extend(result))?;
        peer.encode(&batch, &mut |result| expected.extend(result))?;
        ensure!(
            found.len() == expected.len() && found.iter().all(|it: &f32| it.is_finite()),
            "a wrong result at {dims:?}"
        );
        for (a, b) in found.chunks(WIDTH).zip(expected.chunks(WIDTH)) {
            let dot = |a: &[f32], b: &[f32]| {
                a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>()
            };
            cosine = cosine.min(dot(a, b) / (dot(a, a) * dot(b, b)).sqrt());
            difference = a.iter().zip(b).fold(difference, |most, (a, b)| most.max((a - b).abs()));
        }
    }
    let name = settings.model.file_name().unwrap_or_default();
    eprintln!(
        "{name:?} against onnxruntime {}: cosines from {cosine:.7}, differences to {difference:.1e}",
        runtime.version
    );
    ensure!(cosine >= least_cosine && difference <= most_difference, "the results differ");
    Ok(())
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The microseconds that some work takes. What it gives is dropped afterwards.
fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let started = Instant::now();
    work().map(|_kept| started.elapsed().as_secs_f64() * 1e6)
}

fn encode(subject: &mut dyn Subject, batch: &Batch) -> Result<()> {
    subject.encode(batch, &mut |result| _ = black_box(result))
}

/// Ours comes first among the medians, and the best of the others is onnxruntime's.
fn report(workload: &str, medians: &[f64], settings: &[Settings<'_>]) {
    let others = medians[1..].iter().zip(settings);
    let Some((best, chosen)) = others.min_by(|a, b| a.0.total_cmp(b.0)) else { return };
    let suffix =
        if chosen.threads == 1 { String::new() } else { format!("_{}_threads", chosen.threads) };
    for (subject, us) in [("shapetrie", medians[0]), ("onnxruntime", *best)] {
        println!(r#"{{"workload":"{workload}{suffix}","subject":"{subject}","us":{us:.1}}}"#);
    }
    eprintln!("{workload}{suffix}: {:.2} of onnxruntime's time with {chosen:?}", medians[0] / best);
}

fn time(
    workload: &str,
    runtime: Runtime,
    usual: Settings<'_>,
    optimised: Option<&Path>,
) -> Result<()> {
    let rng = &mut Rng::with_seed(2);
    // The subjects take turns, each with all the batches of one round.
    let rounds: Vec<Vec<[i64; 2]>> = match workload {
        "load" => return time_loading(runtime, usual),
        "short" => {
            let shuffled = |_| {
                let mut shapes: Vec<_> = (4..=32).map(|length| [1, length]).collect();
                rng.shuffle(&mut shapes);
                shapes
            };
            (0..12).map(shuffled).collect()
        }
        "mixed" => {
            let shapes: Vec<_> = (0..31).map(|_| [rng.i64(1..=8), rng.i64(8..=256)]).collect();
            shapes.repeat(3).into_iter().map(|dims| vec![dims]).collect()
        }
        _ => anyhow::bail!("there is no workload {workload:?}"),
    };
    let mut settings = vec![usual, Settings { plans_memory: false, ..usual }];
    settings.extend(optimised.map(|model| Settings { model, ..usual }));
    let mut subjects: Vec<Box<dyn Subject>> = vec![Box::new(session(usual.model)?.runner())];
    for &settings in &settings {
        subjects.push(Box::new(Peer::open(runtime, settings)?));
    }
    // The largest batch comes first and is not timed, so that nobody's memory has to grow.
    let largest = rounds.iter().flatten().max_by_key(|[batch, length]| batch * length);
    let largest = Batch::drawn(rng, *largest.context("there is no batch")?);
    subjects.iter_mut().try_for_each(|subject| encode(&mut **subject, &largest))?;

    let mut times = vec![BTreeMap::<_, Vec<f64>>::new(); subjects.len()];
    for (round, shapes) in rounds.iter().enumerate() {
        let batches: Vec<Batch> = shapes.iter().map(|&dims| Batch::drawn(rng, dims)).collect();
        for turn in (0..subjects.len()).map(|turn| (turn + round) % (settings.len() + 1)) {
            for batch in &batches {
                let time = timed(|| encode(&mut *subjects[turn], batch))?;
                times[turn].entry(batch.dims).or_default().push(time);
            }
        }
    }
    // Each shape's own median comes first, or else one disturbed call could be the middle one.
    let medians =
        times.into_iter().map(|by_shape| median(by_shape.into_values().map(median).collect()));
    report(workload, &medians.collect::<Vec<_>>(), &settings);
    Ok(())
}

/// From the file, which the system has cached, to the result for one sentence of 16 tokens.
fn time_loading(runtime: Runtime, usual: Settings<'_>) -> Result<()> {
    fn first_result<S: Subject>(batch: &Batch, load: impl FnOnce() -> Result<S>) -> Result<f64> {
        timed(|| load().and_then(|mut subject| encode(&mut subject, batch).map(|()| subject)))
    }
    let (batch, settings) = (
        Batch::drawn(&mut Rng::with_seed(3), [1, 16]),
        [usual, Settings { optimises: false, ..usual }],
    );
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..9 {
        times[0].push(first_result(&batch, || Ok(session(usual.model)?.runner()))?);
        for (times, &settings) in times[1..].iter_mut().zip(&settings) {
            times.push(first_result(&batch, || Peer::open(runtime, settings))?);
        }
    }
    report("load", &times.map(median), &settings);
    Ok(())
}

/// The most memory that this process has had resident.
fn peak_bytes() -> Result<usize> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("there is no VmHWM")?;
    Ok(line.trim_end_matches("kB").trim().parse::<usize>()? * 1024)
}

fn memory(subject: &str, count: usize, library: &Path, settings: Settings<'_>) -> Result<()> {
    const PLAN_CACHE_BYTES: usize = 32 << 20;
    /// For the allocator's own overhead, the inputs, and the plan that is being made.
    const ALLOWANCE_BYTES: usize = 16 << 20;
    // The shapes with the fewest tokens, in no order.
    let mut shapes: Vec<[i64; 2]> =
        (1..=512).flat_map(|length| (1..=512).map(move |batch| [batch, length])).collect();
    shapes.sort_by_key(|[batch, length]| batch * length);
    shapes.truncate(count);
    let rng = &mut Rng::with_seed(4);
    rng.shuffle(&mut shapes);

    let (mut encoder, bound): (Box<dyn Subject>, _) = if subject == "shapetrie" {
        let session = session(settings.model)?;
        let mut runner = session.runner();
        encode(&mut runner, &Batch::drawn(rng, [1, 8]))?;
        let (loaded, mut workspace) = (peak_bytes()?, 0);
        for dims in &shapes {
            let shape = ShapeBuf::new(DType::I64, dims)?;
            workspace = session.footprint(&[&*shape; 3])?.workspace_bytes.max(workspace);
        }
        // What a graph may keep of folded constants, here the position embeddings of each length.
        let derived = 3 * session.graph().model().weight_bytes() + (1 << 20);
        (Box::new(runner), Some(loaded + derived + workspace + PLAN_CACHE_BYTES + ALLOWANCE_BYTES))
    } else {
        (Box::new(Peer::open(Runtime::load(library)?, settings)?), None)
    };
    shapes.iter().try_for_each(|&dims| encode(&mut *encoder, &Batch::drawn(rng, dims)))?;
    let (peak, known) = (
        peak_bytes()?,
        bound.map(|bound| format!(r#","bound_bytes":{bound}"#)).unwrap_or_default(),
    );
    println!(r#"{{"shapes":{count},"subject":"{subject}","peak_bytes":{peak}{known}}}"#);
    ensure!(bound.is_none_or(|bound| peak <= bound), "the memory went above its bound");
    Ok(())
}
