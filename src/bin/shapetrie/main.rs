//! The `shapetrie` command.

mod convert;
mod file_kind;
mod graph;
mod heap;
mod image;
mod inspect;
mod numpy_input;
mod output;
mod real;
mod replay;
mod run;
mod size;
mod terminal;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::Parser;

/// Tensor shapes, interned in fixed memory.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Intern a trace of shapes, verify each handle, and report hits, memory and speed
    Replay(replay::Args),
    /// Show how big an arena a trace needs, or how much memory a graph or an image needs
    Size(size::Args),
    /// Compile a model into an image that runs with no heap, or into Rust or C source for one
    Compile(image::compile::Args),
    /// Run a graph or a compiled image on NumPy inputs
    Run(run::Args),
    /// List the ops that graphs can use
    Ops(graph::ops::Args),
    /// Show the arrays of a NumPy file, or the inputs, outputs and ops of a graph or an image
    Inspect(inspect::Args),
    /// Rewrite a NumPy file or a graph little-endian and aligned, ready for flash
    Convert(convert::Args),
}

fn main() -> ExitCode {
    let out = &mut io::stdout().lock();
    let outcome = match Command::parse() {
        Command::Replay(args) => replay::run(&args, out),
        Command::Size(args) => size::run(&args, out),
        Command::Compile(args) => image::compile::run(&args, out),
        Command::Run(args) => run::run(&args, out),
        Command::Ops(args) => graph::ops::run(&args, out),
        Command::Inspect(args) => inspect::run(&args, out),
        Command::Convert(args) => convert::run(&args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has seen enough, as with `| head`.
        Err(error)
            if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
