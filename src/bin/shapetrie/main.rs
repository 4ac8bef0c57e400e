//! The `shapetrie` command.

mod convert;
mod inspect;
mod numpy_input;
mod replay;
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
    /// Show how big an arena a trace needs, and the Rust declaration for it
    Size(size::Args),
    /// Show the names, shapes and values of the arrays in a NumPy file
    Inspect(inspect::Args),
    /// Rewrite a NumPy file little-endian, row-major, aligned and uncompressed, ready for flash
    Convert(convert::Args),
}

fn main() -> ExitCode {
    let out = &mut io::stdout().lock();
    let outcome = match Command::parse() {
        Command::Replay(args) => replay::run(&args, out),
        Command::Size(args) => size::run(&args, out),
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
