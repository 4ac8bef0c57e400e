#!/usr/bin/env bash
# Builds the C library, and puts it with its header and pkg-config file under PREFIX.
set -euo pipefail

usage() {
  cat >&2 <<USAGE
usage: $0 [--no-std | --no-heap] [--target TRIPLE] PREFIX

  --no-std   a static library that needs only malloc, calloc, free and abort
  --no-heap  one that needs only abort: the interner, shapes, generators and npy headers
  --target   Rust's name for the machine, such as thumbv7em-none-eabihf
USAGE
  exit 2
}

features=(--features ffi,onnx) types=staticlib,cdylib defines= target=
while [ $# -gt 1 ]; do
  case $1 in
    --no-std) features=(--no-default-features --features ffi-panic,alloc) defines=" -DST_NO_STD" ;;
    --no-heap) features=(--no-default-features --features ffi-panic) defines=" -DST_NO_HEAP" ;;
    --target) target=$2 && shift ;;
    *) usage ;;
  esac
  shift
done
[[ $# = 1 && $1 != -* ]] || usage
mkdir -p "$1"/{include,lib/pkgconfig}
prefix=$(cd "$1" && pwd)
cd "$(dirname "$0")/../.."

if [ -n "$defines" ]; then
  types=staticlib
  export CARGO_PROFILE_RELEASE_PANIC=abort
  export CARGO_PROFILE_RELEASE_LTO=true CARGO_PROFILE_RELEASE_CODEGEN_UNITS=1
  export CARGO_PROFILE_RELEASE_OPT_LEVEL=${CARGO_PROFILE_RELEASE_OPT_LEVEL:-s}
fi

log=$(mktemp)
trap 'rm -f "$log"' EXIT
cargo rustc --locked --package shapetrie --lib --release "${features[@]}" \
  ${target:+--target "$target"} --crate-type $types --color never \
  -- --print native-static-libs 2>&1 | tee "$log" >&2

built=$(cargo metadata --no-deps --format-version 1 | sed 's/.*"target_directory":"\([^"]*\)".*/\1/')
built=$built/$target/release
cp include/shapetrie.h "$prefix/include"
# Removed first, so that a program which has the old library mapped keeps it.
rm -f "$prefix"/lib/libshapetrie.{a,so,dylib}
cp "$built/libshapetrie.a" "$prefix/lib"
# Only ELF archives can be sealed.
[[ ${target:-$(rustc --print host-tuple)} =~ apple|windows|wasm ]] || examples/c/seal.sh "$prefix/lib/libshapetrie.a"
for shared in "$built"/libshapetrie.{so,dylib}; do
  [[ -n $defines || ! -f $shared ]] || cp "$shared" "$prefix/lib"
done

cat > "$prefix/lib/pkgconfig/shapetrie.pc" <<PC
prefix=${prefix// /\\ }

Name: shapetrie
Description: Interned tensor shapes, arrays and SameDiff graphs
Version: $(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
Cflags: -I\${prefix}/include$defines
Libs: -L\${prefix}/lib -lshapetrie
Libs.private: $(sed -n 's/^note: native-static-libs: *//p' "$log")
PC
echo "installed under $prefix"
