//! Compiles the model into source code for `main.rs`, whenever it changes.

use std::{env, error::Error, fs, path::Path};

use shapetrie::{
    compile::Compiler,
    graph::{Graph, Model},
    ops::Registry,
};

const MODEL: &str = "../../models/waves.tflite";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={MODEL}");
    let graph = Graph::new(Model::read(&fs::read(MODEL)?.into())?, &Registry::standard())?;
    let image = Compiler::new(&graph).input("wave", "1x64..256x1x1".parse()?).compile()?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("waves.rs"), image.to_rust())?;

    // The linker script of cortex-m-rt.
    println!("cargo::rustc-link-arg=-Tlink.x");
    Ok(())
}
