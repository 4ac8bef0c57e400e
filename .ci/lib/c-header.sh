# Source this for `c_header`, which prints the C header that src/ffi calls for.
source "$(dirname "${BASH_SOURCE[0]}")/tools.sh"
CBINDGEN_VERSION=0.29.4

# Debian's `cbindgen` cannot read this edition of Rust, but the one that it keeps for building web
# browsers can. Where that is missing or another version, cbindgen is compiled.
cbindgen=$TOOLS/cbindgen-$CBINDGEN_VERSION/usr/bin/cbindgen
has_cbindgen() { [ "$("$cbindgen" --version 2> /dev/null)" = "cbindgen $CBINDGEN_VERSION" ]; }
if ! has_cbindgen && command -v apt-get > /dev/null; then
  source "$(dirname "${BASH_SOURCE[0]}")/debian.sh"
  unpack_debs "${cbindgen%/usr/bin/*}" cbindgen-web || true
fi
has_cbindgen || CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --force cbindgen \
  --version $CBINDGEN_VERSION --locked --debug --root "${cbindgen%/bin/*}"

c_header() (
  # cbindgen reads a copy in which `In<T>` and `Out<T>` are spelt as the pointers that they are, and
  # which has nothing of the boundary but `st_memory`.
  copy=$(mktemp -d)
  trap 'rm -rf "$copy"' EXIT
  cp src/ffi/*.rs "$copy"
  cp src/ffi/boundary/loan.rs "$copy/boundary.rs"
  sed -Ei ':again; s/\bIn<([^<>]+)>/*const \1/; s/\bOut<([^<>]+)>/*mut \1/; t again' "$copy"/*.rs
  "$cbindgen" --quiet --config src/ffi/cbindgen.toml "$copy/mod.rs" |
    # One `#if` for each run of declarations that need the same.
    sed -Ez ':again; s/(\n(#if [^\n]*)\n([^#]|#d)*)#endif\n\n\2\n/\1\n/g; t again'
)
