//! `shapetrie run`, `ops`, and `inspect`, `size` and `convert` on graphs.

use std::{fs, io::Cursor, path::Path, process::Command};

use serde_json::{Value, json};
use shapetrie::{
    DType::{F32, F64, I32},
    NdArray,
    graph::{Model, OpRef},
    npy::{self, NpzWriter},
    ops::{Args, OpClass},
};
use tempfile::TempDir;

use crate::{assert_says, model, scalar, wave};

/// A folder to run in, which starts with the example model and its points.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for name in ["moons.fb", "points.npy"] {
            let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/models").join(name);
            fs::copy(source, folder.path(name)).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    /// Whether a command succeeds, and its stdout and stderr.
    fn outcome(&self, line: &str) -> (bool, String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shapetrie"));
        let done = command.args(line.split(' ')).current_dir(&self.0).output().unwrap();
        let [stdout, stderr] = [done.stdout, done.stderr].map(|it| String::from_utf8(it).unwrap());
        assert!(!(stdout.clone() + &stderr).contains('\u{1b}') && !stderr.contains("panicked"));
        (done.status.success(), stdout, stderr)
    }

    /// What a command prints on stdout if it succeeds, and else on stderr.
    fn run(&self, line: &str) -> Result<String, String> {
        let (is_ok, stdout, stderr) = self.outcome(line);
        if is_ok { Ok(stdout) } else { Err(stderr) }
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(line).unwrap()).unwrap()
    }

    fn saved(&self, name: &str) -> Vec<(String, NdArray)> {
        npy::load_all(self.path(name))
            .unwrap()
            .into_iter()
            .map(|it| (it.name.unwrap(), it.array))
            .collect()
    }
}

/// "y" with a loss whose op is unknown.
fn with_unknown_loss() -> Model {
    let mut model = model(F32, |builder, x| {
        let (y, label) = (builder.op("neg", [x]), builder.open_placeholder("label", F32));
        builder.op("add", [y, label]);
        y
    });
    model.nodes[1].op = OpRef::new(OpClass::CUSTOM, 1, "hinge_loss");
    model
}

#[test]
fn the_example_model_classifies_its_points() {
    let folder = Folder::new();
    let printed = folder.run("run moons.fb --input x=points.npy").unwrap();
    assert!(printed.starts_with("\"probabilities\": float32 [4, 2]\n[["), "{printed}");

    let points = npy::load(folder.path("points.npy")).unwrap().cast(F64).unwrap();
    npy::save_npz(folder.path("in.npz"), [("x", &points)]).unwrap();
    folder.run("run moons.fb --inputs in.npz --output probabilities --output logits --output logits --out out.npz").unwrap();
    let [(name, probabilities), (other, _)] = &folder.saved("out.npz")[..] else { panic!() };
    assert_eq!([name, other], ["probabilities", "logits"]);
    for (point, class) in (0..).zip([0, 0, 1, 1]) {
        assert!(probabilities.get::<f32>(&[point, class]).unwrap() > 0.9);
    }
    assert_says(
        folder.run("run moons.fb --inputs in.npz --profile").unwrap(),
        &["matmul", "[4, 2] [2, 16] -> [4, 16]"],
    );
}

#[test]
fn mistakes_say_what_would_be_right_and_write_nothing() {
    let folder = Folder::new();
    npy::save(folder.path("wide.npy"), &wave(&[1, 3])).unwrap();
    for (arguments, parts) in [
        ("--seed 1", &["missing inputs: \"x\""][..]),
        ("--input y=points.npy", &["\"y\"", "the inputs are: \"x\""]),
        ("--input x=points.npy --output probs", &["\"probs\"", "\"probabilities\""]),
        ("--input x=points.npy --input x=points.npy", &["twice"]),
        ("--input x=absent.npy", &["absent.npy"]),
        ("--input points.npy", &["NAME=X.npy"]),
        ("--inputs points.npy", &["--input NAME=FILE", "\"x\""]),
        ("--input x=wide.npy --resize", &["matmul_", "[1, 3]", "[2, 16]"]),
        ("--input x=points.npy --max-bytes 100", &["limit of 100"]),
    ] {
        assert_says(
            folder.run(&format!("run moons.fb --out out.npz {arguments}")).unwrap_err(),
            parts,
        );
        assert!(!folder.path("out.npz").exists());
    }
}

#[test]
fn containers_and_damaged_files_are_refused_by_every_command() {
    let folder = Folder::new();
    let file = fs::read(folder.path("moons.fb")).unwrap();
    let mut archive = NpzWriter::new(Cursor::new(Vec::new()));
    archive.add("sdnb", &scalar(0_u8)).unwrap();
    let mut archive = archive.finish().unwrap().into_inner();
    archive[30..38].copy_from_slice(b"mod.sdnb");
    for (contents, cause) in
        [(&archive[..], ".sdz"), (b"SDNB\0\0\0\x01", "SDNB"), (&file[..200], "truncated")]
    {
        fs::write(folder.path("saved"), contents).unwrap();
        for line in [
            "run saved",
            "inspect saved",
            "inspect saved --dot",
            "size saved",
            "convert saved out.fb",
        ] {
            assert_says(folder.run(line).unwrap_err(), &["\"saved\"", cause]);
        }
        assert!(!folder.path("out.fb").exists());
    }
}

#[test]
fn results_replace_an_input_only_by_force() {
    let folder = Folder::new();
    let points = npy::load(folder.path("points.npy")).unwrap();
    npy::save_npz(folder.path("in.npz"), [("x", &points)]).unwrap();
    for (input, file) in [("--input x=points.npy", "points.npy"), ("--inputs in.npz", "in.npz")] {
        let line = format!("run moons.fb {input} --out ./{file}");
        assert_says(folder.run(&line).unwrap_err(), &[file, "--force"]);
        assert_eq!(npy::load(folder.path(file)).unwrap(), points);
        folder.run(&format!("{line} --force")).unwrap();
        assert_ne!(npy::load(folder.path(file)).unwrap(), points);
    }
}

#[test]
fn nothing_is_written_under_the_extension_of_another_format() {
    let folder = Folder::new();
    for name in ["out.json", "out.CSV", "out.sdz", "out.onnx", "out.stm"] {
        for command in ["run moons.fb --input x=points.npy --out", "convert moons.fb"] {
            assert_says(folder.run(&format!("{command} {name} --force")).unwrap_err(), &[name]);
            assert!(!folder.path(name).exists());
        }
    }
    assert!(with_unknown_loss().save(folder.path("graph.npz")).is_err());
}

#[test]
fn results_never_replace_a_graph() {
    let folder = Folder::new();
    let graph = fs::read(folder.path("moons.fb")).unwrap();
    fs::write(folder.path("model"), &graph).unwrap();
    for out in ["moons.fb", "model", "-"] {
        let refusal = folder.run(&format!("run moons.fb --input x=points.npy --out {out}"));
        assert_says(refusal.unwrap_err(), &[out, ".npz"]);
        assert_eq!(fs::read(folder.path(out)).ok(), (out != "-").then(|| graph.clone()));
    }
}

#[test]
fn another_kind_of_file_is_named_for_what_it_is() {
    let folder = Folder::new();
    npy::save_npz(folder.path("in.npz"), [("x", &wave(&[1]))]).unwrap();
    let trace = "{\"dtype\":\"float32\",\"shape\":[2]}\n";
    fs::write(folder.path("trace"), trace).unwrap();
    let wide = "\u{feff}".chars().chain(trace.chars()).flat_map(|it| u32::from(it).to_le_bytes());
    fs::write(folder.path("wide"), wide.collect::<Vec<_>>()).unwrap();
    fs::write(folder.path("twin.onnx"), b"\x08\x07\x12\x07pytorch").unwrap();
    for (line, cause) in [
        ("run points.npy", "is a NumPy file"),
        ("inspect in.npz --dot", "is a NumPy archive"),
        ("size trace --input x=1", "is JSON text"),
        ("size trace --host", "are for graphs"),
        ("size wide", "UTF-8"),
        ("run twin.onnx", "ONNX"),
        ("inspect twin.onnx", "ONNX"),
        ("size twin.onnx", "ONNX"),
        ("convert twin.onnx out.fb", "ONNX"),
        ("convert absent out.fb", "\"absent\": cannot read"),
    ] {
        assert_says(folder.run(line).unwrap_err(), &[cause]);
    }
}

#[test]
fn a_lossy_run_warns_of_values_that_an_input_cannot_hold() {
    let folder = Folder::new();
    model(I32, |it, x| it.op("neg", [x])).save(folder.path("ints.fb")).unwrap();
    for (value, is_lost) in [(2, false), ((1_i64 << 32) + 2, true)] {
        npy::save(folder.path("x.npy"), &scalar(value)).unwrap();
        let (is_ok, _, warnings) = folder.outcome("run ints.fb --input x=x.npy --lossy");
        assert!(is_ok && warnings.contains("from int64 to int32"), "{warnings}");
        assert_eq!(warnings.contains("4294967298, which int32 cannot hold"), is_lost, "{warnings}");
    }
}

#[test]
fn an_input_replaces_even_a_member_that_cannot_be_read() {
    let folder = Folder::new();
    npy::save_npz(folder.path("in.npz"), [("x", &wave(&[1, 2]))]).unwrap();
    let mut archive = fs::read(folder.path("in.npz")).unwrap();
    let descr = archive.array_windows().position(|part| part == b"<f4").unwrap();
    archive[descr..][..3].copy_from_slice(b"<c8");
    fs::write(folder.path("in.npz"), archive).unwrap();
    assert_says(folder.run("run moons.fb --inputs in.npz").unwrap_err(), &["complex"]);
    folder.run("run moons.fb --inputs in.npz --input x=points.npy").unwrap();
}

#[test]
fn inspect_lists_no_output_that_is_inside_a_loop() {
    let folder = Folder::new();
    let looping = model(F32, |builder, x| {
        let [y] = builder.while_loop(
            [x],
            |it, [x]| it.op("less", [x, x]),
            |it, [x]| {
                it.op("abs", [x]);
                [it.op("neg", [x])]
            },
        );
        y
    });
    looping.save(folder.path("loop.fb")).unwrap();
    let outputs = &folder.json("inspect loop.fb --json")["outputs"];
    assert_eq!((outputs.as_array().unwrap().len(), &outputs[0]["name"]), (1, &json!("y")));
}

#[test]
fn inspect_describes_a_graph_even_if_it_cannot_run() {
    let folder = Folder::new();
    let summary = folder.json("inspect moons.fb --json");
    assert_eq!(summary["inputs"], json!([{"name": "x", "dtype": "float32", "shape": [-1, 2]}]));
    assert_eq!(
        (&summary["outputs"][0]["name"], &summary["weight_bytes"]),
        (&json!("probabilities"), &json!(328))
    );
    assert_eq!(summary["ops"], json!({"add": 2, "matmul": 2, "relu": 1, "softmax": 1}));
    assert_says(folder.run("inspect moons.fb --dot").unwrap(), &["digraph", "hidden/weights"]);

    let mut model = with_unknown_loss();
    (model.nodes[0].op, model.variables[0].name) =
        (OpRef::new(OpClass::CUSTOM, 2, "\u{1b}c"), "\u{1b}[2J".into());
    model.save(folder.path("odd.zip")).unwrap();
    assert_says(
        folder.run("inspect odd.zip").unwrap(),
        &["unsupported ops:\n  \"\\u{1b}c\"\n  \"hinge_loss\""],
    );
    assert_says(folder.run("run odd.zip").unwrap_err(), &["unsupported ops", "hinge_loss"]);
}

#[test]
fn an_unsupported_loss_is_left_out_by_run_and_by_convert() {
    let folder = Folder::new();
    with_unknown_loss().save(folder.path("trained.fb")).unwrap();
    let printed = folder.run("run trained.fb --input x=points.npy").unwrap();
    let labelled = folder.run("run trained.fb --input x=points.npy --input label=points.npy");
    assert_eq!(labelled.as_ref(), Ok(&printed));
    assert_says(folder.run("convert trained.fb ./trained.fb").unwrap_err(), &["loss", "--force"]);
    assert_eq!(Model::open(folder.path("trained.fb")).unwrap().nodes.len(), 2);
    assert_says(
        folder.run("run trained.fb --input x=points.npy --output add_4").unwrap_err(),
        &["hinge_loss"],
    );
    let (is_ok, _, listed) = folder.outcome("convert trained.fb trained.fb --force");
    assert!(is_ok);
    assert_says(listed, &["stripped \"label\"", "stripped \"add_4\", a result of \"hinge_loss\""]);
    // Now there is nothing left to lose.
    folder.run("convert trained.fb trained.fb").unwrap();
    assert_eq!(folder.run("run trained.fb --input x=points.npy"), Ok(printed));
    let summary = folder.json("inspect trained.fb --json");
    assert_eq!(
        (&summary["unsupported_ops"], summary["inputs"].as_array().unwrap().len()),
        (&json!([]), 1)
    );
    assert_says(folder.run("convert trained.fb out.npz").unwrap_err(), &["is a graph"]);
}

#[test]
fn other_dims_and_lost_values_must_be_asked_for() {
    let folder = Folder::new();
    npy::save(folder.path("row.npy"), &wave(&[1, 1, 2])).unwrap();
    npy::save(folder.path("huge.npy"), &NdArray::full(&[1, 2], 1e300).unwrap()).unwrap();
    for (line, option, parts) in [
        ("run moons.fb --input x=row.npy", "--resize", ["[1, 1, 2]", "[-1, 2]"]),
        ("size moons.fb --input x=1x1x2", "--resize", ["[1, 1, 2]", "[-1, 2]"]),
        ("run moons.fb --input x=huge.npy", "--lossy", ["1e300", "float32"]),
    ] {
        assert_says(folder.run(line).unwrap_err(), &[parts[0], parts[1], option]);
        folder.run(&format!("{line} {option}")).unwrap();
    }
}

#[test]
fn a_run_stays_on_one_thread_if_no_others_start() {
    let folder = Folder::new();
    model(F32, |it, x| it.op("exp", [x])).save(folder.path("exp.fb")).unwrap();
    npy::save(folder.path("x.npy"), &wave(&[1 << 18])).unwrap();
    let line = "run exp.fb --input x=x.npy";
    let mut command = Command::new(env!("CARGO_BIN_EXE_shapetrie"));
    // No system has room for such a stack.
    command.env("RUST_MIN_STACK", (usize::MAX / 2).to_string()).env("RAYON_NUM_THREADS", "4");
    let done = command.args(line.split(' ')).current_dir(&folder.0).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&done.stderr), "");
    assert_eq!(String::from_utf8(done.stdout).unwrap(), folder.run(line).unwrap());
}

#[test]
fn a_seed_replays_random_ops() {
    let folder = Folder::new();
    let dropping =
        model(F32, |it, x| it.op_with("dropout_inverted", [x], Args::new().with_floats([0.5])));
    dropping.save(folder.path("drop.fb")).unwrap();
    npy::save(folder.path("x.npy"), &wave(&[64])).unwrap();
    let run = |seed: &str| folder.run(&format!("run drop.fb --input x=x.npy{seed}")).unwrap();
    assert_eq!(run(" --seed -3"), run(" --seed -3"));
    assert_ne!(run(""), run(""));
}

#[test]
fn size_gives_the_workspace_for_the_dims_asked() {
    let folder = Folder::new();
    let sizes = folder.json("size moons.fb --input x=10x2 --json");
    // The hidden layer, and the logits that are made from it.
    assert_eq!(
        (&sizes["workspace_bytes"], &sizes["weight_bytes"]),
        (&json!(4 * 10 * (16 + 2)), &json!(328))
    );
    assert_says(
        folder.run("size moons.fb --input x=1x2").unwrap(),
        &["workspace", "StaticInterner<1, 2>"],
    );
    assert_eq!(folder.json("size moons.fb --json")["workspace_bytes"], 4 * (16 + 2));
    assert_says(folder.run("size moons.fb --input x=-1x2").unwrap_err(), &["-1x2"]);
    assert_says(folder.run("size moons.fb --input x=1x3 --resize").unwrap_err(), &["matmul_"]);
}

#[test]
fn ops_lists_names_numbers_and_aliases() {
    let folder = Folder::new();
    assert_says(folder.run("ops").unwrap(), &["-273014250715117663  mmul", "next_iteration"]);
    let tanh = json!({"name": "tanh", "class": 3, "number": 29, "aliases": []});
    assert!(folder.json("ops --json").as_array().unwrap().contains(&tanh));
}
