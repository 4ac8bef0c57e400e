//! The commands that make or take a compiled image.

pub mod compile;
pub mod inspect;
pub mod run;

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result, anyhow};
use shapetrie::{
    compile::{DimRanges, ImageBuf},
    runtime::{Image, ImageError},
};

use crate::terminal::warn;

pub fn open(path: &Path) -> Result<ImageBuf> {
    let read = || {
        let mut bytes = Vec::new();
        // An image states its size in 32 bits.
        File::open(path)?.take(u32::MAX.into()).read_to_end(&mut bytes)?;
        let image = ImageBuf::from_bytes(&bytes)?;
        if let surplus @ 1.. = bytes.len() - image.image().bytes().len() {
            warn(format_args!("{path:?}: ignoring {surplus} bytes after the image"));
        }
        anyhow::Ok(image)
    };
    read().with_context(|| format!("{path:?}"))
}

/// Splits `NAME=DIMS`. A name may hold `=`, as dims do only in `..=`.
pub fn named_ranges(text: &str) -> Result<(String, DimRanges), String> {
    let split = text.rmatch_indices('=').find(|&(place, _)| !text[..place].ends_with(".."));
    let (place, _) = split.ok_or("there is no = between the name and the dims")?;
    Ok((text[..place].into(), text[place + 1..].parse().map_err(|error| format!("{error}"))?))
}

/// The place of an image's input or output.
pub fn place_of<'a>(kind: &str, names: impl Iterator<Item = &'a str>, name: &str) -> Result<usize> {
    let names: Vec<&str> = names.collect();
    let place = names.iter().position(|&own| own == name);
    place.with_context(|| format!("the image has no {kind} {name:?}; its {kind}s are {names:?}"))
}

/// Names the input or the node that an error gives the number of.
pub fn explain(image: &Image<'_>, error: ImageError) -> anyhow::Error {
    match error {
        ImageError::Rank { input, .. }
        | ImageError::NamedDim { input, .. }
        | ImageError::OutOfRange { input, .. } => {
            let Some(port) = image.inputs().nth(input) else { return error.into() };
            let ranges = DimRanges::from(port.ranges());
            anyhow!("{error}; the image takes {:?} as [{ranges}]", port.name())
        }
        ImageError::Step { step, .. } => {
            anyhow!("node {:?}, {error}", image.step_name(step).unwrap_or_default())
        }
        _ => error.into(),
    }
}

/// The words ` for "x" [8, 2]`, or none if there is no input.
pub fn describe<'a>(image: &Image<'_>, dims: impl Iterator<Item = &'a [i64]>) -> String {
    let inputs = image.inputs().zip(dims).map(|(port, dims)| format!("{:?} {dims:?}", port.name()));
    let inputs: Vec<String> = inputs.collect();
    if inputs.is_empty() { String::new() } else { format!(" for {}", inputs.join(", ")) }
}
