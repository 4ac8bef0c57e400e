//! `shapetrie compile`.

use std::{io::Write, path::PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::HumanCount;
use shapetrie::{
    compile::{CompileError, Compiler, DimRanges, ImageBuf},
    graph::Graph,
};

use crate::{graph, output::Force};

#[derive(clap::Args)]
pub struct Args {
    /// The model
    model: PathBuf,
    /// The image: NAME.stm, or source to link as NAME.rs or NAME.c, or a header for that as NAME.h
    out: PathBuf,
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    force: Force,
}

#[derive(clap::Args)]
pub struct Choices {
    /// The dims that an input may have, such as in=1x20..100x10x1 [default: those declared]
    #[arg(long, value_name = "NAME=DIMS", value_parser = super::named_ranges)]
    pub input: Vec<(String, DimRanges)>,
    /// A variable to compute [default: the results that nothing consumes]
    #[arg(long, value_name = "NAME")]
    pub output: Vec<String>,
    /// Allow dims that are not those that the model declares
    #[arg(long)]
    pub resize: bool,
    /// How many plans an image keeps at once [default: 4]
    #[arg(long, value_name = "N")]
    pub plans: Option<u32>,
}

impl Choices {
    pub fn compile(&self, graph: &Graph) -> Result<ImageBuf> {
        let compiler = Compiler::new(graph).resize(self.resize);
        let compiler = self.plans.into_iter().fold(compiler, Compiler::plans);
        let compiler = self.output.iter().fold(compiler, Compiler::output);
        let compiler =
            self.input.iter().fold(compiler, |it, (name, dims)| it.input(name, dims.clone()));
        compiler.compile().map_err(|error| match error {
            CompileError::NotAsDeclared { .. } => anyhow!("{error}; --resize allows it"),
            CompileError::NoDims(_) | CompileError::Unsuitable { .. } => {
                anyhow!("{error}; --input NAME=DIMS sets the dims")
            }
            CompileError::Graph(error) => graph::advise(error),
            _ => error.into(),
        })
    }
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let Args { model, out: path, choices, force } = args;
    ensure!(!crate::file_kind::is_image(model), "{model:?} is compiled already; give the model");
    force.prepare(path, ImageBuf::format_of(path), [model.as_path()])?;
    let graph = graph::load(model)?;
    force.spare(path, &graph.model().data_files)?;
    let compiled = choices.compile(&graph)?;
    compiled.save(path).with_context(|| format!("{path:?}"))?;

    let image = compiled.image();
    super::inspect::print_ports(out, &image)?;
    let [flash, ram] = [image.bytes().len(), image.memory_bytes()].map(|it| HumanCount(it as u64));
    let dims = super::describe(&image, image.inputs().map(|port| port.sized_for()));
    Ok(writeln!(out, "the image takes {flash} bytes, and {ram} bytes of memory{dims}")?)
}
