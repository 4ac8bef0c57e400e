//! Graphs exchanged with ND4J 1.0.0-M2.1. The program in `java` is the other side, and the ignored
//! tests are the parts of `.ci/run nd4j` that need it.

#![cfg(feature = "std")]

mod built;
#[cfg(feature = "cli")]
mod converted;
#[path = "../support/graph_cases.rs"]
mod graph_cases;
mod saved;

use std::{env, path::PathBuf};

/// A place in the folder through which files pass to and from Java.
fn exchange(place: &str) -> PathBuf {
    let root = env::var_os("SHAPETRIE_ND4J").expect("SHAPETRIE_ND4J must be set");
    PathBuf::from(root).join(place)
}
