//! `shapetrie replay` and `shapetrie size`, run as a user would.

#![cfg(feature = "cli")]

use std::{
    io::Write,
    process::{Command, Stdio},
};

use serde_json::Value;

const TRACE: &str = r#"{"dtype":"float32","shape":[2,3]}
{"dtype":"float32","shape":[2,3],"strides":[3,1],"view":false,"op":"ignored"}
{"dtype":"float32","shape":[2,3],"strides":[3,1],"view":true}
{"dtype":"bfloat16","shape":[0],"strides":[1]}
{"dtype":"int64","shape":[],"strides":[]}
{"dtype":"float32","shape":[2,3]}
"#;

/// Standard output on success, and standard error on failure.
fn run(args: &[&str], stdin: &[u8]) -> Result<String, String> {
    let mut input = tempfile::NamedTempFile::new().unwrap();
    input.write_all(stdin).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_shapetrie"));
    let output = command.args(args).stdin(Stdio::from(input.reopen().unwrap())).output().unwrap();
    let (stdout, stderr) =
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert_eq!(
        (stdout.is_empty(), stderr.is_empty()),
        (!output.status.success(), output.status.success())
    );
    if output.status.success() { Ok(stdout) } else { Err(stderr) }
}

fn counts(args: &[&str], stdin: &[u8]) -> [u64; 5] {
    let report: Value =
        serde_json::from_str(&run(&[&["replay", "--json"], args].concat(), stdin).unwrap())
            .unwrap();
    assert!(report["arena_bytes"].is_u64() && report["ns_per_request"].is_f64());
    ["requests", "hits", "misses", "evictions", "peak_entries"]
        .map(|key| report[key].as_u64().unwrap())
}

#[test]
fn replay_counts_exactly() {
    assert_eq!(counts(&["-"], TRACE.as_bytes()), [6, 2, 4, 0, 4]);
    assert_eq!(counts(&["-", "--capacity", "1"], TRACE.as_bytes()), [6, 1, 5, 4, 1]);
    assert_eq!(counts(&["-", "--threads", "5"], TRACE.as_bytes()), [30, 26, 4, 0, 4]);
    assert_eq!(counts(&["-"], b"\n"), [0; 5]);
}

#[test]
fn the_built_in_workload_overflows_the_default_capacity() {
    let [requests, hits, misses, evictions, peak] = counts(&[], b"");
    assert_eq!((hits + misses, misses - evictions, peak), (requests, 1024, 1024));
    assert!(evictions > 0 && hits > 50 * misses);
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let windows = TRACE.replace('\n', "\r\n");
    for variant in [
        windows.clone().into_bytes(),
        TRACE.replace('\n', "\r").into(),
        TRACE.replace('\n', "\r\r\n").into(),
        TRACE.trim_end().into(),
        TRACE.replace("[2,", "[2.0, ").into(),
        TRACE.replace('\n', "\n \t\n\n  ").into(),
        format!("\u{feff}{TRACE}").into(),
        format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        assert_eq!(counts(&["-"], &variant), [6, 2, 4, 0, 4]);
    }
}

#[test]
fn lines_are_numbered_alike_whatever_ends_them() {
    // Enough of them that some CRLF lies across two reads.
    for end in ["\n", "\r\n", "\r"] {
        let text = format!(" {end}").repeat(30_000) + "oops";
        let refusal = run(&["replay", "-"], text.as_bytes()).unwrap_err();
        assert!(refusal.contains("line 30001:"), "{end:?}: {refusal}");
    }
}

#[test]
fn a_bad_line_is_reported_by_number_and_cause() {
    let deep = format!(r#"{{"dtype":"bool","shape":{:?}}}"#, [1; 33]);
    let long = format!("{{{}}}", " ".repeat(70_000));
    for (line, cause) in [
        (r#"{"dtype":"float32","shape":[2,-3]}"#, "axis 1 has the negative dim -3"),
        (r#"{"dtype":"float32","shape":[2,3],"strides":[1]}"#, "2 dims need 2 strides, not 1"),
        (r#"{"dtype":"float32","shape":[4294967296,4294967296]}"#, "the element count overflows"),
        (r#"{"dtype":"complex64\u001b[2J","shape":[]}"#, r#"unknown dtype "complex64\u{1b}[2J""#),
        (r#"{"dtype":"float32","shape":[2.5]}"#, "column 32: 2.5 is not a whole number"),
        (r#"{"dtype":"float32"}"#, "column 19: missing field `shape`\n"),
        (r#"{"dtype":"float32","shape":[2"#, "column 29: EOF while parsing"),
        (r#"["float32",[2],null,null]"#, "expected one JSON object a line"),
        (&deep, "rank 33 is above the limit of 32"),
        (&long, "longer than 65536 bytes"),
    ] {
        let error =
            run(&["replay", "-"], format!("{TRACE}\n{line}\n{TRACE}").as_bytes()).unwrap_err();
        assert!(error.starts_with(&format!("error: standard input: line 8: {cause}")), "{error}");
    }
}

#[test]
fn bad_arguments_name_their_cause() {
    for (args, cause) in [
        (&["replay", "no-such.jsonl"][..], "no-such.jsonl"),
        (&["replay", "--capacity", "0"], "1..=8388608"),
        (&["replay", "--threads", "5000"], "1..=1024"),
        (&["size", "-"], "holds no shapes"),
    ] {
        assert!(run(args, b"").unwrap_err().contains(cause), "{args:?}");
    }
}

#[test]
fn size_recommends_the_working_set_and_declares_its_bytes() {
    // Twenty shapes in steady use, and one in a hundred requests that never comes again.
    let line = |n: usize| {
        format!("{{\"dtype\":\"int8\",\"shape\":[1,{}]}}\n", if n % 100 == 99 { n } else { n % 20 })
    };
    let table = run(&["size", "-"], (0..10_000).map(line).collect::<String>().as_bytes()).unwrap();
    let declaration =
        "static SHAPES: shapetrie::StaticInterner<32, 2, 32> = shapetrie::StaticInterner::new();\n";
    assert!(table.ends_with(declaration), "{table}");

    static SHAPES: shapetrie::StaticInterner<32, 2, 32> = shapetrie::StaticInterner::new();
    let row = table.lines().find(|row| row.ends_with("<- recommended")).unwrap().replace(',', "");
    let cells: Vec<_> = row.split_whitespace().take(2).collect();
    assert_eq!(cells, ["32", &SHAPES.config().arena_bytes().to_string()]);
    // With everything kept, only the 120 first sightings miss.
    let last = table.lines().find(|row| row.ends_with("never evicts")).unwrap();
    assert!(last.trim_start().starts_with("120 ") && last.contains("98.80%"));
}
