//! Whole graphs beside tract, in one process: `cargo bench --bench graphs -- [--json]`.
//!
//! The corpus models come from `$SHAPETRIE_CORPUS`. `with_onnxruntime.py` adds onnxruntime, and
//! `docs/graph-performance.md` has the method and the figures.

mod memory;
mod onnx;
mod onnxruntime;
mod report;
mod scaling;
mod subjects;
mod timing;
mod transformer;
mod workload;

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::{onnxruntime::Runtime, report::Report, subjects::Subject, workload::Workload};

#[derive(Parser)]
#[command(about = "Times whole graphs beside tract")]
struct Options {
    /// Run only the rows whose model's name contains this.
    #[arg(default_value = "")]
    filter: String,
    /// Print a line of JSON for each result.
    #[arg(long)]
    json: bool,
    /// Time onnxruntime too, from this shared library.
    #[arg(long, value_name = "LIBRARY")]
    onnxruntime: Option<PathBuf>,
    /// Be one of the processes that the two-thread row is compared with.
    #[arg(long, hide = true)]
    worker: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// The model and batch that are run on two threads.
const SCALED: (&str, i64) = ("lenet", 64);

fn main() -> Result<()> {
    let options = Options::parse();
    let corpus = env::var_os("SHAPETRIE_CORPUS").filter(|it| !it.is_empty()).map(from_root);
    let is_wanted = |model: &str| model.contains(&options.filter);
    let report = Report { is_json: options.json };
    if let (true, Some(corpus)) = (options.worker, &corpus) {
        return scaling::work(&Workload::from_corpus(corpus, SCALED)?);
    }

    let mut workloads = Vec::new();
    if let Some(corpus) = &corpus {
        for case in workload::CORPUS_CASES.into_iter().filter(|case| is_wanted(case.0)) {
            workloads.push(Workload::from_corpus(corpus, case)?);
        }
    } else {
        let models = "mlp_moon, mlp_mnist, lenet and the two-thread row";
        eprintln!("SHAPETRIE_CORPUS is not set, so {models} are left out");
    }
    if is_wanted(transformer::NAME) {
        workloads.push(transformer::workload()?);
    }
    let has_more = is_wanted(memory::NAME) || corpus.is_some() && is_wanted(scaling::NAME);
    ensure!(has_more || !workloads.is_empty(), "no row's name contains {:?}", options.filter);

    let one_thread = timing::pool(1)?;
    one_thread.install(|| {
        let load = |path| Runtime::load(&from_root(path)).context("cannot load onnxruntime");
        let onnxruntime = options.onnxruntime.as_ref().map(load).transpose()?;
        workloads.iter().try_for_each(|workload| race(workload, onnxruntime, report))
    })?;
    if let Some(corpus) = corpus.filter(|_| is_wanted(scaling::NAME)) {
        scaling::compare(&Workload::from_corpus(&corpus, SCALED)?, report)?;
    }
    if is_wanted(memory::NAME) {
        one_thread.install(|| memory::watch(report))?;
    }
    Ok(())
}

/// Cargo runs this in its package's folder, but its user is in the repository's.
fn from_root(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// Times us and every set-up of each peer in turns, and reports each peer's fastest.
fn race(workload: &Workload, onnxruntime: Option<Runtime>, report: Report) -> Result<()> {
    let mut subjects = vec![Subject::shapetrie(workload)?];
    subjects.extend(Subject::tract(workload)?);
    if let Some(runtime) = onnxruntime {
        subjects.extend(Subject::onnxruntime(workload, runtime)?);
    }
    let times = timing::medians(&mut subjects, workload.inputs.len());
    report.time(workload, "shapetrie", times[0], "");
    for peer in ["tract", "onnxruntime"] {
        let setups = subjects.iter().zip(&times).filter(|(subject, _)| subject.runtime == peer);
        if let Some((fastest, &time)) = setups.min_by(|a, b| a.1.total_cmp(b.1)) {
            let note = format!("{}; shapetrie takes {:.2} of it", fastest.setup, times[0] / time);
            report.time(workload, peer, time, &note);
        }
    }
    Ok(())
}
