//! `shapetrie inspect IMAGE`.

use std::{
    io::{self, Write},
    path::Path,
};

use anyhow::Result;
use indicatif::HumanCount;
use serde_json::{Value, json};
use shapetrie::{
    compile::{DimRanges, ImageBuf},
    ir::Quantization,
    runtime::{Image, Port},
};

use crate::terminal::print_json;

pub fn run(path: &Path, json: bool, out: &mut impl Write) -> Result<()> {
    let compiled = super::open(path)?;
    Ok(if json { print_json(out, &to_json(&compiled)) } else { print(out, &compiled) }?)
}

pub(super) fn print_ports(out: &mut impl Write, image: &Image<'_>) -> io::Result<()> {
    let inputs = image.inputs().enumerate().map(|port| ("input", port));
    for (kind, (index, port)) in inputs.chain(image.outputs().enumerate().map(|it| ("output", it)))
    {
        let ranges = DimRanges::from(port.ranges());
        write!(out, "{kind} {index}: {:?} {} [{ranges}]", port.name(), port.dtype())?;
        if let Some(Quantization { scale, zero_point }) = port.quantization() {
            write!(out, ", scale {scale}, zero point {zero_point}")?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn print(out: &mut impl Write, compiled: &ImageBuf) -> io::Result<()> {
    let (image, kernels) = (compiled.image(), compiled.step_kernels());
    let [flash, ram] = [image.bytes().len(), image.memory_bytes()].map(|it| HumanCount(it as u64));
    writeln!(out, "compiled image, {flash} bytes, {} steps", kernels.len())?;
    let dims = super::describe(&image, image.inputs().map(|port| port.sized_for()));
    writeln!(out, "memory: {ram} bytes{dims}\n")?;
    print_ports(out, &image)?;
    writeln!(out, "\nsteps:")?;
    for (step, kernel) in kernels.iter().enumerate() {
        let node = image.step_name(step).unwrap_or_default();
        writeln!(out, "{step:>7} {:<24} {node:?}", kernel.name())?;
    }
    Ok(())
}

fn to_json(compiled: &ImageBuf) -> Value {
    let image = compiled.image();
    let port = |port: Port<'_>| {
        let ranges = port.ranges().iter();
        let (scale, zero_point) = port.quantization().map(|it| (it.scale, it.zero_point)).unzip();
        json!({
            "name": port.name(),
            "dtype": port.dtype().name(),
            // As for a graph, -1 stands for a dim that changes.
            "shape": Value::from_iter(ranges.clone().map(|it| if it.is_fixed() { it.least.into() } else { -1_i64 })),
            "dims": Value::from_iter(ranges.map(|it| json!([it.least, (!it.is_open()).then_some(it.greatest)]))),
            "scale": scale,
            "zero_point": zero_point,
        })
    };
    let steps = compiled.step_kernels().into_iter().enumerate();
    let steps =
        steps.map(|(step, kernel)| json!({"kernel": kernel.name(), "node": image.step_name(step)}));
    json!({
        "format": "image",
        "bytes": image.bytes().len(),
        "memory_bytes": image.memory_bytes(),
        "inputs": Value::from_iter(image.inputs().map(port)),
        "outputs": Value::from_iter(image.outputs().map(port)),
        "kernels": Value::from_iter(compiled.kernels().iter().map(|kernel| kernel.name())),
        "steps": Value::from_iter(steps),
    })
}
