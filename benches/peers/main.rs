//! shapetrie beside concurrent maps and caches: `cargo bench --bench peers -- [--json] [TRACE]`.

mod dims;
mod extras;
mod keys;
mod race;
mod subjects;

use std::{
    env,
    fs::File,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use foldhash::fast::FixedState;
use shapetrie::{
    Config, DType, HeapInterner, HeapShapeMap, Shape, ShapeBuf, interner::Copied, trace::Trace,
};

use dims::{BoxedDims, Dims, PackedDims, Rotate};
use keys::{Boxed, Inline, Keying, Multiply, Packed, Request, Weighted};
use race::{Runner, Timing, race};
use subjects::{DashMap, Hashbrown, Id, Papaya, QuickCache, Scc, Stored, Striped, Subject, Value};

#[derive(Parser)]
struct Args {
    /// The trace that `hit`, `dims` and `values` replay [default: the built-in workload]
    trace: Option<PathBuf>,
    /// Print only the four workloads at 1 and 2 threads, as JSON Lines
    #[arg(long)]
    json: bool,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

const ROUNDS: usize = 21;
/// A shorter trace is repeated to this length, so that a run is long enough to time.
const MIN_REQUESTS: usize = 150_000;
const CHURN_SHAPES: i64 = 65_536;
const CHURN_CAPACITY: usize = 1024;

/// Every peer under one set-up; none if it does not take all these requests.
fn peers<K: Keying, V: Stored>(config: Config, requests: &[K::Request]) -> Vec<Runner<K::Request>> {
    let makers = [
        Runner::new::<Papaya<K, V>>,
        Runner::new::<DashMap<K, V>>,
        Runner::new::<Scc<K, V>>,
        Runner::new::<QuickCache<K, V>>,
        Runner::new::<Hashbrown<K, V>>,
        Runner::new::<Striped<K, V>>,
    ];
    let fits = requests.iter().all(|&request| K::fits(request));
    makers.iter().filter(|_| fits).map(|make| make(config)).collect()
}

type Setup<R> = fn(Config, &[R]) -> Vec<Runner<R>>;

/// shapetrie as `S`, and each peer that is `wanted` in every set-up.
fn runners<R: Request, S: Subject<R>>(
    setups: &[Setup<R>],
    config: Config,
    requests: &[R],
    wanted: impl Fn(&str) -> bool,
) -> Vec<Runner<R>> {
    let peers = setups.iter().flat_map(|setup| setup(config, requests));
    [Runner::new::<S>(config)].into_iter().chain(peers.filter(|peer| wanted(peer.name))).collect()
}

const fn from_words<V: Stored>() -> [Setup<&'static Shape>; 5] {
    [
        peers::<Packed, V>,
        peers::<Inline<FixedState>, V>,
        peers::<Inline<Multiply>, V>,
        peers::<Inline<Weighted>, V>,
        peers::<Boxed, V>,
    ]
}

const FROM_DIMS: [Setup<Dims>; 3] =
    [peers::<PackedDims<FixedState>, Id>, peers::<PackedDims<Rotate>, Id>, peers::<BoxedDims, Id>];

/// Replays requests that are all stored after the first pass, on one thread and on two.
fn replay<R: Request, S: Subject<R>>(
    workload: &str,
    setups: &[Setup<R>],
    config: Config,
    requests: &[R],
    json: bool,
) {
    for threads in [1, 2] {
        let wanted =
            |name: &str| !(name == "hashbrown" && threads > 1 || name == "mutex stripes" && json);
        let runners = runners::<R, S>(setups, config, requests, wanted);
        report(workload, threads, &race(&runners, &vec![requests; threads], ROUNDS), json);
    }
}

fn lengthened<R: Copy>(requests: &[R]) -> Vec<R> {
    requests.iter().copied().cycle().take(requests.len().max(MIN_REQUESTS)).collect()
}

fn report<R>(workload: &str, threads: usize, timings: &[Timing<'_, R>], json: bool) {
    if !json {
        println!(
            "\n{workload}, {threads} thread(s): ns a call, and shapetrie's time as a share of it"
        );
    }
    for Timing { runner: Runner { name, setup, .. }, ns } in timings {
        if json {
            println!(
                r#"{{"workload":"{workload}","threads":{threads},"subject":"{name}","ns":{ns:.2}}}"#
            );
        } else {
            println!("  {name:<14}{ns:>8.2} {:>6.2}  {setup}", timings[0].ns / ns);
        }
    }
}

/// Cargo runs a benchmark in its package's folder, so a relative path is looked for where the
/// shell was, and then at the root of the repository.
fn read_trace(path: &Path) -> Result<Trace> {
    let from_shell = env::var_os("PWD").map(|shell| Path::new(&shell).join(path));
    let found =
        from_shell.filter(|path| path.exists()).unwrap_or_else(|| Path::new("..").join(path));
    Ok(Trace::read(File::open(found)?)?)
}

fn main() -> Result<()> {
    let Args { trace, json, .. } = Args::parse();
    let trace = match trace {
        Some(path) => read_trace(&path).with_context(|| format!("{path:?}"))?,
        None => Trace::transformer_decoding(),
    };
    ensure!(!trace.is_empty(), "the trace holds no shapes");
    // Leaked, so that a request is a plain value with no lifetime.
    let trace: &Trace = Box::leak(Box::new(trace));
    let requests = lengthened(&trace.iter().collect::<Vec<_>>());
    let dense = lengthened(&trace.iter().filter_map(Dims::of).collect::<Vec<_>>());
    // Twice the need, so that no shard of a bounded peer has to evict.
    let roomy = trace.config((2 * trace.distinct().len()).max(1024));
    let ids = &from_words::<Id>();
    replay::<_, HeapInterner>("hit", ids, roomy, &requests, json);
    if dense.is_empty() {
        eprintln!("the trace has no dense shapes, so `dims` is not run");
    } else {
        replay::<_, HeapInterner>("dims", &FROM_DIMS, roomy, &dense, json);
    }
    let values = &from_words::<Value>();
    replay::<_, HeapShapeMap<Copied<Value>>>("values", values, roomy, &requests, json);

    let shape = |n: i64| ShapeBuf::new(DType::F32, &[1 + n % 16, 12, 1 + n / 16, 64]);
    let churn: Trace = (0..CHURN_SHAPES).map(shape).collect::<Result<_, _>>()?;
    let churn: Vec<_> = Box::leak(Box::new(churn)).iter().collect();
    // Each thread cycles its own share, or one would hit what the other has just stored.
    let shares = |threads: usize| churn.chunks(churn.len() / threads).collect::<Vec<_>>();
    // Only quick_cache evicts; the maps would grow and then hit.
    let bounded = || {
        runners::<_, HeapInterner>(ids, Config::new(CHURN_CAPACITY, 4), &churn, |name| {
            name == "quick_cache"
        })
    };
    for threads in [1, 2] {
        report("churn", threads, &race(&bounded(), &shares(threads), ROUNDS), json);
    }

    if !json {
        replay::<_, HeapShapeMap<Value>>("values, borrowed", values, roomy, &requests, json);
        extras::resolve(roomy, &requests)?;
        extras::crowd(
            "hit",
            &runners::<_, HeapInterner>(ids, roomy, &requests, |name| name != "hashbrown"),
            &[&requests[..]; 16],
        );
        let repeated: Vec<_> = shares(16).iter().map(|share| share.repeat(16)).collect();
        extras::crowd("churn", &bounded(), &repeated.iter().map(Vec::as_slice).collect::<Vec<_>>());
        extras::scaling(&churn)?;
    }
    Ok(())
}
