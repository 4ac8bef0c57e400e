//! The host's half of the firmware checks.

mod call_graph;
mod frames;
mod image;
mod runtime_stack;

// The boards' own code.
#[path = "../../src/draws.rs"]
#[expect(dead_code)]
mod draws;
#[path = "../../src/memory.rs"]
mod memory;
#[path = "../../src/pattern.rs"]
#[expect(dead_code)]
mod pattern;
#[path = "../../src/script.rs"]
mod script;

use std::{env, fs, io};

use anyhow::{Context, Result, bail, ensure};
use call_graph::CallGraph;
use object::{Object, ObjectSegment};
use shapetrie::{ir::kernel, runtime::stack_bytes};

const USAGE: &str = "usage: host image FILE            write an arena for a board to attach to
       host draws FILE            write random values for a board to compare
       host decode ELF            print the defmt frames on standard input
       host flash ELF BASE LIMIT  print the flash that ELF takes beyond BASE
       host image-size ELF LIMIT  print all the flash that ELF takes
       host recursion ASM         fail if the call graph may have a cycle
       host stack ASM LIMIT       print the most stack that `firmware::calls` can take
       host runtime-stack ASM     check `runtime::stack_bytes` against `every_kernel`";

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["image", file] => Ok(fs::write(file, image::build()?)?),
        ["draws", file] => {
            let mut bytes = Vec::new();
            draws::emit_all(&mut |_, _, values| bytes.extend(values));
            Ok(fs::write(file, bytes)?)
        }
        ["decode", elf] => frames::print(&read(elf)?, io::stdin()),
        ["flash", elf, base, limit] => report("flash, bytes", flash(elf)? - flash(base)?, limit),
        ["image-size", elf, limit] => report("flash, bytes", flash(elf)?, limit),
        ["recursion", assembly] => {
            let functions = CallGraph::parse(&String::from_utf8(read(assembly)?)?).check()?;
            println!("no recursion among {functions} functions");
            Ok(())
        }
        ["stack", assembly, limit] => {
            let assembly = String::from_utf8(read(assembly)?)?;
            let bound = CallGraph::parse(&assembly).stack_bound("firmware::calls::")?;
            report("most stack on any path, bytes", bound, limit)
        }
        ["runtime-stack", assembly] => {
            let assembly = String::from_utf8(read(assembly)?)?;
            let graph = CallGraph::parse(&assembly);
            let mut kernels = kernel::ALL.to_vec();
            kernels.sort_by_key(|kernel| stack_bytes(&[kernel]));
            for alike in kernels.chunk_by(|a, b| stack_bytes(&[a]) == stack_bytes(&[b])) {
                let bound = runtime_stack::bound(&graph, "every_kernel::call_all", alike)?;
                let what = format!("most stack with {} of the kernels, bytes", alike.len());
                report(&what, bound, &stack_bytes(alike).to_string())?;
            }
            Ok(())
        }
        _ => bail!(USAGE),
    }
}

fn read(path: &str) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {path}"))
}

/// The bytes that are loaded from the file: code, constants and initial data.
fn flash(elf: &str) -> Result<u64> {
    let bytes = read(elf)?;
    Ok(object::File::parse(&*bytes)?.segments().map(|segment| segment.file_range().1).sum())
}

fn report(what: &str, figure: u64, limit: &str) -> Result<()> {
    println!("{what}: {figure} (at most {limit})");
    ensure!(figure <= limit.parse()?, "the figure is over its limit");
    Ok(())
}
