# Source this for all that .ci/board/measure.py needs. SHAPETRIE may name a command that is built.
source .ci/lib/bare-metal.sh
source .ci/lib/numpy.sh
source .ci/lib/qemu.sh
if [ -z "${SHAPETRIE:-}" ]; then
  # From the very build that the tests use.
  cargo test --locked --quiet --all-features --no-run --test trace_commands
  export SHAPETRIE=$(realpath "${CARGO_TARGET_DIR:-target}")/debug/shapetrie
fi
