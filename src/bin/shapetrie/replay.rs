//! `shapetrie replay`.

use std::{io::Write, path::PathBuf};

use anyhow::Result;
use indicatif::{HumanBytes, HumanCount};
use shapetrie::{Config, trace::Trace};

use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A JSON Lines trace, or - for standard input [default: a built-in transformer workload]
    trace: Option<PathBuf>,
    /// How many shapes can be live at once
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = up_to(Config::MAX_CAPACITY))]
    capacity: usize,
    /// How many threads each replay the whole trace
    #[arg(long, value_name = "T", default_value_t = 1, value_parser = up_to(Trace::MAX_THREADS))]
    threads: usize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn up_to(max: usize) -> clap::builder::RangedU64ValueParser<usize> {
    (1..=max as u64).into()
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let trace = match &args.trace {
        Some(path) => terminal::read_trace(path)?,
        None => Trace::transformer_decoding(),
    };
    let config = trace.config(args.capacity);
    let progress = terminal::request_progress(trace.len() as u64 * args.threads as u64)?;
    let replay = trace.replay(config, args.threads, |done| progress.inc(done))?;
    drop(progress);

    let (distinct, bytes) = (trace.distinct().len(), config.arena_bytes());
    if args.json {
        let report = serde_json::json!({
            "requests": replay.requests,
            "distinct": distinct,
            "hits": replay.hits,
            "misses": replay.misses,
            "hit_rate": replay.hit_rate(),
            "evictions": replay.evictions,
            "peak_entries": replay.peak_entries,
            "capacity": config.capacity(),
            "max_rank": config.max_rank(),
            "arena_bytes": bytes,
            "threads": replay.threads,
            "ns_per_request": replay.ns_per_request(),
        });
        return Ok(writeln!(out, "{report}")?);
    }
    let rows = [
        ("requests", replay.requests, format!("{} distinct shapes", HumanCount(distinct as u64))),
        ("hits", replay.hits, format!("{:.2}%", 100.0 * replay.hit_rate())),
        ("misses", replay.misses, String::new()),
        ("evictions", replay.evictions, String::new()),
        (
            "peak entries",
            replay.peak_entries as u64,
            format!("of {}", HumanCount(config.capacity() as u64)),
        ),
        (
            "arena bytes",
            bytes as u64,
            format!("{}, ranks to {}", HumanBytes(bytes as u64), config.max_rank()),
        ),
    ];
    for (label, count, note) in rows {
        writeln!(
            out,
            "{}",
            format!("{label:<13}{:>12}  {note}", HumanCount(count).to_string()).trim_end()
        )?;
    }
    let (ns, threads) = (replay.ns_per_request(), replay.threads);
    let plural = if threads == 1 { "" } else { "s" };
    Ok(writeln!(
        out,
        "ns a request {ns:>12.1}  interned and verified, on {threads} thread{plural}"
    )?)
}
