//! The table that `shapetrie run --profile` prints.

use std::{
    cmp::Reverse,
    collections::HashMap,
    io::{self, Write},
    time::Duration,
};

use shapetrie::{
    Shape,
    graph::Model,
    ops::{ExecTrace, TraceRecord},
};

/// How many of the last op runs are counted.
pub const CAPACITY: usize = 200_000;

fn dims<'a>(shapes: impl Iterator<Item = &'a Shape>) -> String {
    shapes.map(|shape| format!("{:?}", shape.dims())).collect::<Vec<_>>().join(" ")
}

pub fn print(out: &mut impl Write, model: &Model, trace: &ExecTrace) -> io::Result<()> {
    let mut nodes: HashMap<i32, (Duration, usize, &TraceRecord)> = HashMap::new();
    for record in trace.records() {
        let (time, runs, _) = nodes.entry(record.node()).or_insert((Duration::ZERO, 0, record));
        (*time, *runs) = (*time + record.time(), *runs + 1);
    }
    let mut rows: Vec<_> = nodes.into_values().collect();
    rows.sort_by_key(|&(time, _, record)| (Reverse(time), record.node()));
    let total: Duration = rows.iter().map(|row| row.0).sum();
    let names: HashMap<i32, &str> =
        model.nodes.iter().map(|it| (it.id, it.name.as_str())).collect();

    writeln!(
        out,
        "\n{:>12} {:>6} {:>7}  {:<18} node and shapes",
        "time (us)", "share", "runs", "op"
    )?;
    for (time, runs, record) in rows {
        let share = 100.0 * time.as_secs_f64() / total.as_secs_f64().max(f64::MIN_POSITIVE);
        write!(
            out,
            "{:>12.1} {share:>5.1}% {runs:>7}  {:<18} ",
            1e6 * time.as_secs_f64(),
            record.op()
        )?;
        let name = names.get(&record.node()).unwrap_or(&"");
        writeln!(out, "{name:?} {} -> {}", dims(record.inputs()), dims(record.outputs()))?;
    }
    writeln!(
        out,
        "{:>12.1} in all, op by op, packing weights on first use",
        1e6 * total.as_secs_f64()
    )?;
    match trace.dropped() {
        0 => Ok(()),
        dropped => writeln!(out, "The first {dropped} op runs are not counted."),
    }
}
