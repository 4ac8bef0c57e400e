//! Choosing the shapes at which a graph is traced.
//!
//! An image has one list of steps for all its shapes. The graph is lowered at several, and a node
//! that comes to other steps at one of them is refused.

use alloc::{vec, vec::Vec};

use super::{
    CompileError, DimRanges,
    inputs::{self, Input},
};
use crate::{
    ShapeBuf,
    graph::{
        Graph, RunError, VarRef,
        lowering::{LowerError, Lowered},
    },
    runtime::DimRange,
};

/// The dims that are tried for an open axis, besides those of the other axes.
const GUESSES: [u32; 14] = [1, 2, 3, 4, 5, 8, 12, 16, 32, 64, 96, 128, 224, 256];

/// A dim for each axis of each input.
type Sample = Vec<u32>;

/// A graph that has been lowered, and the ranges that its memory is to be sized for.
pub(super) struct Traced {
    pub lowered: Lowered,
    pub sized_for: Vec<DimRanges>,
}

struct Tracer<'a> {
    graph: &'a Graph,
    inputs: &'a [Input],
    outputs: &'a [VarRef],
    axes: Vec<DimRange>,
    /// For each axis, the one whose dim it takes, whatever a sample says.
    twins: Vec<usize>,
}

pub(super) fn trace(
    graph: &Graph,
    inputs: &[Input],
    outputs: &[VarRef],
) -> Result<Traced, CompileError> {
    let axes = inputs.iter().flat_map(|input| input.ranges.iter().copied()).collect();
    let tracer = Tracer { graph, inputs, outputs, axes, twins: inputs::twins(inputs) };
    let least = tracer.agreeing(&tracer.complete(|axis| axis.least)?);
    let greatest = tracer.agreeing(&tracer.complete(|axis| axis.greatest)?);
    let far = tracer.stretch(&greatest).unwrap_or_else(|| greatest.clone());

    // Between the two ends lie a middle, the dims beside each end, which differ from it in parity,
    // and each axis at its least while the others are not.
    let beside = |end: &Sample, other: &Sample| -> Sample {
        end.iter().zip(other).map(|(&end, &other)| other.clamp(end.max(1) - 1, end + 1)).collect()
    };
    let inner = [beside(&least, &far), beside(&far, &least)];
    let middle = least.iter().zip(&far).map(|(&low, &high)| low.midpoint(high)).collect();
    let lone =
        (0..far.len()).map(|axis| [&far[..axis], &least[axis..=axis], &far[axis + 1..]].concat());
    let mut samples = vec![far.clone()];
    for sample in [least.clone(), greatest.clone(), middle].into_iter().chain(inner).chain(lone) {
        let sample = tracer.agreeing(&sample);
        if !samples.contains(&sample) && tracer.check(&sample).is_ok() {
            samples.push(sample);
        }
    }
    samples.reverse();

    let ends = least.iter().zip(&greatest);
    let sized: Vec<_> =
        ends.map(|(&a, &b)| DimRange { least: a.min(b), greatest: a.max(b) }).collect();
    let sized_for = tracer.by_input(&sized).map(DimRanges::from).collect();
    Ok(Traced { lowered: tracer.lower(&samples)?, sized_for })
}

impl Tracer<'_> {
    fn by_input<'s, T>(&self, mut axes: &'s [T]) -> impl Iterator<Item = &'s [T]> {
        self.inputs
            .iter()
            .map(move |input| axes.split_off(..input.ranges.len()).unwrap_or_default())
    }

    fn agreeing(&self, sample: &[u32]) -> Sample {
        self.twins.iter().map(|&twin| sample[twin]).collect()
    }

    fn dims(&self, sample: &[u32]) -> impl Iterator<Item = (&Input, Vec<i64>)> {
        let flat: Vec<i64> = self.agreeing(sample).into_iter().map(i64::from).collect();
        let dims: Vec<_> = self.by_input(&flat).map(<[i64]>::to_vec).collect();
        self.inputs.iter().zip(dims)
    }

    fn lower(&self, samples: &[Sample]) -> Result<Lowered, CompileError> {
        let shapes = |sample: &Sample| -> Result<Vec<ShapeBuf>, CompileError> {
            let shapes = self.dims(sample).map(|(input, dims)| {
                crate::runtime::plan::byte_len(input.dtype, &dims)?;
                ShapeBuf::new(input.dtype, &dims).ok()
            });
            let error = crate::runtime::ImageError::TooLarge;
            shapes.collect::<Option<_>>().ok_or(CompileError::Planning { node: None, error })
        };
        let shapes = samples.iter().map(shapes).collect::<Result<Vec<_>, _>>()?;
        let shapes: Vec<&[ShapeBuf]> = shapes.iter().map(Vec::as_slice).collect();
        let names: Vec<VarRef> = self.inputs.iter().map(|input| (&input.name).into()).collect();
        self.graph.lower(&names, self.outputs, &shapes).map_err(|error| match error {
            LowerError::Refused(refusals) => CompileError::Refused(refusals),
            LowerError::Run(error @ (RunError::Node { .. } | RunError::Variable { .. })) => {
                let dims = self.dims(&samples[0]).map(|(input, dims)| (input.name.clone(), dims));
                CompileError::Unsuitable { dims: dims.collect(), error }
            }
            LowerError::Run(error) => error.into(),
        })
    }

    /// Whether the graph takes these dims. Refusals are left for the end, where all are listed.
    fn check(&self, sample: &Sample) -> Result<(), CompileError> {
        match self.lower(core::slice::from_ref(sample)) {
            Ok(_) | Err(CompileError::Refused(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// The sample with one `end` of each closed axis, and the least dims that go with those.
    fn complete(&self, end: fn(&DimRange) -> u32) -> Result<Sample, CompileError> {
        let with = |guess: u32| -> Sample {
            let dim =
                |axis: &DimRange| if axis.is_open() { guess.max(axis.least) } else { end(axis) };
            self.axes.iter().map(dim).collect()
        };
        let first = match self.check(&with(0)) {
            Ok(()) => return Ok(with(0)),
            Err(error) if !self.axes.iter().any(|axis| axis.is_open()) => return Err(error),
            Err(error) => error,
        };
        // An open axis often has to equal the same axis of another input, as a mask's does.
        let places = self.inputs.iter().flat_map(|input| 0..input.ranges.len());
        let alike = |(place, (axis, own)): (usize, (&DimRange, u32))| {
            let mut others = self.inputs.iter().filter_map(|input| input.ranges.get(place));
            let other = others.find(|other| axis.is_open() && !other.is_open());
            other.map_or(own, |other| end(other).max(own))
        };
        let matched: Sample = places.zip(self.axes.iter().zip(with(0))).map(alike).collect();
        if self.check(&matched).is_ok() {
            return Ok(matched);
        }
        let mut guesses: Vec<u32> = with(0).into_iter().chain(GUESSES).collect();
        guesses.sort_unstable();
        guesses.dedup();
        let mut sample =
            guesses.into_iter().map(with).find(|it| self.check(it).is_ok()).ok_or(first)?;
        // One axis may have needed the guess, but others can do with less.
        for (axis, range) in self.axes.iter().enumerate().filter(|(_, range)| range.is_open()) {
            let guess = core::mem::replace(&mut sample[axis], range.least);
            if self.check(&sample).is_err() {
                sample[axis] = guess;
            }
        }
        Ok(sample)
    }

    /// A sample in which the open axes are longer, if the graph takes one.
    fn stretch(&self, sample: &Sample) -> Option<Sample> {
        let times = |factor: u32| -> Sample {
            let dim = |(axis, &dim): (&DimRange, &u32)| {
                if axis.is_open() { dim.max(1).saturating_mul(factor) } else { dim }
            };
            self.axes.iter().zip(sample).map(dim).collect()
        };
        [7, 4, 2].into_iter().map(times).find(|far| far != sample && self.check(far).is_ok())
    }
}
