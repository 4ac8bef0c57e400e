# Source this in a step that builds for the host under RUSTFLAGS of its own.
#
# With `--target "$HOST"` those flags spare build scripts and macros, so that all such builds can
# share them in one directory. Cargo keeps the rest apart, by its flags.
HOST=$(rustc -vV | sed -n 's/^host: //p')
export CARGO_TARGET_DIR=$PWD/target/instrumented CARGO_INCREMENTAL=0
