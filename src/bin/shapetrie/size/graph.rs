//! `shapetrie size GRAPH`.

use std::{collections::HashSet, io::Write, path::Path};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use shapetrie::{
    Config, DType, Shape, ShapeBuf,
    array::Buffer,
    compile::DimRanges,
    graph::{Footprint, Graph, Model, RunError, Session, SessionBuilder},
    ops::{Registry, Target},
};

use super::{
    image::Sizes,
    report::{Report, Row},
};
use crate::{
    graph::{advise, load},
    heap,
    image::compile::Choices,
};

/// The stack to reserve on a Cortex-M4. `.ci/run firmware-heap` holds its models to this.
const STACK_BYTES: usize = 16 << 10;

/// What a graph needs when it is loaded and run with `alloc`.
struct WithHeap {
    target: Target,
    outputs: Vec<String>,
    footprint: Footprint,
    weights: usize,
    /// Whether the weights can be read where the file lies, as only a FlatGraph's can.
    are_in_flash: bool,
    derived: usize,
    /// The least interner that can key a plan.
    shapes: Config,
    heap: usize,
}

pub fn run(path: &Path, choices: &Choices, target: Target, report: Report<'_>) -> Result<()> {
    let graph = load(path)?;
    let image = choices.compile(&graph).and_then(|compiled| Sizes::new(compiled, &[]));
    let with_heap = WithHeap::measure(path, &graph, choices, target, image.as_ref().ok())?;
    let svg = || match &image {
        Ok(image) => image.svg(),
        Err(error) => Err(anyhow::anyhow!("--svg draws the workspace of an image, but {error}")),
    };
    let json = || with_heap.to_json(image.as_ref().ok());
    report.give(svg, json, |out| {
        match &image {
            Ok(image) => image.print(out)?,
            Err(error) => writeln!(out, "There is no image, as {error}")?,
        }
        with_heap.print(out)
    })
}

fn session(graph: &Graph, inputs: &[(String, DimRanges)], choices: &Choices) -> SessionBuilder {
    let builder = inputs.iter().fold(graph.session(), |it, (name, _)| it.input(name));
    choices.output.iter().fold(builder, SessionBuilder::output).resize(choices.resize)
}

/// The inputs that are named, and those with declared dims that the outputs need as well.
fn inputs(graph: &Graph, choices: &Choices, image: Option<&Sizes>) -> Vec<(String, DimRanges)> {
    let mut inputs = choices.input.clone();
    let mut wanted: Vec<String> =
        image.iter().flat_map(|it| it.inputs()).map(|it| it.0.into()).collect();
    if image.is_none()
        && let Err(RunError::MissingInputs { missing, .. }) =
            session(graph, &inputs, choices).build(shapetrie::global())
    {
        wanted = missing;
    }
    wanted.retain(|name| inputs.iter().all(|(own, _)| own != name));
    let placeholders = graph.model().placeholders().filter(|it| wanted.contains(&it.name));
    inputs.extend(
        placeholders
            .filter_map(|it| Some((it.name.clone(), DimRanges::declared(it.dims.as_ref()?)?))),
    );
    inputs
}

/// The shapes of the inputs at the ends of their ranges, and where an image needs most.
fn samples(
    graph: &Graph,
    inputs: &[(String, DimRanges)],
    image: Option<&Sizes>,
) -> Result<Vec<Vec<ShapeBuf>>> {
    let sample = |dims: &dyn Fn(&str, &DimRanges) -> Vec<i64>| {
        let shapes = inputs.iter().map(|(name, ranges)| {
            let variable = graph.model().variables.iter().find(|variable| variable.name == *name);
            let dtype = variable.and_then(|it| it.dtype).unwrap_or(DType::F32);
            ShapeBuf::new(dtype, &dims(name, ranges))
                .with_context(|| format!("the dims of {name:?}"))
        });
        shapes.collect::<Result<Vec<_>>>()
    };
    let at_peak = |name: &str, ranges: &DimRanges| {
        let found = image.and_then(|image| image.inputs().find(|input| input.0 == name));
        found.map_or_else(|| ranges.greatest(), |(_, dims)| dims.clone())
    };
    [sample(&at_peak), sample(&|_, it| it.greatest()), sample(&|_, it| it.least())]
        .into_iter()
        .collect()
}

/// The bound on a session's plans, unless the program chooses another.
fn cache_bytes(target: Target) -> usize {
    match target {
        Target::Host => Session::HOST_PLAN_CACHE_BYTES,
        _ => Session::FIRMWARE_PLAN_CACHE_BYTES,
    }
}

impl WithHeap {
    fn measure(
        path: &Path,
        graph: &Graph,
        choices: &Choices,
        target: Target,
        image: Option<&Sizes>,
    ) -> Result<Self> {
        let inputs = inputs(graph, choices, image);
        let samples = samples(graph, &inputs, image)?;
        let mut flashed = graph.model().clone();
        let stripped = flashed.strip_training();
        let is_named =
            |name: &String| choices.output.contains(name) || inputs.iter().any(|it| it.0 == *name);
        if stripped.iter().any(|variable| is_named(&variable.name)) {
            flashed = graph.model().clone();
        }
        // As `convert` would write it. Other formats are read as they are, and unpacked on the heap.
        let file = flashed.to_bytes().ok().map(|bytes| Buffer::copy_of(&bytes)).transpose()?;
        let (registry, interner) = (Registry::standard(), shapetrie::global());

        let (planned, peak) = heap::peak_of(|| -> Result<(Session, Footprint)> {
            let graph = match &file {
                Some(file) => Graph::load(file, &registry)?,
                None => Graph::new(Model::open(path)?, &registry)?,
            };
            let session = session(&graph, &inputs, choices).target(target).build(interner);
            let session = session.map_err(advise)?;
            let mut footprints = samples.iter().map(|shapes| {
                session.footprint(&shapes.iter().map(|it| &**it).collect::<Vec<&Shape>>())
            });
            let first = footprints.next().expect("there are samples").map_err(advise)?;
            let most = footprints
                .flatten()
                .fold(first, |a, b| if b.workspace_bytes > a.workspace_bytes { b } else { a });
            Ok((session, most))
        });
        let (session, footprint) = planned?;

        // While a plan is made, the cache may be full of others, and the runner may hold one more.
        let changes = inputs.iter().any(|(_, ranges)| ranges.iter().any(|it| !it.is_fixed()));
        let kept = if changes { cache_bytes(target) + footprint.plan_bytes } else { 0 };
        let distinct = samples[0].iter().collect::<HashSet<_>>().len().max(1);
        Ok(Self {
            target,
            outputs: session.outputs().collect(),
            footprint,
            weights: flashed.weight_bytes(),
            are_in_flash: file.is_some(),
            derived: session.graph().derived_bytes(),
            shapes: Config::new(distinct, samples[0].iter().map(|it| it.rank()).max().unwrap_or(0)),
            heap: peak + kept,
        })
    }

    fn total(&self) -> usize {
        let parts = [self.footprint.workspace_bytes, self.shapes.arena_bytes(), self.heap];
        parts.into_iter().fold(STACK_BYTES, usize::saturating_add)
    }

    fn print(&self, out: &mut dyn Write) -> Result<()> {
        let Self { outputs, footprint, shapes, .. } = self;
        writeln!(out, "\nWith alloc, {outputs:?} in {} steps:\n", footprint.steps)?;
        let arena =
            format!("the arena of a StaticInterner<{}, {}>", shapes.capacity(), shapes.max_rank());
        let heap =
            format!("at most: the graph, planning, and plans of {} bytes", footprint.plan_bytes);
        let (weights, total) = if self.are_in_flash {
            (
                "in flash, once `shapetrie convert` has aligned them",
                "all but the weights and the inputs",
            )
        } else {
            ("unpacked on the heap, and counted there", "all but the inputs")
        };
        let rows = [
            Row("weights", self.weights, weights),
            Row("workspace", footprint.workspace_bytes, "exactly, results included"),
            Row("shapes", shapes.arena_bytes(), &arena),
            Row("heap", self.heap, &heap),
            Row("stack", STACK_BYTES, "to reserve on a Cortex-M4"),
            Row("total RAM", self.total(), total),
        ];
        rows.iter().try_for_each(|row| writeln!(out, "{row}"))?;
        let cache = cache_bytes(self.target);
        if footprint.plan_bytes > cache {
            writeln!(
                out,
                "\nA plan does not fit the cache of {cache} bytes, so each change of shape plans \
                 again. Raise `plan_cache_bytes`, and the heap by as much."
            )?;
        }
        Ok(())
    }

    fn to_json(&self, image: Option<&Sizes>) -> Value {
        json!({
            "target": if self.target == Target::Host { "host" } else { "firmware" },
            "outputs": self.outputs,
            "weight_bytes": self.weights,
            "workspace_bytes": self.footprint.workspace_bytes,
            "shape_bytes": self.shapes.arena_bytes(),
            "constant_bytes": self.footprint.constant_bytes + self.derived,
            "plan_bytes": self.footprint.plan_bytes,
            "heap_bytes": self.heap,
            "stack_bytes": STACK_BYTES,
            "total_bytes": self.total(),
            "steps": self.footprint.steps,
            "image": image.map(Sizes::to_json),
        })
    }
}
