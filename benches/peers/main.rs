//! shapetrie beside concurrent maps and caches: `cargo bench --bench peers -- [--json] [TRACE]`.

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
use shapetrie::{Config, DType, HeapInterner, Shape, ShapeBuf, trace::Trace};

use keys::{Boxed, Inline, Keying, Multiply, Packed, Weighted};
use race::{Runner, Timing, race};
use subjects::{DashMap, Hashbrown, Papaya, QuickCache, Scc, Striped};

#[derive(Parser)]
struct Args {
    /// The trace that `hit` replays [default: the built-in workload]
    trace: Option<PathBuf>,
    /// Print only `hit` and `churn` at 1 and 2 threads, as JSON Lines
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

/// shapetrie, and each peer that is `wanted` in every set-up that takes these shapes.
fn runners(config: Config, shapes: &[&Shape], wanted: impl Fn(&str) -> bool) -> Vec<Runner> {
    fn peers<K: Keying>(config: Config, shapes: &[&Shape]) -> Vec<Runner> {
        let makers = [
            Runner::new::<Papaya<K>>,
            Runner::new::<DashMap<K>>,
            Runner::new::<Scc<K>>,
            Runner::new::<QuickCache<K>>,
            Runner::new::<Hashbrown<K>>,
            Runner::new::<Striped<K>>,
        ];
        let fits = shapes.iter().all(|shape| K::fits(shape));
        makers.iter().filter(|_| fits).map(|make| make(config)).collect()
    }
    let setups = [
        peers::<Packed>,
        peers::<Inline<FixedState>>,
        peers::<Inline<Multiply>>,
        peers::<Inline<Weighted>>,
        peers::<Boxed>,
    ];
    let peers =
        setups.iter().flat_map(|setup| setup(config, shapes)).filter(|peer| wanted(peer.name));
    [Runner::new::<HeapInterner>(config)].into_iter().chain(peers).collect()
}

fn report(workload: &str, threads: usize, timings: &[Timing<'_>], json: bool) {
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
    let requests: Vec<_> = trace.iter().cycle().take(trace.len().max(MIN_REQUESTS)).collect();
    // Twice the need, so that no shard of a bounded peer has to evict.
    let roomy = trace.config((2 * trace.distinct().len()).max(1024));
    for threads in [1, 2] {
        let wanted =
            |name: &str| !(name == "hashbrown" && threads > 1 || name == "mutex stripes" && json);
        let runners = runners(roomy, &requests, wanted);
        report("hit", threads, &race(&runners, &vec![&requests[..]; threads], ROUNDS), json);
    }

    let shape = |n: i64| ShapeBuf::new(DType::F32, &[1 + n % 16, 12, 1 + n / 16, 64]);
    let churn: Trace = (0..CHURN_SHAPES).map(shape).collect::<Result<_, _>>()?;
    let churn: Vec<_> = churn.iter().collect();
    // Each thread cycles its own share, or one would hit what the other has just stored.
    let shares = |threads: usize| churn.chunks(churn.len() / threads).collect::<Vec<_>>();
    // Only quick_cache evicts; the maps would grow and then hit.
    let bounded = || runners(Config::new(CHURN_CAPACITY, 4), &churn, |name| name == "quick_cache");
    for threads in [1, 2] {
        report("churn", threads, &race(&bounded(), &shares(threads), ROUNDS), json);
    }

    if !json {
        extras::resolve(roomy, &requests)?;
        extras::crowd(
            "hit",
            &runners(roomy, &requests, |name| name != "hashbrown"),
            &[&requests[..]; 16],
        );
        let repeated: Vec<_> = shares(16).iter().map(|share| share.repeat(16)).collect();
        extras::crowd("churn", &bounded(), &repeated.iter().map(Vec::as_slice).collect::<Vec<_>>());
        extras::scaling(&churn)?;
    }
    Ok(())
}
