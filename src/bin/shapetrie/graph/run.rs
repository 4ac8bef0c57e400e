//! `shapetrie run`.

use std::{
    collections::{HashMap, HashSet},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};
use shapetrie::{
    DType, NdArray,
    array::Conversion,
    graph::{Graph, Outputs, Request, VariableKind},
    npy::{self, Entry, Format},
    ops::ExecTrace,
    random::Generator,
};

use super::profile;
use crate::{
    file_kind,
    numpy_input::{InflateLimit, explain},
    output::Force,
    terminal::warn,
};

#[derive(clap::Args)]
pub struct Args {
    /// A SameDiff FlatGraph file
    graph: PathBuf,
    /// Feed each array of this archive to the variable of its name
    #[arg(long, value_name = "IN.npz")]
    inputs: Option<PathBuf>,
    /// Feed one variable, in place of any array of that name in --inputs
    #[arg(long, value_name = "NAME=X.npy", value_parser = super::named::<PathBuf>)]
    input: Vec<(String, PathBuf)>,
    /// Ask for a variable [default: the results that nothing consumes]
    #[arg(long, value_name = "NAME")]
    output: Vec<String>,
    /// Save the results by name instead of printing their values
    #[arg(long, value_name = "RESULT.npz")]
    out: Option<PathBuf>,
    /// Allow inputs whose dims are not those that the graph declares
    #[arg(long)]
    resize: bool,
    /// Convert inputs to their declared dtypes even if that changes integers, overflows or drops
    /// fractions
    #[arg(long)]
    lossy: bool,
    /// Show the time that each node took
    #[arg(long)]
    profile: bool,
    /// Seed the random ops [default: the clock]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<i64>,
    /// The most iterations that all loops together may take
    #[arg(long, value_name = "N", default_value_t = shapetrie::graph::Limits::default().iterations)]
    max_iterations: u64,
    /// The most bytes of arrays that may be alive at once
    #[arg(long, value_name = "BYTES", default_value_t = shapetrie::graph::Limits::default().bytes)]
    max_bytes: usize,
    #[command(flatten)]
    limits: InflateLimit,
    #[command(flatten)]
    force: Force,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    if let Some(path) = &args.out {
        let is_mistaken = path == "-" || file_kind::is_graph(path);
        ensure!(!is_mistaken, "--out {path:?} cannot take the results; name an .npz or .npy file");
        let inputs =
            args.input.iter().map(|(_, path)| path).chain(&args.inputs).chain([&args.graph]);
        let format = Format::of_path(path).unwrap_or(Format::Npz);
        args.force.prepare(path, format.extension(), inputs.map(PathBuf::as_path))?;
    }
    let graph = super::load(&args.graph)?;
    let mut request = Request::new();
    let given = graph.model().variables.iter().filter(|it| it.kind != VariableKind::Computed);
    let dtypes: HashMap<&str, DType> =
        given.filter_map(|it| Some((&*it.name, it.dtype?))).collect();
    for (name, array) in read_inputs(args, &graph)? {
        if let Some(dtype) = dtypes.get(&*name).filter(|&&dtype| dtype != array.dtype()) {
            warn(format_args!("converting {name:?} from {} to {dtype}", array.dtype()));
            if args.lossy
                && let Err(loss) = array.check_conversion(*dtype, Conversion::Checked)
            {
                warn(format_args!("{name:?}: {loss}"));
            }
        }
        request.feed(name, array);
    }
    request.resize = args.resize;
    request.conversion = if args.lossy { Conversion::Lossy } else { Conversion::Checked };
    let mut asked = HashSet::new();
    for name in args.output.iter().filter(|&name| asked.insert(name)) {
        request.fetch(name);
    }
    (request.limits.iterations, request.limits.bytes) = (args.max_iterations, args.max_bytes);
    request.controls.trace = args.profile.then(|| ExecTrace::new(profile::CAPACITY));
    if let Some(seed) = args.seed {
        request.controls.generator = Generator::seeded(seed);
    }

    let outputs = graph.run(&mut request).map_err(super::advise)?;
    if let Some(path) = &args.out {
        save(path, &outputs)?;
    }
    if outputs.is_empty() {
        warn("the graph has no results; --output asks for a variable");
    }
    for output in &outputs {
        writeln!(out, "{:?}: {} {:?}", output.name, output.array.dtype(), output.array.dims())?;
        if args.out.is_none() {
            writeln!(out, "{}", output.array)?;
        }
    }
    if let Some(trace) = &request.controls.trace {
        profile::print(out, graph.model(), trace)?;
    }
    Ok(())
}

/// The arrays to feed. A later one replaces an earlier one of its name.
fn read_inputs(args: &Args, graph: &Graph) -> Result<Vec<(String, NdArray)>> {
    let entries = |path: &Path, is_replaced: &dyn Fn(&str) -> bool| {
        let mut reader = args.limits.open(path)?;
        let matters = |entry: &Result<_, npy::Error>| {
            !entry.as_ref().is_err_and(|error| error.member().is_some_and(is_replaced))
        };
        let entries = reader.entries().filter(matters).collect::<Result<Vec<Entry>, _>>();
        entries.map_err(|error| explain(path, error))
    };
    let mut inputs = Vec::new();
    if let Some(path) = &args.inputs {
        for entry in entries(path, &|name| args.input.iter().any(|(own, _)| own == name))? {
            let Some(name) = entry.name else {
                let names: Vec<_> = graph.model().placeholders().map(|it| &it.name).collect();
                bail!(
                    "{path:?} does not name its array; use --input NAME=FILE with one of {names:?}"
                );
            };
            inputs.push((name, entry.array));
        }
    }
    let mut given = HashSet::new();
    for (name, path) in &args.input {
        ensure!(given.insert(name), "--input gives {name:?} twice");
        let mut entries = entries(path, &|_| false)?;
        ensure!(
            entries.len() == 1,
            "{path:?} holds {} arrays, but --input takes one",
            entries.len()
        );
        inputs.push((name.clone(), entries.remove(0).array));
    }
    Ok(inputs)
}

fn save(path: &Path, outputs: &Outputs) -> Result<()> {
    let saved = match (Format::of_path(path), &**outputs) {
        (Some(Format::Npy), [only]) => npy::save(path, &only.array),
        (Some(Format::Npy), all) => {
            bail!("{path:?} can hold one array, not {}; use .npz", all.len())
        }
        (_, all) => npy::save_npz(path, all.iter().map(|output| (&output.name, &output.array))),
    };
    saved.map_err(|error| explain(path, error))
}
