//! `shapetrie size TRACE`.

use std::{io::Write, path::Path};

use anyhow::{Result, ensure};
use indicatif::HumanCount;
use serde_json::{Value, json};
use shapetrie::trace::{Replay, Sizing, Trace};

use crate::terminal;

const BAR_WIDTH: usize = 32;

pub fn run(path: &Path, trace: &Trace, json: bool, out: &mut impl Write) -> Result<()> {
    ensure!(!trace.is_empty(), "{path:?} holds no shapes to size an arena for");
    let progress =
        terminal::request_progress(trace.len() as u64 * trace.capacity_ladder().count() as u64)?;
    let sizing = trace.size(|done| progress.inc(done))?;
    drop(progress);
    if json {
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
