//! `shapetrie size`.

use std::{io::Write, path::PathBuf};

use anyhow::{Result, bail, ensure};
use indicatif::HumanCount;
use serde_json::{Value, json};
use shapetrie::trace::{Replay, Sizing};

use crate::{file_kind, graph, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// A JSON Lines trace, or - for standard input; or a SameDiff graph
    #[arg(value_name = "TRACE|GRAPH")]
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    graph: graph::size::Args,
}

const BAR_WIDTH: usize = 32;

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    if file_kind::is_graph(&args.file) || !args.graph.input.is_empty() {
        return graph::size::run(&args.file, &args.graph, args.json, out);
    }
    if let Some(kind) = file_kind::foreign_model(&args.file) {
        bail!("{:?} is {kind}, not a trace or a SameDiff FlatGraph", args.file);
    }
    let trace = terminal::read_trace(&args.file)?;
    ensure!(
        args.graph.output.is_empty() && !args.graph.host && !args.graph.resize,
        "--output, --host and --resize are for graphs"
    );
    ensure!(!trace.is_empty(), "{:?} holds no shapes to size an arena for", args.file);
    let progress =
        terminal::request_progress(trace.len() as u64 * trace.capacity_ladder().count() as u64)?;
    let sizing = trace.size(|done| progress.inc(done))?;
    drop(progress);
    if args.json {
        return Ok(terminal::print_json(out, &to_json(&sizing))?);
    }

    let count = |number: usize| HumanCount(number as u64).to_string();
    let (best, chosen) = (sizing.complete(), sizing.recommended());
    let (distinct, rank) = (count(trace.distinct().len()), best.config.max_rank());
    writeln!(
        out,
        "{} requests, {distinct} distinct shapes, ranks to {rank}\n",
        count(trace.len())
    )?;
    writeln!(out, "{:>9} {:>13} {:>9}", "capacity", "bytes", "hit rate")?;
    for replay in sizing.replays() {
        let filled = (replay.hit_rate() * BAR_WIDTH as f64) as usize;
        let bar = "█".repeat(filled) + &"░".repeat(BAR_WIDTH - filled);
        let note = match replay.config {
            config if config == chosen.config => "  <- recommended",
            config if config == best.config => "  never evicts",
            _ => "",
        };
        let (capacity, bytes) =
            (count(replay.config.capacity()), count(replay.config.arena_bytes()));
        writeln!(out, "{capacity:>9} {bytes:>13} {:>8.2}% {bar}{note}", 100.0 * replay.hit_rate())?;
    }
    let points = 100.0 * Sizing::TOLERANCE;
    writeln!(out, "\nThe smallest arena within {points} points of the best hit rate:\n")?;
    Ok(writeln!(out, "{}", sizing.declaration())?)
}

fn to_json(sizing: &Sizing) -> Value {
    let row = |replay: &Replay| {
        let (capacity, bytes) = (replay.config.capacity(), replay.config.arena_bytes());
        json!({"capacity": capacity, "arena_bytes": bytes, "hit_rate": replay.hit_rate()})
    };
    json!({
        "sizes": Value::from_iter(sizing.replays().map(row)),
        "recommended": row(sizing.recommended()),
        "declaration": sizing.declaration().to_string(),
    })
}
