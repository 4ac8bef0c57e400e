# Source this for `linted COMMAND...`, which runs a cargo build with clippy as the compiler. That
# spares a second pass over every dependency, and lints shapetrie too, under the same flags.
linted() { RUSTC_WRAPPER=clippy-driver "$@"; }

# For plain builds too, or cargo would rebuild the dependencies that they share with linted ones.
export CLIPPY_ARGS=-Dwarnings
