//! `shapetrie inspect` and `shapetrie convert`.

use std::{
    env, fs,
    io::{self, Cursor},
    process::Command,
};

use serde_json::{Value, json};
use shapetrie::{
    DType, NdArray,
    array::Slice,
    npy::{self, NpzWriter},
};
use tempfile::TempDir;

use crate::{encoded, files_in, fixture, vector};

const SHAPETRIE: &str = env!("CARGO_BIN_EXE_shapetrie");

/// A folder to run in, which starts with the two fixtures.
struct Folder(TempDir);

struct Run {
    ok: bool,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for name in ["weights.npy", "mixed.npz"] {
            folder.write(name, &fs::read(fixture(name)).unwrap());
        }
        folder
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn write_npz(&self, name: &str, arrays: &[(&str, NdArray)]) {
        let mut archive = NpzWriter::new(Cursor::new(Vec::new())).compressed();
        arrays.iter().for_each(|(name, array)| archive.add(name, array).unwrap());
        self.write(name, archive.finish().unwrap().get_ref());
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(SHAPETRIE);
        command.current_dir(&self.0).args(arguments.split(' '));
        command
    }

    fn run(&self, arguments: &str) -> Run {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|s| s.try_into().unwrap());
        Run { ok: output.status.success(), stdout, stderr }
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.run(&format!("inspect {name} --json")).stdout).unwrap()
    }
}

#[test]
fn inspect_shows_an_array() {
    let run = Folder::new().run("inspect weights.npy");
    let expected = "npy, 1 array

float32 [2, 3], order c
  words   [2, 2, 3, 3, 1, 8192, 1, 99]
  stored  24 bytes, little-endian, at byte 128
  values  min -1.0, max 1.5, mean 0.25
  first   [-1.0, -0.5, 0.0, 0.5, 1.0, 1.5]
";
    assert_eq!((run.ok, run.stdout.as_str(), run.stderr.as_str()), (true, expected, ""));
}

#[test]
fn inspect_shows_what_it_can_read_and_fails_for_the_rest() {
    let folder = Folder::new();
    let run = folder.run("inspect mixed.npz");
    assert!(!run.ok && run.stdout.contains(r#""step": uint64 [], order c"#));
    assert!(run.stderr.starts_with(r#"error: "mixed.npz": member "labels": unicode"#));

    let report = folder.json("mixed.npz");
    let columns = json!({
        "name": "columns", "dtype": "int16", "shape": [2, 3], "order": "f",
        "shape_info": [2, 2, 3, 1, 2, 65536, 1, 102], "byte_order": "big", "bytes": 12,
        "offset": null, "min": 0, "max": 5, "mean": 2.5, "nans": 0, "first": [0, 1, 2, 3, 4, 5],
    });
    assert_eq!(report["arrays"][1], columns);
    assert_eq!(report["arrays"][2]["max"], u64::MAX);
    assert_eq!(report["refused"][0]["name"], "labels");
}

#[test]
fn inspect_copes_with_odd_values_and_names() {
    let folder = Folder::new();
    let name = "\x1b]0;{}\x07\u{9b}\u{202e}\n";
    let odd = vector(&[f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.5]);
    folder.write_npz("no-extension", &[(name, odd), ("none", vector::<f64>(&[]))]);

    let text = folder.run("inspect no-extension").stdout;
    assert!(text.contains(r#""\u{1b}]0;{}\u{7}\u{9b}\u{202e}\n": float32"#), "{text}");
    assert!(text.contains("min -inf, max inf, mean nan\n  nans    1 of 4\n"), "{text}");

    let json = folder.run("inspect no-extension --json").stdout;
    assert!(!json.trim_end().contains(char::is_control), "{json:?}");
    let arrays = &folder.json("no-extension")["arrays"];
    assert_eq!(arrays[0]["name"], name);
    assert_eq!(arrays[0]["first"], json!(["nan", "inf", "-inf", 0.5]));
    assert_eq!((&arrays[1]["min"], &arrays[1]["mean"]), (&Value::Null, &Value::Null));
}

#[test]
fn a_closed_pipe_is_no_error_and_hides_none() {
    let folder = Folder::new();
    for (file, ok) in [("weights.npy", true), ("weights.npy --json", true), ("mixed.npz", false)] {
        let (_, closed) = io::pipe().unwrap();
        let output = folder.command(&format!("inspect {file}")).stdout(closed).output().unwrap();
        assert_eq!((output.status.success(), output.stderr.is_empty()), (ok, ok), "{file}");
    }
}

#[test]
fn convert_names_appended_arrays_and_can_work_in_place() {
    let folder = Folder::new();
    folder.write("BOTH.NPZ", &[encoded(&vector(&[1_u8])), encoded(&vector(&[2.5]))].concat());
    let run = folder.run("convert BOTH.NPZ BOTH.NPZ --dtype float32 --force");
    assert_eq!((run.ok, run.stderr.as_str()), (true, ""));
    let entries = npy::load_all(folder.0.path().join("BOTH.NPZ")).unwrap();
    let found = Vec::from_iter(entries.into_iter().map(|entry| (entry.name.unwrap(), entry.array)));
    assert_eq!(found, [("arr_0".into(), vector(&[1_f32])), ("arr_1".into(), vector(&[2.5_f32]))]);

    assert!(folder.run("convert weights.npy flash.bin --format npz").ok);
    assert_eq!(folder.json("flash.bin")["format"], "npz");
}

#[test]
fn convert_in_place_loses_nothing_unless_forced() {
    let folder = Folder::new();
    folder.write("padded.npy", &[encoded(&vector(&[1])), vec![7; 3]].concat());
    folder.write_npz("named.bin", &[("a", vector(&[1]))]);
    fs::hard_link(folder.0.path().join("weights.npy"), folder.0.path().join("link.npy")).unwrap();
    assert!(folder.run("convert named.bin named.bin --format npz --dtype int32").ok);
    for (file, arguments, lost) in [
        ("weights.npy", "link.npy --dtype float16", "its float32 values"),
        ("weights.npy", "./weights.npy --dtype int8 --lossy", "its float32 values"),
        ("padded.npy", "padded.npy", "the 3 bytes"),
        ("named.bin", "named.bin --format npy", "its names"),
    ] {
        let (line, contents) = (format!("convert {file} {arguments}"), || folder.json(file));
        let (before, run) = (contents(), folder.run(&line));
        assert!(!run.ok && run.stderr.contains(lost), "{line}: {}", run.stderr);
        assert_eq!(contents(), before);
        assert!(folder.run(&format!("{line} --force")).ok, "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupted_convert_leaves_no_file() {
    let folder = Folder::new();
    let names = Vec::from_iter((0..300).map(|index| index.to_string()));
    let zeros = NdArray::zeros(DType::U8, &[1 << 20]).unwrap();
    folder.write_npz("big.npz", &Vec::from_iter(names.iter().map(|it| (&**it, zeros.clone()))));
    let mut child = folder.command("convert big.npz out.npz --dtype float32").spawn().unwrap();
    let open_files = std::path::PathBuf::from(format!("/proc/{}/fd", child.id()));
    let is_draft = |link: fs::DirEntry| {
        let target = fs::read_link(link.path()).unwrap_or_default();
        target.starts_with(folder.0.path().canonicalize().unwrap()) && !target.ends_with("big.npz")
    };
    while !open_files.read_dir().unwrap().flatten().any(is_draft) {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it was interrupted");
        std::thread::yield_now();
    }
    // A shell's background jobs ignore Ctrl-C, so the test may have inherited that.
    let script = format!("kill -INT {0}; sleep 0.2; kill -TERM {0}", child.id());
    Command::new("sh").args(["-c", &script]).output().unwrap();
    assert!(!child.wait().unwrap().success());
    assert_eq!(files_in(&folder.0), 3);
}

#[test]
fn convert_warns_of_what_it_drops() {
    let folder = Folder::new();
    folder.write("padded.npy", &[encoded(&vector(&[1, 300, -1])), vec![0; 3]].concat());
    let run = folder.run("convert padded.npy out.npy --dtype uint8 --lossy");
    let expected = "warning: \"padded.npy\": ignoring 3 bytes after the last array
warning: uint8 cannot hold 2 of the values: 300 became 44\n";
    assert_eq!((run.ok, run.stderr.as_str()), (true, expected));
}

#[test]
fn a_failed_convert_says_why_and_writes_nothing() {
    let folder = Folder::new();
    folder.write_npz("empty.npz", &[]);
    folder.write_npz("zeros.npz", &[("a", NdArray::zeros(DType::U8, &[9999]).unwrap())]);
    folder.write("old.npz", b"precious");
    for (arguments, cause) in [
        ("mixed.npz old.npz", r#""mixed.npz": member "labels": unicode"#),
        ("mixed.npz new.npy", "expected one array, found 4"),
        ("empty.npz new.npy", "expected one array, found 0"),
        ("old.npz new.npz", "not a NumPy array"),
        ("missing.npy old.npz", r#""missing.npy": cannot read"#),
        (". new.npy", "cannot read"),
        ("weights.npy missing/new.npy", r#""missing/new.npy": cannot write"#),
        ("weights.npy new.csv", "add --format"),
        ("weights.npy new.csv --format npy", "ends in .csv"),
        ("weights.npy old.npz --format npy --force", "ends in .npz"),
        ("weights.npy - --format npy", "standard output"),
        ("weights.npy old.npz --dtype int8", "-0.5, which int8 cannot hold; --lossy"),
        ("weights.npy old.npz --dtype bfloat16", "cannot hold bfloat16; float32 holds"),
        ("weights.npy old.npz --dtype utf8", "cannot hold utf8"),
        ("weights.npy old.npz --dtype float", "float16 to float64"),
        ("zeros.npz old.npz --inflate-limit 5000", "limit of 5000; --inflate-limit raises it"),
    ] {
        let run = folder.run(&format!("convert {arguments}"));
        assert!(!run.ok && run.stderr.contains(cause), "{arguments}: {}", run.stderr);
        assert_eq!(fs::read(folder.0.path().join("old.npz")).unwrap(), b"precious");
        assert_eq!(files_in(&folder.0), 5, "{arguments}");
    }
}

#[test]
#[ignore = "needs PYTHON to name an interpreter that has NumPy"]
fn numpy_reads_back_what_we_write() {
    // What only the library can write; the script makes the rest through `convert`.
    let folder = Folder::new();
    let block = NdArray::from_fn(&[2, 3, 4], |place| place as i32).unwrap();
    let views = [
        ("reversed", block.clone().slice_axis(2, Slice::ALL.step_by(-2)).unwrap()),
        ("broadcast", block.clone().broadcast(&[2, 2, 3, 4]).unwrap()),
        ("permuted", block.permute(&[1, 2, 0]).unwrap()),
    ];
    folder.write_npz("views.npz", &views);

    let mut python = Command::new(env::var_os("PYTHON").expect("PYTHON must be set"));
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/npy/read_back.py");
    assert!(python.args([script, SHAPETRIE]).current_dir(&folder.0).status().unwrap().success());
}

#[cfg(unix)]
#[test]
fn a_full_disk_gives_one_line_and_no_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.npy"), encoded(&vector(&[1_u8; 50_000]))).unwrap();
    for name in ["out.npy", "out.npz"] {
        let script = r#"trap '' XFSZ; ulimit -f 8; exec "$0" convert in.npy "$1""#;
        let mut shell = Command::new("sh");
        shell.args(["-c", script, env!("CARGO_BIN_EXE_shapetrie"), name]).current_dir(&folder);
        let output = shell.output().unwrap();
        let complaint = String::from_utf8(output.stderr).unwrap();
        assert!(
            complaint.starts_with("error: ") && complaint.contains("cannot write"),
            "{complaint}"
        );
        assert_eq!((output.status.code(), files_in(&folder)), (Some(1), 1));
    }
}
