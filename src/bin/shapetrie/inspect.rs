//! `shapetrie inspect`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use shapetrie::{
    array::Scalar,
    npy::{ByteOrder, Entry, Error, Format, Header, Summary},
};

use crate::{
    file_kind, graph, image,
    numpy_input::{InflateLimit, explain},
    terminal::print_json,
};

#[derive(clap::Args)]
pub struct Args {
    /// An npy or npz file, a graph, or a compiled image
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Draw a graph, in Graphviz's DOT language
    #[arg(long, conflicts_with = "json")]
    dot: bool,
    #[command(flatten)]
    limits: InflateLimit,
}

/// What is shown of an array, once its values have been let go.
struct Shown {
    name: Option<String>,
    header: Header,
    offset: Option<u64>,
    summary: Summary,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    if file_kind::is_image(&args.file) {
        ensure!(!args.dot, "--dot draws graphs; `size --svg` draws an image");
        return image::inspect::run(&args.file, args.json, out);
    } else if args.dot {
        return graph::inspect::draw(&args.file, out);
    } else if file_kind::is_graph(&args.file) {
        return graph::inspect::run(&args.file, args.json, out);
    }
    let mut reader = args.limits.open(&args.file)?;
    let (mut arrays, mut refused) = (Vec::new(), Vec::new());
    for entry in reader.entries() {
        match entry {
            Ok(Entry { name, array, header, offset, .. }) => {
                arrays.push(Shown { name, header, offset, summary: Summary::of(&array) });
            }
            Err(error) if error.is_local() => refused.push(error),
            Err(error) => return Err(explain(&args.file, error)),
        }
    }

    let printed = match args.json {
        true => print_json(out, &to_json(reader.format(), &arrays, &refused)),
        false => print(out, reader.format(), &arrays),
    };
    // A refusal outranks a closed pipe, which alone would count as success.
    if !refused.is_empty() {
        let causes = refused.into_iter().map(|error| explain(&args.file, error).to_string());
        bail!(causes.collect::<Vec<_>>().join("\nerror: "));
    }
    Ok(printed?)
}

fn print(out: &mut impl Write, format: Format, arrays: &[Shown]) -> io::Result<()> {
    writeln!(out, "{format}, {} array{}", arrays.len(), if arrays.len() == 1 { "" } else { "s" })?;
    for Shown { name, header, offset, summary } in arrays {
        let shape = header.shape();
        let name = name.as_ref().map(|name| format!("{name:?}: ")).unwrap_or_default();
        writeln!(out, "\n{name}{} {:?}, order {}", shape.dtype(), shape.dims(), header.order())?;
        writeln!(out, "  words   {:?}", shape.words())?;
        let place = offset.map_or("compressed".into(), |offset| format!("at byte {offset}"));
        writeln!(out, "  stored  {} bytes, {}-endian, {place}", header.data_len(), endian(header))?;
        if let (Some(min), Some(max), Some(mean)) = (summary.min, summary.max, summary.mean) {
            writeln!(out, "  values  min {min}, max {max}, mean {}", text(Scalar::Double(mean)))?;
        }
        if summary.nans > 0 {
            writeln!(out, "  nans    {} of {}", summary.nans, shape.len())?;
        }
        let first: Vec<_> = summary.first.iter().copied().map(text).collect();
        let more = if shape.len() > first.len() as i64 { ", ..." } else { "" };
        writeln!(out, "  first   [{}{more}]", first.join(", "))?;
    }
    Ok(())
}

fn to_json(format: Format, arrays: &[Shown], refused: &[Error]) -> Value {
    let arrays = arrays.iter().map(|Shown { name, header, offset, summary }| {
        json!({
            "name": name,
            "dtype": header.shape().dtype().name(),
            "shape": header.shape().dims(),
            "order": header.order().to_string(),
            "shape_info": header.shape().words(),
            "byte_order": endian(header),
            "bytes": header.data_len(),
            "offset": offset,
            "min": summary.min.map(number),
            "max": summary.max.map(number),
            "mean": summary.mean.map(Scalar::Double).map(number),
            "nans": summary.nans,
            "first": Value::from_iter(summary.first.iter().copied().map(number)),
        })
    });
    let refused =
        refused.iter().map(|error| json!({"name": error.member(), "error": error.to_string()}));
    json!({
        "format": format.extension(),
        "arrays": Value::from_iter(arrays),
        "refused": Value::from_iter(refused),
    })
}

/// JSON has no NaN or infinity, so those are strings.
fn number(number: Scalar) -> Value {
    match number {
        Scalar::Bool(value) => value.into(),
        Scalar::Signed(value) => value.into(),
        Scalar::Unsigned(value) => value.into(),
        Scalar::Single(value) if value.is_finite() => f64::from(value).into(),
        Scalar::Double(value) if value.is_finite() => value.into(),
        other => text(other).into(),
    }
}

/// As NumPy spells it, with `nan` in lower case.
fn text(number: Scalar) -> String {
    number.to_string().to_lowercase()
}

fn endian(header: &Header) -> &'static str {
    match header.byte_order() {
        ByteOrder::Little => "little",
        ByteOrder::Big => "big",
    }
}
