//! `shapetrie ops`.

use std::io::Write;

use anyhow::Result;
use serde_json::json;
use shapetrie::{
    graph::Logic,
    ops::{OpClass, Registry},
};

use crate::terminal::print_json;

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let registry = Registry::standard();
    let ops = registry.iter().map(|op| (op.name(), op.class(), op.number(), op.aliases()));
    let logic = Logic::ALL.iter().map(|&op| (op.name(), OpClass::LOGIC, op as i64, &[][..]));
    let mut rows: Vec<_> = ops.chain(logic).collect();
    rows.sort_by_key(|&(name, class, ..)| (name.to_lowercase(), class));
    if args.json {
        let row = |(name, class, number, aliases): (&str, OpClass, i64, &[&str])| json!({"name": name, "class": class.0, "number": number, "aliases": aliases});
        return Ok(print_json(out, &rows.into_iter().map(row).collect())?);
    }
    writeln!(out, "{:<33} {:<17} {:>20}  aliases", "name", "class", "number or hash")?;
    for (name, class, number, aliases) in rows {
        writeln!(
            out,
            "{}",
            format!("{name:<33} {class:<17} {number:>20}  {}", aliases.join(" ")).trim_end()
        )?;
    }
    Ok(())
}
