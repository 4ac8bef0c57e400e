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
    graph::{Request, VariableKind},
    npy::{self, Entry, Format},
    ops::ExecTrace,
    random::Generator,
};

use crate::{
    file_kind,
    graph::{self, profile},
    image::run::Trial,
    numpy_input::{InflateLimit, explain},
    output::Force,
    real,
    terminal::warn,
};

#[derive(clap::Args)]
pub struct Args {
    /// A graph, or a compiled image
    #[arg(value_name = "GRAPH|IMAGE")]
    graph: PathBuf,
    /// Feed each array of this archive to the variable of its name
    #[arg(long, value_name = "IN.npz")]
    inputs: Option<PathBuf>,
    /// Feed one variable, in place of any array of that name in --inputs
    #[arg(long, value_name = "NAME=X.npy", value_parser = graph::named::<PathBuf>)]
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
    /// Quantise float inputs and dequantise results, where the model has scales for them
    #[arg(long)]
    real: bool,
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
    let conversion = if args.lossy { Conversion::Lossy } else { Conversion::Checked };
    let mut asked = HashSet::new();
    let wanted: Vec<&str> =
        args.output.iter().map(String::as_str).filter(|&it| asked.insert(it)).collect();
    match file_kind::is_image(&args.graph) {
        true => run_image(args, conversion, &wanted, out),
        false => run_graph(args, conversion, &wanted, out),
    }
}

fn run_graph(
    args: &Args,
    conversion: Conversion,
    wanted: &[&str],
    out: &mut impl Write,
) -> Result<()> {
    let graph = graph::load(&args.graph)?;
    if let Some(path) = &args.out {
        args.force.spare(path, &graph.model().data_files)?;
    }
    let mut request = Request::new();
    let given = graph.model().variables.iter().filter(|it| it.kind != VariableKind::Computed);
    let dtypes: HashMap<_, _> = given.filter_map(|it| Some((&*it.name, it.dtype?))).collect();
    let names: Vec<&str> = graph.model().placeholders().map(|it| &*it.name).collect();
    let mut inputs = read_inputs(args, &names)?;
    let quantization = |name: &str| graph.model().quantization(name);
    real::quantize(&mut inputs, args.real, |name| Some((*dtypes.get(name)?, quantization(name)?)))?;
    warn_of_conversions(&inputs, &dtypes, conversion);
    inputs.into_iter().for_each(|(name, array)| _ = request.feed(name, array));
    wanted.iter().for_each(|&name| _ = request.fetch(name));
    (request.resize, request.conversion) = (args.resize, conversion);
    (request.limits.iterations, request.limits.bytes) = (args.max_iterations, args.max_bytes);
    request.controls.trace = args.profile.then(|| ExecTrace::new(profile::CAPACITY));
    if let Some(seed) = args.seed {
        request.controls.generator = Generator::seeded(seed);
    }

    let outputs = graph.run(&mut request).map_err(graph::advise)?;
    let mut results: Vec<_> =
        outputs.into_iter().map(|output| (output.name, output.array)).collect();
    if args.real {
        real::dequantize(&mut results, quantization)?;
    }
    give(args, &results, out)?;
    if let Some(trace) = &request.controls.trace {
        profile::print(out, graph.model(), trace)?;
    }
    Ok(())
}

fn run_image(
    args: &Args,
    conversion: Conversion,
    wanted: &[&str],
    out: &mut impl Write,
) -> Result<()> {
    ensure!(!args.profile, "--profile is for graphs; `.ci/run board` measures an image");
    let trial = Trial::open(&args.graph, conversion, args.max_bytes)?;
    let mut inputs = read_inputs(args, &trial.input_names())?;
    real::quantize(&mut inputs, args.real, |name| trial.levels(name))?;
    warn_of_conversions(&inputs, &trial.input_dtypes(), conversion);
    let named: Vec<&str> = args.input.iter().map(|(name, _)| &**name).collect();
    let mut results = trial.run(&inputs, &named, wanted)?;
    if args.real {
        real::dequantize(&mut results, |name| Some(trial.levels(name)?.1))?;
    }
    give(args, &results, out)
}

fn warn_of_conversions(
    inputs: &[(String, NdArray)],
    dtypes: &HashMap<&str, DType>,
    conversion: Conversion,
) {
    for (name, array) in inputs {
        if let Some(&dtype) = dtypes.get(&**name).filter(|&&dtype| dtype != array.dtype()) {
            warn(format_args!("converting {name:?} from {} to {dtype}", array.dtype()));
            if conversion == Conversion::Lossy
                && let Err(loss) = array.check_conversion(dtype, Conversion::Checked)
            {
                warn(format_args!("{name:?}: {loss}"));
            }
        }
    }
}

/// Saves the results or prints them.
fn give(args: &Args, results: &[(String, NdArray)], out: &mut impl Write) -> Result<()> {
    if let Some(path) = &args.out {
        save(path, results)?;
    }
    if results.is_empty() {
        warn("the graph has no results; --output asks for a variable");
    }
    for (name, array) in results {
        writeln!(out, "{name:?}: {} {:?}", array.dtype(), array.dims())?;
        if args.out.is_none() {
            writeln!(out, "{array}")?;
        }
    }
    Ok(())
}

/// The arrays to feed. A later one replaces an earlier one of its name.
fn read_inputs(args: &Args, names: &[&str]) -> Result<Vec<(String, NdArray)>> {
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

fn save(path: &Path, results: &[(String, NdArray)]) -> Result<()> {
    let saved = match (Format::of_path(path), results) {
        (Some(Format::Npy), [(_, only)]) => npy::save(path, only),
        (Some(Format::Npy), all) => {
            bail!("{path:?} can hold one array, not {}; use .npz", all.len())
        }
        (_, all) => npy::save_npz(path, all.iter().map(|(name, array)| (name, array))),
    };
    saved.map_err(|error| explain(path, error))
}
