//! The inputs of an image, and the axes of theirs that must have the same dim.

use alloc::{string::String, vec::Vec};

use super::{CompileError, DimRanges};
use crate::{DType, runtime::DimRange};

#[derive(Clone, Debug)]
pub(super) struct Input {
    pub name: String,
    pub dtype: DType,
    pub ranges: DimRanges,
    /// The names of its dims. Any may be empty or missing.
    pub dim_names: Vec<String>,
}

/// Each axis of each input in turn: its range, and the name of its dim if it has one.
fn axes(inputs: &[Input]) -> impl Iterator<Item = (DimRange, Option<&String>)> + Clone {
    inputs.iter().flat_map(|input| {
        let name = |axis: usize| input.dim_names.get(axis).filter(|name| !name.is_empty());
        input.ranges.iter().enumerate().map(move |(axis, &range)| (range, name(axis)))
    })
}

/// For each of those axes, the place of the first whose dim has its name. That may be its own.
pub(super) fn twins(inputs: &[Input]) -> Vec<usize> {
    let first = |(own, (_, name)): (usize, (_, Option<&String>))| {
        name.and_then(|name| axes(inputs).position(|(_, other)| other == Some(name))).unwrap_or(own)
    };
    axes(inputs).enumerate().map(first).collect()
}

/// Gives all the axes of one name the dims that their ranges have in common.
pub(super) fn agree(inputs: &mut [Input]) -> Result<(), CompileError> {
    let shared = |(own, name): (DimRange, Option<&String>)| {
        let Some(name) = name else { return Ok(own) };
        let mut alike = axes(inputs).filter(|(_, other)| *other == Some(name));
        alike.try_fold(own, |all, (range, _)| {
            let (least, greatest) = (all.least.max(range.least), all.greatest.min(range.greatest));
            match least <= greatest {
                true => Ok(DimRange { least, greatest }),
                false => Err(CompileError::NamedDim { name: name.clone(), ranges: [all, range] }),
            }
        })
    };
    let ranges = axes(inputs).map(shared).collect::<Result<Vec<_>, _>>()?;
    let mut ranges = &ranges[..];
    for input in inputs {
        input.ranges = ranges.split_off(..input.ranges.len()).unwrap_or_default().into();
    }
    Ok(())
}

/// The [twins](crate::runtime::format::Port::twins) that an image stores for each input.
pub(super) fn stored_twins(inputs: &[Input]) -> Vec<Vec<u8>> {
    let changing_before = |place| axes(inputs).take(place).filter(|it| !it.0.is_fixed()).count();
    let mut stored = twins(inputs).into_iter().map(|first| changing_before(first) as u8);
    let own = |input: &Input| {
        let twins: Vec<u8> = stored.by_ref().take(input.ranges.len()).collect();
        if input.dim_names.iter().all(String::is_empty) { Vec::new() } else { twins }
    };
    inputs.iter().map(own).collect()
}
