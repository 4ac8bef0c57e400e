//! `shapetrie compile`, and `run`, `inspect` and `size` on images.

use std::{fs, process::Command};

use serde_json::{Value, json};
use shapetrie::{DType, NdArray, graph::GraphBuilder, npy, ops::Args, runtime::STACK_BYTES};
use tempfile::TempDir;

use crate::{MODELS, REGISTRY, assert_says, wave};

/// A folder to run in, which starts with the example model and `m.stm`, its image for 1 to 8 rows.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for name in ["moons.fb", "points.npy"] {
            fs::copy(format!("{MODELS}/{name}"), folder.path(name)).unwrap();
        }
        folder.run("compile moons.fb m.stm --input x=1..8x2").unwrap();
        folder
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    /// What a command prints on stdout if it succeeds, and else on stderr.
    fn run(&self, line: &str) -> Result<String, String> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shapetrie"));
        let done = command.args(line.split(' ')).current_dir(&self.0).output().unwrap();
        let [stdout, stderr] = [done.stdout, done.stderr].map(|it| String::from_utf8(it).unwrap());
        assert!(!(stdout.clone() + &stderr).contains('\u{1b}') && !stderr.contains("panicked"));
        if done.status.success() { Ok(stdout) } else { Err(stderr) }
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(line).unwrap()).unwrap()
    }
}

#[test]
fn an_image_is_known_by_its_contents_and_runs_as_its_graph_does() {
    let folder = Folder::new();
    fs::copy(folder.path("m.stm"), folder.path("m.bin")).unwrap();
    let points = npy::load(folder.path("points.npy")).unwrap();
    npy::save_npz(folder.path("in.npz"), [("x", &points), ("label", &points)]).unwrap();
    folder.run("run moons.fb --input x=points.npy --out graph.npy").unwrap();
    folder.run("run m.bin --inputs in.npz --output probabilities --out image.npy").unwrap();
    let [graph, image] = ["graph.npy", "image.npy"].map(|it| npy::load(folder.path(it)).unwrap());
    assert_eq!(graph.dims(), image.dims());
    let mut pairs = graph.iter::<f32>().unwrap().zip(image.iter::<f32>().unwrap());
    assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-6));
    assert_says(
        folder.run("run m.stm --input x=points.npy").unwrap(),
        &["\"probabilities\": float32"],
    );
}

#[test]
fn inspect_shows_ports_steps_and_memory() {
    let folder = Folder::new();
    let text = folder.run("inspect m.stm").unwrap();
    assert_says(text, &["input 0: \"x\" float32 [1..8x2]", "2 SOFTMAX_F32", "\"x\" [8, 2]"]);
    let facts = folder.json("inspect m.stm --json");
    assert_eq!(facts["bytes"], fs::metadata(folder.path("m.stm")).unwrap().len());
    assert_eq!(facts["inputs"][0]["dims"], json!([[1, 8], [2, 2]]));
    assert_eq!(facts["kernels"], json!(["SMALL_PRODUCT_F32", "SOFTMAX_F32"]));
}

#[test]
fn size_accounts_for_all_ram() {
    let folder = Folder::new();
    let sizes = folder.json("size m.stm --json");
    let of = |name: &str| sizes[format!("{name}_bytes")].as_u64().unwrap();
    assert_eq!(of("workspace"), 4 * 8 * (2 + 16));
    assert_eq!(
        of("memory"),
        ["workspace", "state", "plan", "interner"].map(of).iter().sum::<u64>()
    );
    assert_eq!(of("total"), of("memory") + of("stack"));
    assert!((2048..STACK_BYTES as u64).contains(&of("stack")));
    assert_eq!(folder.json("inspect m.stm --json")["memory_bytes"], of("memory"));
    assert_eq!(folder.json("size m.stm --input x=2..3x2 --json")["workspace_bytes"], 4 * 3 * 18);

    let of_graph = folder.json("size moons.fb --input x=1..8x2 --json");
    assert_eq!(of_graph["image"], sizes);
    assert!(of_graph["heap_bytes"].as_u64().unwrap() > of_graph["plan_bytes"].as_u64().unwrap());
}

#[test]
fn size_draws_the_workspace() {
    let folder = Folder::new();
    let svg = folder.run("size m.stm --svg").unwrap();
    assert_says(
        &svg,
        &["<svg", "PRODUCT_F32", "x float32 [8, 2]: 64 bytes", "peak: 576 bytes", "</svg>"],
    );
    assert_eq!(folder.run("size --svg m.stm").unwrap(), svg);
    assert_says(
        folder.run("size moons.fb --input x=1..8x2 --svg map.svg").unwrap(),
        &["total RAM"],
    );
    assert_eq!(fs::read_to_string(folder.path("map.svg")).unwrap(), svg);
    assert_says(folder.run("size m.stm --svg moons.fb").unwrap_err(), &[".svg"]);
}

#[test]
fn mistakes_are_named_and_write_nothing() {
    let folder = Folder::new();
    npy::save(folder.path("nine.npy"), &wave(&[9, 2])).unwrap();
    npy::save(folder.path("huge.npy"), &NdArray::full(&[1, 2], 1e300).unwrap()).unwrap();
    let mut bytes = fs::read(folder.path("m.stm")).unwrap();
    fs::write(folder.path("short.stm"), &bytes[..300]).unwrap();
    bytes[400] ^= 4;
    fs::write(folder.path("flipped.stm"), &bytes).unwrap();
    fs::write(folder.path("text.stm"), "not an image").unwrap();
    let files = || fs::read_dir(folder.path("")).unwrap().count();
    let before = files();
    for (line, part) in [
        ("compile moons.fb out.stm --input x=8..1x2", "ends before"),
        ("compile moons.fb out.stm --input x=1x3", "--resize"),
        ("compile moons.fb out.stm --input x=1x3 --resize", "matmul"),
        ("compile moons.fb out.stm --input y=1", "\"x\""),
        ("compile moons.fb out.stm --output y", "\"probabilities\""),
        ("compile moons.fb out.npz", ".stm"),
        ("compile moons.fb moons.fb", ".stm"),
        ("compile m.stm out.stm", "compiled already"),
        ("compile points.npy out.stm", "NumPy"),
        ("run m.stm --input x=nine.npy --out out.npz", "a dim of 9, and 1..8 is available"),
        ("run m.stm --input x=huge.npy", "--lossy"),
        ("run m.stm --input y=points.npy", "no input \"y\""),
        ("run m.stm", "missing input \"x\""),
        ("run m.stm --input x=points.npy --output y", "no output \"y\""),
        ("run m.stm --input x=points.npy --max-bytes 100", "and 100 are available"),
        ("run m.stm --input x=points.npy --profile", "--profile"),
        ("size m.stm --input x=1..9x2", "a dim of 9, and 1..8 is available"),
        ("size m.stm --host", "graphs"),
        ("inspect m.stm --dot", "--svg"),
        ("convert m.stm out.fb", "image"),
        ("inspect short.stm", "cut short"),
        ("size flipped.stm", "damaged"),
        ("run text.stm", "not a compiled image"),
    ] {
        assert_says(folder.run(line).expect_err(line), &[part]);
    }
    assert_eq!(files(), before);
}

#[test]
fn a_graph_with_no_image_is_still_sized() {
    let (folder, mut builder) = (Folder::new(), GraphBuilder::new(&REGISTRY));
    let x = builder.placeholder("a=\u{1b}[2J", DType::F32, &[4]);
    let y = builder.op_with("dropout", [x], Args::new().with_floats([0.5]).with_ints([0]));
    builder.name(y, "y");
    builder.finish().unwrap().save(folder.path("random.fb")).unwrap();
    assert_says(folder.run("compile random.fb out.stm").unwrap_err(), &["1 node", "dropout"]);
    assert_says(folder.run("size random.fb").unwrap(), &["no image", "dropout", "heap"]);
    assert_eq!(folder.json("size random.fb --input a=\u{1b}[2J=4 --json")["image"], Value::Null);
    assert_says(folder.run("size random.fb --svg").unwrap_err(), &["dropout"]);
}
