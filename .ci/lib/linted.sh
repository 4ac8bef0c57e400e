# Source this for `linted COMMAND...`, which runs a cargo build with clippy as the compiler. That
# spares a second pass over every dependency, and lints shapetrie too, under the same flags.
linted() { RUSTC_WRAPPER=clippy-driver CLIPPY_ARGS=-Dwarnings "$@"; }
