//! `shapetrie size`.

mod graph;
mod image;
mod report;
mod trace;

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};
use shapetrie::ops::Target;

use self::report::Report;
use crate::{file_kind, image::compile::Choices, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// A JSON Lines trace, or - for standard input; a graph; or a compiled image
    #[arg(value_name = "TRACE|GRAPH|IMAGE", required_unless_present = "svg")]
    file: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Draw the workspace of a model's image, into a file or else on standard output
    #[arg(long, value_name = "MAP.svg", num_args = 0..=1, default_missing_value = "-")]
    svg: Option<PathBuf>,
    #[command(flatten)]
    choices: Choices,
    /// For a graph: size the kernels of a host instead of those of firmware
    #[arg(long)]
    host: bool,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let (path, svg) = match (args.file.as_deref(), args.svg.as_deref()) {
        (Some(path), svg) => (path, svg),
        // In `size --svg MODEL`, what seems to be the picture's name is the model's.
        (None, Some(path)) if path != "-" => (path, Some(Path::new("-"))),
        _ => bail!("give a graph or an image to draw"),
    };
    if let Some(svg) = svg.filter(|&svg| svg != "-") {
        let is_svg = svg.extension().is_some_and(|it| it.eq_ignore_ascii_case("svg"));
        ensure!(is_svg && svg != path, "--svg {svg:?} should name a new .svg file");
    }
    let Args { choices, json, host, .. } = args;
    if file_kind::is_image(path) {
        ensure!(!host, "--host is for graphs; an image needs the same memory everywhere");
        return image::run(path, choices, Report { json: *json, svg, out });
    } else if file_kind::is_graph(path) || !choices.input.is_empty() {
        let target = if *host { Target::Host } else { Target::Firmware };
        return graph::run(path, choices, target, Report { json: *json, svg, out });
    }
    if let Some(kind) = file_kind::foreign_model(path) {
        bail!("{path:?} is {kind}, not a trace or a model that can be read");
    }
    let trace = terminal::read_trace(path)?;
    let is_for_models = !choices.output.is_empty() || choices.resize || choices.plans.is_some();
    ensure!(
        !is_for_models && !host && svg.is_none(),
        "--output, --resize, --plans, --svg and --host are for graphs"
    );
    trace::run(path, &trace, *json, out)
}
