//! Runs every case in the folder that `SHAPETRIE_CORPUS` names:
//!
//! ```sh
//! cargo test --all-features --test corpus -- --ignored
//! ```

use std::{env, fs, path::PathBuf};

use serde_json::Value;

#[cfg(feature = "cli")]
mod faults;
#[cfg(feature = "cli")]
#[path = "../support/graph_cases.rs"]
mod graph_cases;
#[cfg(feature = "cli")]
mod graphs;
#[cfg(feature = "std")]
mod npy;
#[cfg(feature = "cli")]
mod samediff_suite;
#[cfg(feature = "cli")]
mod tflite;
#[cfg(feature = "cli")]
#[path = "../support/tflite_cases.rs"]
mod tflite_cases;
#[cfg(feature = "trace")]
mod traces;
mod vectors_random;
mod vectors_shapes;

/// A file or folder of the corpus, which must exist.
fn corpus_path(name: &str) -> PathBuf {
    let root =
        env::var_os("SHAPETRIE_CORPUS").expect("SHAPETRIE_CORPUS must name the corpus folder");
    let path = PathBuf::from(root).join(name);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// Runs `check` on each line of a JSON Lines file, naming the line that fails.
fn for_each_line(name: &str, check: impl Fn(&Value) + std::panic::RefUnwindSafe) {
    let text = fs::read_to_string(corpus_path(name)).unwrap();
    assert!(!text.trim().is_empty(), "{name} has no cases");
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        let outcome = std::panic::catch_unwind(|| check(&serde_json::from_str(line).unwrap()));
        assert!(outcome.is_ok(), "{name}:{number}: {line}");
    }
}
