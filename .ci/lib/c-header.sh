# Source this for `c_header`, which prints the C header that src/ffi calls for. cbindgen is built
# into .tools: conda-forge lacks it, and Debian's cannot read this edition of Rust.
TOOLS=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)/.tools
CBINDGEN_VERSION=0.29.4

c_header() (
  cbindgen=$TOOLS/cbindgen-$CBINDGEN_VERSION
  [ -x "$cbindgen/bin/cbindgen" ] || CARGO_PROFILE_DEV_DEBUG=false \
    cargo install --quiet cbindgen --version $CBINDGEN_VERSION --locked --debug --root "$cbindgen"

  # cbindgen reads a copy in which `In<T>` and `Out<T>` are spelt as the pointers that they are, and
  # which has nothing of the boundary but `st_memory`.
  copy=$(mktemp -d)
  trap 'rm -rf "$copy"' EXIT
  cp src/ffi/*.rs "$copy"
  cp src/ffi/boundary/loan.rs "$copy/boundary.rs"
  sed -Ei ':again; s/\bIn<([^<>]+)>/*const \1/; s/\bOut<([^<>]+)>/*mut \1/; t again' "$copy"/*.rs
  "$cbindgen/bin/cbindgen" --quiet --config src/ffi/cbindgen.toml "$copy/mod.rs" |
    # One `#if` for each run of declarations that need the same.
    sed -Ez ':again; s/(\n(#if [^\n]*)\n([^#]|#d)*)#endif\n\n\2\n/\1\n/g; t again'
)
