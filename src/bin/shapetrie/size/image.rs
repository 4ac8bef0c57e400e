//! `shapetrie size IMAGE`, and the part of `shapetrie size GRAPH` that is about its image.

use std::{io::Write, path::Path};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use shapetrie::{
    compile::{DimRanges, ImageBuf, RamUse},
    runtime::DimRange,
};

use super::report::{Report, Row};
use crate::image::{compile::Choices, describe, explain, open, place_of};

/// An image and the most RAM that it needs.
pub struct Sizes {
    compiled: ImageBuf,
    pub ram: RamUse,
}

impl Sizes {
    /// Inputs that are not `named` keep the image's ranges.
    pub fn new(compiled: ImageBuf, named: &[(String, DimRanges)]) -> Result<Self> {
        let image = compiled.image();
        let sized_for = || image.inputs().map(|port| port.sized_for().to_vec()).collect();
        let mut ranges: Vec<DimRanges> = image.inputs().map(|port| port.ranges().into()).collect();
        let mut is_named = vec![false; ranges.len()];
        for (name, own) in named {
            let place = place_of("input", image.inputs().map(|port| port.name()), name)?;
            ensure!(!is_named[place], "--input gives {name:?} twice");
            ensure!(
                !own.iter().copied().any(DimRange::is_open),
                "{name:?} needs greatest dims to be sized"
            );
            (ranges[place], is_named[place]) = (own.clone(), true);
        }
        let ram = match named {
            [] => RamUse::at(&image, sized_for()),
            _ => RamUse::within(&image, &ranges),
        };
        Ok(Self { ram: ram.map_err(|error| explain(&image, error))?, compiled })
    }

    pub fn inputs(&self) -> impl Iterator<Item = (&str, &Vec<i64>)> {
        self.compiled.image().inputs().map(|port| port.name()).zip(&self.ram.dims)
    }

    pub fn svg(&self) -> Result<String> {
        Ok(self.ram.to_svg(&self.compiled.image())?)
    }

    pub fn print(&self, out: &mut dyn Write) -> Result<()> {
        let (image, ram) = (self.compiled.image(), &self.ram);
        let dims = describe(&image, ram.dims.iter().map(Vec::as_slice));
        writeln!(
            out,
            "From an image, with no heap{}{dims}:\n",
            if dims.is_empty() { "" } else { "," }
        )?;
        let rows = [
            Row("image", image.bytes().len(), "in flash"),
            Row("workspace", ram.workspace, "inputs, outputs and all between"),
            Row("state", ram.state, "kept from run to run"),
            Row("plans", ram.plans, "those kept, and room to make one"),
            Row("interner", ram.interner, "which keeps the plans"),
            Row("memory", ram.memory(), "these four: exactly what the interpreter must be given"),
            Row("stack", ram.stack, "at most, on a Cortex-M4"),
            Row("total RAM", ram.total(), "the memory and the stack"),
        ];
        Ok(rows.iter().try_for_each(|row| writeln!(out, "{row}"))?)
    }

    pub fn to_json(&self) -> Value {
        let ram = &self.ram;
        json!({
            "inputs": Value::from_iter(self.inputs().map(|(name, dims)| json!({"name": name, "shape": dims}))),
            "image_bytes": self.compiled.image().bytes().len(),
            "workspace_bytes": ram.workspace,
            "state_bytes": ram.state,
            "plan_bytes": ram.plans,
            "interner_bytes": ram.interner,
            "memory_bytes": ram.memory(),
            "stack_bytes": ram.stack,
            "total_bytes": ram.total(),
        })
    }
}

pub fn run(path: &Path, choices: &Choices, report: Report<'_>) -> Result<()> {
    let Choices { input, output, resize, plans } = choices;
    ensure!(
        output.is_empty() && !resize && plans.is_none(),
        "--output, --resize and --plans are settled when an image is compiled"
    );
    let sized = Sizes::new(open(path)?, input)?;
    report.give(|| sized.svg(), || sized.to_json(), |out| sized.print(out))
}
