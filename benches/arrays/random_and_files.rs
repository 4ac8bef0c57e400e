//! A Philox fill beside NumPy's, and reading a large npy file beside ndarray-npy.

use std::{env, fs, hint::black_box, path::PathBuf, process::Command, time::Instant};

use anyhow::{Context, Result, ensure};
use shapetrie::{DType, NdArray, npy, random::Generator};

use crate::race::Options;

const FILL: &str = "Philox f32 fill, per value";
const READ: &str = "read a 400 MB npy";

pub fn run(options: &Options) -> Result<()> {
    if options.wants(FILL) {
        philox_fill(options)?;
    }
    if options.wants(READ) {
        large_read(options)?;
    }
    Ok(())
}

/// The seconds that `work` takes, without dropping what it makes.
fn seconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    let _made = black_box(work()?);
    Ok(start.elapsed().as_secs_f64())
}

fn philox_fill(options: &Options) -> Result<()> {
    const LEN: i64 = 1 << 20;
    const ROUNDS: usize = 100;

    let (mut array, mut generator) = (NdArray::zeros(DType::F32, &[LEN])?, Generator::seeded(119));
    let mut ours = f64::INFINITY;
    for _ in 0..ROUNDS {
        let (from, to) = black_box((0_f32, 1_f32));
        ours = ours.min(seconds(|| Ok(array.fill_uniform(&mut generator, from, to)?))?);
    }

    let numpy = || {
        let output = Command::new(python())
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/arrays/numpy_philox.py"))
            .args([LEN.to_string(), ROUNDS.to_string()])
            .output();
        let printed = String::from_utf8(output.ok()?.stdout).ok()?;
        let (version, seconds) = printed.trim().split_once(' ')?;
        Some((format!("NumPy {version}"), seconds.parse().ok()?))
    };
    let each = |seconds| 1e9 * seconds / LEN as f64;
    let mut figures = vec![("shapetrie", each(ours))];
    let peer = numpy();
    match &peer {
        Some((name, seconds)) => figures.push((name, each(*seconds))),
        None => eprintln!("NumPy was not run: set PYTHON to an interpreter that has it"),
    }
    options.report(FILL, "ns", &figures);
    Ok(())
}

/// `PYTHON`, or else the interpreter that `.ci/run numpy` installs, or else the system's.
fn python() -> PathBuf {
    let installed =
        PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../.tools/numpy/bin/python"));
    let fallback = if installed.exists() { installed } else { "python3".into() };
    env::var_os("PYTHON").map_or(fallback, PathBuf::from)
}

fn large_read(options: &Options) -> Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    let written = NdArray::from_fn(&[10_000, 10_000], |place| place as f32)?;
    npy::write(file.as_file(), &written)?;
    let ours = || Ok(npy::load(&file)?);
    let theirs = || Ok(ndarray_npy::read_npy::<_, ndarray::ArrayD<f32>>(&file)?);
    ensure!(ours()?.as_slice::<f32>()? == written.as_slice::<f32>()?, "we read other values");
    ensure!(theirs()?.as_slice() == written.as_slice().ok(), "ndarray-npy read other values");
    drop(written);

    let mut fastest = [f64::INFINITY; 2];
    for _ in 0..7 {
        fastest = [fastest[0].min(seconds(ours)?), fastest[1].min(seconds(theirs)?)];
    }
    let named = |[ours, theirs]: [f64; 2]| [("shapetrie", ours), ("ndarray-npy", theirs)];
    options.report(READ, "ms", &named(fastest.map(|seconds| 1e3 * seconds)));
    if cfg!(target_os = "linux") {
        let peaks = named([peak_mb(ours)?, peak_mb(theirs)?]);
        options.report(&format!("{READ}, peak memory"), "MB", &peaks);
    }
    Ok(())
}

/// How far `work` raises the process's peak resident memory above what is resident now.
fn peak_mb<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let peak = || -> Result<f64> {
        let status = fs::read_to_string("/proc/self/status")?;
        let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        Ok(kib.context("no VmHWM in the process status")?.trim().parse::<f64>()? * 1024e-6)
    };
    // Linux's request to restart the peak from the present.
    fs::write("/proc/self/clear_refs", "5")?;
    let before = peak()?;
    let _made = black_box(work()?);
    Ok(peak()? - before)
}
